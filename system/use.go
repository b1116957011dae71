package system

import "fmt"

// Use opens a system, With some values changed, for the length of a call.
func Use(name string, values map[string]float64, work func(*System) error) error {
	s, err := Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }() // the result does not depend on it
	changed, err := s.With(values)
	if err != nil {
		return fmt.Errorf("%s: cannot set that: %w", name, err)
	}
	return work(changed)
}

package problem

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// TimeStep is a length of time, written as 0.5, 500ms or 15 min. Without a unit it counts in the units of the log's
// clock.
type TimeStep struct {
	Size float64
	Unit string
}

var unitSeconds = map[string]float64{
	"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400,
}

// Seconds returns the step in seconds, or 0 if it has no unit.
func (s TimeStep) Seconds() float64 { return s.Size * unitSeconds[s.Unit] }

func (s TimeStep) String() string { return fmt.Sprint(s.Size) + s.Unit }

func (s TimeStep) isValid() bool {
	return s.Size >= 0 && !math.IsInf(s.Size, 0) && (s.Unit == "" || unitSeconds[s.Unit] > 0)
}

// UnmarshalText reads a number with an optional unit.
func (s *TimeStep) UnmarshalText(text []byte) (err error) {
	number := strings.TrimRightFunc(string(text), unicode.IsLetter)
	s.Unit = string(text[len(number):])
	s.Size, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !s.isValid() {
		return fmt.Errorf("expected a positive time step such as 0.5, 20ms, 2s, 15min or 1h, found %.40q", text)
	}
	return nil
}

// MarshalYAML writes a step without a unit as a plain number.
func (s TimeStep) MarshalYAML() (any, error) {
	if s.Unit == "" {
		return s.Size, nil
	}
	return s.String(), nil
}

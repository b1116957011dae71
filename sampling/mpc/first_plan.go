package mpc

import (
	"fmt"
	"slices"
)

// startAtFirstPlan makes Options.FirstPlan, if any, the first mean. Its last row stands for any steps beyond it.
func (s *Setup) startAtFirstPlan() error {
	if len(s.FirstPlan) == 0 {
		return nil
	}
	s.space.Start = nil
	for knot := range s.space.Steps {
		row := s.FirstPlan[min(knot*s.space.Stride, len(s.FirstPlan)-1)]
		if len(row) != s.space.Width() || slices.ContainsFunc(row, notFinite) {
			return fmt.Errorf("the first plan has the row %v; give a finite value for each of the controls %v", row, s.System.Controls)
		}
		s.space.Start = append(s.space.Start, row...)
	}
	return nil
}

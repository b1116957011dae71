package mpc

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"example.com/planner/sampling"
)

// boundedStd is the first deviation of a bounded control: from the middle, its bounds are three deviations away.
func boundedStd(lo, hi float64) float64 { return (hi - lo) / 6 }

// widestStd is how far a deviation may grow, as a factor. Beyond a quarter of the range most samples lie on a bound.
const widestStd = 1.5

// chooseSpace sets the plans that are searched.
func (s *Setup) chooseSpace(ctx context.Context) (err error) {
	if err := checkValues("control", s.Std, s.System.Controls, 0); err != nil {
		return fmt.Errorf("the sampling deviation: %w", err)
	}
	stride := 1
	if s.Knots < s.Horizon {
		stride = (s.Horizon + s.Knots - 3) / (s.Knots - 1)
		s.Knots = (s.Horizon+stride-2)/stride + 1
	}
	space := &s.space
	space.Steps, space.Stride = s.Knots, stride
	space.Saturates = s.Jumps.Probability == 0 && s.Method.Jumps.Probability == 0 // a jump may exceed the bounds
	if !s.ongoing() {
		space.Duration = s.Steps
	}
	for _, name := range s.System.Controls {
		lo, hi := s.bound(name)
		if lo > hi {
			return fmt.Errorf("the task's bounds on %q miss the system's or the model's; make them overlap", name)
		}
		space.Lo, space.Hi = append(space.Lo, lo), append(space.Hi, hi)
		space.Start = append(space.Start, s.guess(name, lo, hi))
	}
	std := map[string]float64{}
	maps.Copy(std, s.Settings.Std)
	maps.Copy(std, s.Std)
	var probe *scaleProbe
	for k, name := range s.System.Controls {
		_, given := std[name]
		switch {
		case given:
		case !math.IsInf(space.Hi[k]-space.Lo[k], 0):
			std[name] = boundedStd(space.Lo[k], space.Hi[k])
		default:
			if probe == nil {
				if probe, err = s.newScaleProbe(ctx); err != nil {
					return err
				}
			}
			if std[name], err = probe.scale(ctx, k); err != nil {
				return err
			}
		}
		std[name] *= s.StdFactor
		space.Std, space.MaxStd = append(space.Std, std[name]), append(space.MaxStd, 0)
		if !given && s.Method.Covariance == sampling.Fixed {
			space.MaxStd[k] = widestStd * std[name]
		}
	}
	s.Std, s.StdFactor = std, 1
	return s.startAtFirstPlan()
}

// guess returns a control's first mean. A search that starts on a bound loses half of its samples to
// clamping, and may find nothing there that leads it away, so the middle takes the place of such a 0.
func (s *Setup) guess(control string, lo, hi float64) float64 {
	guess, given := s.Settings.Guess[control]
	if !given && (lo >= 0 || hi <= 0) && !math.IsInf(hi-lo, 0) {
		return (lo + hi) / 2
	}
	return min(max(guess, lo), hi)
}

// guesses returns each control's guess.
func (s *Setup) guesses() (row []float64) {
	for k, name := range s.System.Controls {
		row = append(row, s.guess(name, s.space.Lo[k], s.space.Hi[k]))
	}
	return row
}

// startAtFirstPlan makes Options.FirstPlan, if any, the first mean. Its last row stands for any steps beyond it.
func (s *Setup) startAtFirstPlan() error {
	if len(s.FirstPlan) == 0 {
		return nil
	}
	s.space.Start = nil
	for knot := range s.space.Steps {
		row := s.FirstPlan[min(knot*s.space.Stride, len(s.FirstPlan)-1)]
		if len(row) != s.space.Width() || slices.ContainsFunc(row, notFinite) {
			return fmt.Errorf("the first plan has the row %v; give a finite value for each of the controls %v",
				row, s.System.Controls)
		}
		s.space.Start = append(s.space.Start, row...)
	}
	return nil
}

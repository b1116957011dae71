package mpc

import (
	"context"
	"fmt"
	"slices"

	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/score"
	"example.com/planner/system"
)

// matchModel finds the model's variables among the system's. Hidden states that the system lacks get an observer.
func (s *Setup) matchModel(ctx context.Context) error {
	sys, model := s.System, s.Model
	if !slices.Equal(model.Controls, sys.Controls) {
		return fmt.Errorf("the model %s must list the controls %v of the system, in that order",
			model.Name, sys.Controls)
	}
	read, scored := slices.Concat(model.Logged(), model.Signals()), slices.Concat(s.Problem.States, s.Problem.Exogenous)
	if _, err := score.Columns("variable", read, sys.Variables()); err != nil {
		return fmt.Errorf("the model %s must have states and signals that the system has: %w", model.Name, err)
	}
	if _, err := score.Columns("variable", scored, model.Variables()); err != nil {
		return fmt.Errorf("the model %s must have the states and signals of the task: %w", model.Name, err)
	}
	if s.Observation != nil && (model.Scenarios() > 0 || !slices.Equal(model.Variables(), sys.Variables())) {
		return fmt.Errorf("the filter needs a simulator with the states %v, in that order; leave out the observation noise",
			sys.States)
	}
	s.shown = indices(model.Variables(), sys.Variables())
	s.foreseen = indices(model.Signals(), sys.Signals())
	if slices.Contains(s.shown, -1) {
		s.observer = model.Model().NewObserver(ctx, sys.Variables())
	}
	if p := s.Problem; len(p.Rates) > 0 || score.ReadsPrevious(p) {
		s.remembered = p.Signals()
		s.rememberedAt = indices(s.remembered, slices.Concat(sys.Variables(), sys.Controls))
	}
	return nil
}

// indices returns where each name is among others, or −1.
func indices(names, among []string) []int {
	at := make([]int, len(names))
	for k, name := range names {
		at[k] = slices.Index(among, name)
	}
	return at
}

// variables counts the system's states and signals.
func (s *Setup) variables() int { return len(s.System.States) + len(s.System.Signals()) }

// inSight counts what a controller sees: those, and the signals of the steps in its preview.
func (s *Setup) inSight() int { return s.variables() + s.Problem.Preview*len(s.System.Signals()) }

// remember sets dst to what the next step needs to know of one with the system's variables x and the controls u.
func (s *Setup) remember(dst, x, u []float64) {
	for k, at := range s.rememberedAt {
		if at < len(x) {
			dst[k] = x[at]
		} else {
			dst[k] = u[at-len(x)]
		}
	}
}

// bound returns a control's range. A learned model adds that of its log, beyond which it only guesses.
func (s *Setup) bound(control string) (lo, hi float64) {
	lo, hi = s.System.Bound(s.Problem, control)
	modelLo, modelHi := s.Model.Bound(s.Problem, control)
	if s.Model.Scenarios() > 0 {
		modelLo, modelHi = s.Model.Bound(s.Model.Task, control)
	}
	return max(lo, modelLo), min(hi, modelHi)
}

// estimate qualifies the trials on a learned model, and is nil for those on a simulator.
func (s *Setup) estimate(r *Result) *system.Estimate {
	if s.System.Scenarios() == 0 {
		return nil
	}
	outside := r.Diverged
	for _, trial := range r.Outcomes {
		if trial.Outside {
			outside++
		}
	}
	return &system.Estimate{
		Basis: system.Estimated, Scenarios: s.System.Scenarios(), Outside: float64(outside) / float64(r.Trials),
	}
}

// leftData reports whether the run has gone where a learned model only guesses.
func (c *Controller) leftData() bool {
	k := slices.Index(c.setup.Model.States, dynamics.Outside)
	return k >= 0 && c.state[k] != 0
}

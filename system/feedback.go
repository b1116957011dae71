package system

import (
	"cmp"
	"context"
	"fmt"

	"example.com/planner/internal/score"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Feedback is a policy that looks at the state, such as a *dp.Policy.
type Feedback interface {
	// Problem names its states and controls, in its order, and gives its horizon.
	Problem() *problem.Problem
	// Begin starts a run for each uniform number, and returns what acts for them.
	Begin(uniforms []float64) func(ctx context.Context, u, x trajectory.Batch, t int) error
}

// EvaluateFeedback measures a feedback policy. The problem defaults to the policy's own.
func (s *System) EvaluateFeedback(ctx context.Context, f Feedback, o EvaluateOptions) (*Evaluation, error) {
	c, err := s.ControllerOf(f)
	if err != nil {
		return nil, err
	}
	own := f.Problem()
	o.Problem = cmp.Or(o.Problem, own).Clone()
	o.Problem.Horizon = cmp.Or(o.Problem.Horizon, own.Horizon)
	return s.EvaluateController(ctx, c, o)
}

// ControllerOf matches a feedback policy's states and controls to the system's, by name.
func (s *System) ControllerOf(f Feedback) (Controller, error) {
	p := f.Problem()
	states, statesErr := score.Columns("state", p.States, s.States)
	controls, controlsErr := score.Columns("control", p.Controls, s.Controls)
	if err := cmp.Or(statesErr, controlsErr); err != nil {
		return nil, fmt.Errorf("the policy does not suit the system %s: %w", s.Name, err)
	}
	if len(controls) < len(s.Controls) {
		return nil, fmt.Errorf("the system %s needs all of the controls %v, but only %v are given", s.Name, s.Controls, p.Controls)
	}
	view := func(b trajectory.Batch, at []int) (picked trajectory.Batch) {
		for _, k := range at {
			picked.Cols = append(picked.Cols, b.Cols[k])
		}
		return picked
	}
	return func(runs Runs) Actor {
		uniforms := make([]float64, runs.Count)
		for i := range uniforms {
			uniforms[i] = runs.Rand(i).Float64()
		}
		act := f.Begin(uniforms)
		return func(ctx context.Context, u, x trajectory.Batch, t int) error {
			return act(ctx, view(u, controls), view(x, states), t)
		}
	}, nil
}

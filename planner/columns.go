package planner

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"example.com/planner/planner/internal/sample"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// narrowed is a source cut to a problem's columns and horizon.
type narrowed struct {
	source  trajectory.Source
	problem *problem.Problem
}

func (n narrowed) Blocks(ctx context.Context) iter.Seq2[*trajectory.Set, error] {
	return func(yield func(*trajectory.Set, error) bool) {
		for block, err := range n.source.Blocks(ctx) {
			if err == nil {
				block, err = sample.Narrow(block, "runs", n.problem.States, n.problem.Controls, n.problem.Horizon)
			}
			if !yield(block, err) || err != nil {
				return
			}
		}
	}
}

// checked returns a valid copy of a problem, in which every constraint has a name.
func checked(p *problem.Problem) (*problem.Problem, error) {
	p = p.Clone()
	p.NameConstraints()
	return p, p.Validate()
}

// resolve returns the problem with its start and horizon filled in, and its variables in the model's order.
func (m *Model) resolve(p *problem.Problem) (*problem.Problem, error) {
	p, err := checked(p)
	if err != nil {
		return nil, err
	}
	states, controls := m.fit.Runs.StateNames, m.fit.Runs.ControlNames
	same := slices.Equal[[]string]
	if !p.HasFuncs() { // expressions go by name, so their order is free
		same = func(a, b []string) bool {
			return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
		}
	}
	if !same(p.States, states) || !same(p.Controls, controls) {
		return nil, fmt.Errorf("the model was fitted to the states %v and the controls %v: the problem must list the same, or be fitted anew", states, controls)
	}
	p.States, p.Controls = states, controls
	p = p.Resolved(m.fit.MeanStart, m.fit.Runs.Steps)
	if p.Horizon > m.fit.Runs.Steps || p.Horizon < m.fit.Runs.Steps && m.fit.Estimator != Stepwise {
		return nil, fmt.Errorf("the horizon is %d but the %s model was fitted to %d steps: fit it again with that horizon", p.Horizon, m.fit.Estimator, m.fit.Runs.Steps)
	}
	return p, nil
}

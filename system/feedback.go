package system

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/planner/internal/law"
	"example.com/planner/internal/score"
	"example.com/planner/policy"
	"example.com/planner/trajectory"
)

// feedback runs a closed-loop policy on a system.
type feedback struct {
	policy   *policy.Mixed
	steppers []*law.Stepper
	// seen and controls give the system's column for each of the policy's.
	seen, controls []int
}

// closeLoop matches a closed-loop policy's signals to the system's by name.
func (s *System) closeLoop(m *policy.Mixed, steps int) (Controller, error) {
	seen, statesErr := score.Columns("state or signal", slices.Concat(m.States, m.Exogenous), s.Variables())
	foreseen, err := score.Columns("exogenous signal", m.Exogenous, s.Signals())
	if err != nil && m.Preview > 0 {
		return nil, fmt.Errorf("the policy sees %v %d steps ahead, which the system %s cannot foretell; "+
			"define them under its exogenous", m.Exogenous, m.Preview, s.Name)
	}
	for ahead := 1; ahead <= m.Preview; ahead++ {
		for _, k := range foreseen {
			seen = append(seen, len(s.States)+ahead*len(s.Signals())+k)
		}
	}
	controls, controlsErr := score.Columns("control", m.Controls, s.Controls)
	if err := cmp.Or(statesErr, controlsErr); err != nil {
		return nil, fmt.Errorf("the policy does not suit the system %s: %w", s.Name, err)
	}
	if len(controls) < len(s.Controls) {
		return nil, fmt.Errorf("the system %s needs all of the controls %v, but only %v are given",
			s.Name, s.Controls, m.Controls)
	}
	f := feedback{policy: m, seen: seen, controls: controls}
	for _, program := range m.Programs() {
		f.steppers = append(f.steppers, law.NewStepper(program))
	}
	return s.Previewing(f.begin, steps, m.Preview), nil
}

func (f feedback) begin(runs Runs) Actor {
	followers, pick := make([][]int, len(f.steppers)), drawEntry(f.policy)
	for i := range runs.Count {
		entry := pick(runs, i)
		followers[entry] = append(followers[entry], i)
	}
	var actors []Actor
	for entry, some := range followers {
		if len(some) > 0 {
			actors = append(actors, f.actFor(some, f.steppers[entry].Begin(len(some))))
		}
	}
	return func(ctx context.Context, u, x trajectory.Batch, t int) error {
		for _, act := range actors {
			if err := act(ctx, u, x, t); err != nil {
				return err
			}
		}
		return nil
	}
}

// actFor returns the actor of the runs that drew one law.
func (f feedback) actFor(runs []int, batch *law.Batch) Actor {
	return func(ctx context.Context, u, x trajectory.Batch, t int) error {
		for k, column := range batch.Seen {
			for i, run := range runs {
				column[i] = x.Cols[f.seen[k]][run]
			}
		}
		err := batch.Act(ctx, t)
		for k, column := range batch.Controls {
			for i, run := range runs {
				u.Cols[f.controls[k]][run] = column[i]
			}
		}
		return err
	}
}

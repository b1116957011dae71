package system

import (
	"context"
	"fmt"

	"example.com/planner/internal/rng"
	"example.com/planner/internal/score"
	"example.com/planner/policy"
	"example.com/planner/trajectory"
)

// ControllerOf returns the controller that draws an entry of a policy for each run, and follows it over its horizon.
func (s *System) ControllerOf(m *policy.Mixed) (Controller, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	return s.Follow(m, m.Horizon())
}

// Follow is ControllerOf for a valid policy and any number of steps.
func (s *System) Follow(m *policy.Mixed, steps int) (Controller, error) {
	if m.Closed() && !m.Ongoing && steps > m.Horizon() {
		return nil, fmt.Errorf("the policy ends after %d steps, but %d are needed; shorten the horizon", m.Horizon(), steps)
	}
	if m.Closed() {
		return s.closeLoop(m, steps)
	}
	plans, err := s.arrange(Entries(m), steps)
	if err != nil {
		return nil, err
	}
	return replay(plans, drawEntry(m)), nil
}

// replay returns the controller that follows the plan picked for each run. plans has the system's controls.
func replay(plans *trajectory.Set, pick func(runs Runs, i int) int) Controller {
	return func(runs Runs) Actor {
		picked := make([]int, runs.Count)
		for i := range picked {
			picked[i] = pick(runs, i)
		}
		return func(_ context.Context, u, _ trajectory.Batch, t int) error {
			for k, column := range u.Cols {
				of := plans.Control(t, k)
				for i, plan := range picked {
					column[i] = of[plan]
				}
			}
			return nil
		}
	}
}

// drawEntry picks a policy's entry for a run.
func drawEntry(m *policy.Mixed) func(Runs, int) int {
	return func(runs Runs, i int) int {
		const mantissa = 53 // bits of a uniform number in [0, 1)
		bits := rng.Mix(rng.Mix(^runs.Seed) + uint64(runs.First+i))
		return m.Pick(float64(bits>>(64-mantissa)) / (1 << mantissa))
	}
}

// Entries returns the control sequences of an open-loop policy as a set of plans.
func Entries(m *policy.Mixed) *trajectory.Set {
	plans := trajectory.NewSet(nil, m.Controls, len(m.Mixture), m.Horizon())
	for i, entry := range m.Mixture {
		for t, row := range entry.U {
			for k, v := range row {
				plans.Control(t, k)[i] = v
			}
		}
	}
	return plans
}

// arrange returns the first steps of some plans, with the controls in the system's order.
func (s *System) arrange(plans *trajectory.Set, steps int) (*trajectory.Set, error) {
	if _, err := score.Columns("control", plans.ControlNames, s.Controls); err != nil {
		return nil, fmt.Errorf("the controls are not those of the system %s: %w", s.Name, err)
	}
	at, err := score.Columns("control", s.Controls, plans.ControlNames)
	if err != nil {
		return nil, fmt.Errorf("the system %s needs all of the controls %v, but only %v are given",
			s.Name, s.Controls, plans.ControlNames)
	}
	for i := range plans.Len() {
		if n := plans.Length(i); n < steps {
			return nil, fmt.Errorf("the plan %v has %d steps, but %d are needed; shorten the horizon",
				plans.IDs[i], n, steps)
		}
	}
	out := trajectory.NewSet(nil, s.Controls, plans.Len(), steps)
	for t := range steps {
		for k := range at {
			copy(out.Control(t, k), plans.Control(t, at[k]))
		}
	}
	return out, nil
}

package system

import (
	"context"

	"example.com/planner/internal/dynamics"
	"example.com/planner/trajectory"
)

// Controller begins a batch of runs. It is called concurrently, for different batches.
type Controller func(runs Runs) Actor

// Actor sets the controls u from x, which holds the system's Variables. It is called for t = 0, 1, ... in turn.
type Actor func(ctx context.Context, u, x trajectory.Batch, t int) error

// simulate records a batch of runs under a controller, with all the Variables as states.
func (s *System) simulate(
	ctx context.Context, stepper *dynamics.Stepper, c Controller, runs Runs, steps int,
) (*trajectory.Set, error) {
	set := runs.newSet(s.Variables(), s.Controls, steps)
	x := set.States(0)
	plant, err := stepper.Begin(ctx, x, dynamics.Runs(runs))
	if err != nil {
		return nil, err
	}
	act := c(runs)
	for t := range steps {
		u, next := set.Controls(t), set.States(t+1)
		if err := act(ctx, u, x, t); err != nil {
			return nil, err
		}
		if err := plant.Step(ctx, next, x, u, t); err != nil {
			return nil, err
		}
		x = next
	}
	return set, nil
}

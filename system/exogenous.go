package system

import (
	"context"
	"slices"

	"example.com/planner/internal/dynamics"
	"example.com/planner/trajectory"
)

// Signals returns the names of the exogenous signals, in the order in which they follow the states.
func (s *System) Signals() []string { return s.model.Signals }

// Variables returns the names of the states, and then of the exogenous signals: what an Actor sees of the present.
func (s *System) Variables() []string { return s.model.Variables() }

// Previewing returns a controller for runs of so many steps, whose actors also see the exogenous signals to come.
// Their x goes on with the Signals of the next step, and so on, up to preview steps ahead.
func (s *System) Previewing(c Controller, steps, preview int) Controller {
	if preview == 0 || len(s.Signals()) == 0 {
		return c
	}
	foresee := s.model.NewForesight(context.Background()) // no Simulator is called
	return func(runs Runs) Actor {
		var future *trajectory.Set
		var seen trajectory.Batch
		act := c(runs)
		return func(ctx context.Context, u, x trajectory.Batch, t int) (err error) {
			if t == 0 {
				future, err = foresee(ctx, dynamics.Runs(runs), steps+preview)
			}
			if err != nil {
				return err
			}
			seen.Cols = append(seen.Cols[:0], x.Cols...)
			for ahead := 1; ahead <= preview; ahead++ {
				for k := range future.StateNames {
					seen.Cols = append(seen.Cols, future.State(t+ahead, k))
				}
			}
			return act(ctx, u, seen, t)
		}
	}
}

// parted returns runs whose states are a system's Variables, with only some of those as states and as signals.
func parted(runs *trajectory.Set, states, signals []string) *trajectory.Set {
	if len(signals) == 0 && slices.Equal(states, runs.StateNames) {
		return runs
	}
	gather := func(names []string) []float64 {
		values := make([]float64, 0, (runs.Steps+1)*len(names)*runs.Len())
		for t := range runs.Steps + 1 {
			for _, name := range names {
				values = append(values, runs.State(t, slices.Index(runs.StateNames, name))...)
			}
		}
		return values
	}
	out := *runs
	out.StateNames, out.X = states, gather(states)
	if len(signals) > 0 {
		out.ExogenousNames, out.W = signals, gather(signals)
	}
	return &out
}

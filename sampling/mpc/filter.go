package mpc

import (
	"context"
	"fmt"

	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
	"example.com/planner/trajectory"
)

// filter is a Belief whose prior is the model's start and hidden parameters, and whose particles the model advances.
type filter struct {
	*sampling.Belief
	particles *dynamics.Plant
	next, u   trajectory.Batch
	noise     []float64
	picks     []int
}

func (s *Setup) newFilter(ctx context.Context, seed uint64) (f *filter, err error) {
	room := trajectory.NewSet(s.System.States, s.System.Controls, s.Particles, 1)
	f = &filter{next: room.States(1), u: room.Controls(0), noise: s.observationNoise(), picks: make([]int, s.Method.Rollouts)}
	if f.particles, err = s.predictor.Begin(ctx, room.States(0), dynamics.Runs{Seed: rng.Key(seed, "particles"), Count: s.Particles}); err != nil {
		return nil, err
	}
	f.Belief = sampling.NewBelief(room.States(0), trajectory.Batch{Cols: f.particles.Parameters}, rng.New(seed, "filter"))
	return f, nil
}

// observationNoise returns Observation in the order of the states, or nil.
func (s *Setup) observationNoise() (noise []float64) {
	for _, name := range s.System.States {
		if std, ok := s.Observation[name]; ok {
			noise = append(noise, std)
		}
	}
	return noise
}

// track takes in the control of step t-1 and the measurement of step t, and draws the starts of a situation.
func (f *filter) track(ctx context.Context, starts, measured, applied []float64, t int) error {
	if t > 0 {
		for k, column := range f.u.Cols {
			simd.Fill(column, applied[k])
		}
		if err := f.particles.Step(ctx, f.next, f.States, f.u, t-1); err != nil {
			return err
		}
		f.States, f.next = f.next, f.States
	}
	if err := f.Observe(measured, f.noise); err != nil {
		return fmt.Errorf("at step %d, %w", t, err)
	}
	f.Draw(f.picks)
	starts = starts[:0]
	for _, pick := range f.picks {
		for _, batch := range [...]trajectory.Batch{f.States, f.Parameters} {
			for _, column := range batch.Cols {
				starts = append(starts, column[pick])
			}
		}
	}
	return nil
}

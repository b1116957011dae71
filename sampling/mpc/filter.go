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
	// signals are seen as they are, and so the same for all particles. from and to join them to the states.
	signals, from, to trajectory.Batch
	noise             []float64
	picks             []int
}

func (s *Setup) newFilter(ctx context.Context, seed uint64) (f *filter, err error) {
	room := trajectory.NewSet(s.System.States, s.System.Controls, s.Particles, 1)
	f = &filter{
		next: room.States(1), u: room.Controls(0), noise: s.observationNoise(), picks: make([]int, s.Method.Rollouts),
	}
	f.signals = trajectory.NewSet(s.System.Signals(), nil, s.Particles, 0).States(0)
	f.join(&f.from, room.States(0))
	f.particles, err = s.predictor.Begin(ctx, f.from, dynamics.Runs{Seed: rng.Key(seed, "particles"), Count: s.Particles})
	if err != nil {
		return nil, err
	}
	f.Belief = sampling.NewBelief(room.States(0), trajectory.Batch{Cols: f.particles.Parameters}, rng.New(seed, "filter"))
	return f, nil
}

func (f *filter) join(dst *trajectory.Batch, states trajectory.Batch) {
	dst.Cols = append(append(dst.Cols[:0], states.Cols...), f.signals.Cols...)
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
		f.join(&f.from, f.States)
		f.join(&f.to, f.next)
		if err := f.particles.Step(ctx, f.to, f.from, f.u, t-1); err != nil {
			return err
		}
		f.States, f.next = f.next, f.States
	}
	for k, column := range f.signals.Cols {
		simd.Fill(column, measured[len(f.noise)+k])
	}
	if err := f.Observe(measured[:len(f.noise)], f.noise); err != nil {
		return fmt.Errorf("at step %d, %w", t, err)
	}
	f.Draw(f.picks)
	starts = starts[:0]
	for _, pick := range f.picks {
		for _, batch := range [...]trajectory.Batch{f.States, f.signals, f.Parameters} {
			for _, column := range batch.Cols {
				starts = append(starts, column[pick])
			}
		}
	}
	return nil
}

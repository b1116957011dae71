package stepwise

import (
	"context"
	"math/rand/v2"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/memory"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
)

// Infer implements model.Model. θ is drawn from its posterior, not set to its mean, so that it
// keeps its full spread where one run says little about it. The noise is 0 past the end of a short run.
func (m *Model) Infer(ctx context.Context, s *model.Scenarios, from sample.Runs, seed uint64) error {
	runs, err := m.logOf(ctx, from)
	if err != nil {
		return err
	}
	n, states := runs.Len(), len(m.Outputs)
	s.Memory, s.Hidden = runs.past, make([]float64, side(m.Hidden)*n)
	s.Noise = memory.Zeros[float64](runs.Steps * states * n)
	if err := m.drawHidden(ctx, s.Hidden, runs, seed); err != nil {
		return err
	}
	s.Leaps, err = m.leaps(ctx, runs)
	if err != nil {
		return err
	}
	l := m.newRawPass(runs)
	hidden := l.Inputs(side(m.Hidden), vexpr.PerLane)
	noise, rest := make([]vexpr.Output, states), hidden
	for k := range m.Outputs {
		o, eta := &m.Outputs[k], l.Const(0)
		if o.Unit != 0 {
			unexplained := l.Sub(l.residual(k, o), l.dot(rest, each(o.Effects, l.expand)))
			eta = l.keep(l.Mul(l.uncensored(o, unexplained), l.newWhitener(o).weight))
		}
		noise[k], rest = l.Trace(eta), rest[len(o.Effects):]
	}
	return l.scan(ctx, l.split(n), func(job *vexpr.Job[float64], _, first int) {
		job.BindAll(hidden, vexpr.View[float64]{Data: s.Hidden[min(first, len(s.Hidden)):]}, n)
		job.ReceiveAll(noise, vexpr.View[float64]{Data: s.Noise[first:], StepStride: states * n}, n)
	})
}

func (m *Model) drawHidden(ctx context.Context, dst []float64, runs log, seed uint64) error {
	if len(dst) == 0 {
		return nil
	}
	ev, err := m.evidence(ctx, runs, runs.Len())
	if err != nil {
		return err
	}
	stream := rng.Key(seed, "hidden parameters")
	posteriors := make([]*posterior, par.Workers())
	return par.Chunks(ctx, runs.Len(), ev.batch(), func(worker, lo, hi int) error {
		if posteriors[worker] == nil {
			posteriors[worker] = ev.posterior(m.Hidden)
		}
		p, source := posteriors[worker], rand.NewPCG(0, 0)
		draw := rand.New(source)
		clear(p.white.Data)
		for run := lo; run < hi; run++ {
			source.Seed(stream, rng.Mix(runs.Keys[run]))
			for a := range ev.q {
				p.white.Row(a)[run-lo] = draw.NormFloat64()
			}
		}
		p.solve(lo, hi, 1)
		for a := range ev.q {
			copy(dst[a*runs.Len():][lo:hi], p.mean.Row(a))
		}
		return nil
	})
}

// Situate implements model.Model. A history comes after each scenario's own past, which
// stands in for what is too long ago for the history to show.
func (m *Model) Situate(ctx context.Context, s *model.Scenarios, start model.Start) (*model.Scenarios, error) {
	periods := each(m.Outputs, func(o Output) float64 { return o.Period })
	if start.History == nil || start.History.Steps == 0 {
		return s.Moved(start.Fixed, periods), nil
	}
	earliest := model.StartOf(start.History, 0, 0).Fixed
	past, err := m.recallHistory(ctx, s.Moved(earliest, periods).Memory, s.Count, start.History)
	out := s.Moved(start.Fixed, periods)
	out.Memory = past
	return out, err
}

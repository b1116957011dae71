package stepwise

import (
	"context"
	"math/rand/v2"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/memory"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
)

// Records infers the luck of each run. θ is drawn from its posterior, not set to
// its mean, so that it keeps its full spread where one run says little about it.
// A short run goes on with the noise of other runs.
func (m *Model) Records(ctx context.Context, runs sample.Runs, seed uint64) (*replay.Records, error) {
	n, states := runs.Len(), len(m.Outputs)
	r := &replay.Records{Completed: true, Runs: n, Steps: runs.Steps, Hidden: make([]float64, side(m.Hidden)*n), Noise: memory.Zeros[float64](runs.Steps * states * n)}
	if err := m.drawHidden(ctx, r.Hidden, runs, seed); err != nil {
		return nil, err
	}
	l := m.newRawPass(runs)
	hidden := l.Inputs(side(m.Hidden), vexpr.PerLane)
	noise, rest := make([]vexpr.Output, states), hidden
	for k := range m.Outputs {
		o, eta := &m.Outputs[k], l.Const(0)
		if o.Unit != 0 {
			eta = l.Mul(l.Sub(l.residual(k, o), l.dot(rest, each(o.Effects, l.expand))), l.newWhitener(o).weight)
		}
		noise[k], rest = l.Trace(eta), rest[len(o.Effects):]
	}
	err := l.scan(ctx, l.split(n), func(job *vexpr.Job[float64], _, first int) {
		job.BindAll(hidden, vexpr.View[float64]{Data: r.Hidden[min(first, len(r.Hidden)):]}, n)
		job.ReceiveAll(noise, vexpr.View[float64]{Data: r.Noise[first:], StepStride: states * n}, n)
	})
	if err != nil {
		return nil, err
	}
	if runs.Lengths != nil {
		complete(r, runs.Lengths, states)
	}
	return r, nil
}

func (m *Model) drawHidden(ctx context.Context, dst []float64, runs sample.Runs, seed uint64) error {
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

// complete fills each missing step from the nearest earlier run that has it, counting round the end.
func complete(r *replay.Records, lengths []int, states int) {
	for t := range r.Steps {
		step, donor := r.Noise[t*states*r.Runs:], -1
		for i := range 2 * r.Runs {
			if run := i % r.Runs; lengths[run] > t {
				donor = run
			} else if donor >= 0 {
				for k := range states {
					step[k*r.Runs+run] = step[k*r.Runs+donor]
				}
			}
		}
	}
}

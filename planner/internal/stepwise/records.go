package stepwise

import (
	"context"
	"math/rand/v2"

	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/internal/vexpr"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
)

// Records infers the luck of each run. θ is drawn from its posterior, not set to
// its mean, so that it keeps its full spread where one run says little about it.
// A short run goes on with the noise of other runs.
func (m *Model) Records(ctx context.Context, runs sample.Runs, seed uint64) (*replay.Records, error) {
	n, states := runs.Len(), len(m.Outputs)
	r := &replay.Records{Completed: true, Runs: n, Steps: runs.Steps, Hidden: make([]float64, side(m.Hidden)*n), Noise: make([]float64, runs.Steps*states*n)}
	if err := m.drawHidden(ctx, r.Hidden, runs, seed); err != nil {
		return nil, err
	}
	l := m.newLogged(runs)
	hidden := l.Inputs(side(m.Hidden), vexpr.PerLane)
	noise, rest := make([]vexpr.Output, states), hidden
	for k := range m.Outputs {
		o, eta := &m.Outputs[k], l.Const(0)
		if o.Unit != 0 {
			eta = l.Mul(l.Sub(l.residual(k, o), l.dot(rest, each(o.Effects, l.expand))), l.newWhitener(o).weight)
		}
		noise[k], rest = l.Trace(eta), rest[len(o.Effects):]
	}
	program := l.compile()
	job := program.NewJob(1, 0, 0)
	l.bind(job, span{0, n})
	job.BindAll(hidden, vexpr.View[float64]{Data: r.Hidden}, n)
	job.ReceiveAll(noise, vexpr.View[float64]{Data: r.Noise, StepStride: states * n}, n)
	if err := program.Run(ctx, job); err != nil {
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
	return par.Chunks(ctx, runs.Len(), 256, func(_, lo, hi int) error {
		p, jitter, source := ev.posterior(m.Hidden), make([]float64, ev.q), rand.NewPCG(0, 0)
		draw := rand.New(source)
		for run := lo; run < hi; run++ {
			source.Seed(stream, rng.Mix(runs.Keys[run]))
			for a := range jitter {
				jitter[a] = draw.NormFloat64()
			}
			p.solve(run, 1, jitter)
			for a, theta := range p.mean {
				dst[a*runs.Len()+run] = theta
			}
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

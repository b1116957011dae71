package stepwise

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/problem"
)

// Ahead back-tests a model where the controls answered the noise, so that a whole run
// cannot be rated from its controls. Each step of each run is rated from the run's past,
// by the fit without that run's fold and the innovations of other runs, until the run
// fails. The sum of those risks should match the number of runs that failed.
// It returns both for each constraint, and the number of runs tested.
func (m *Model) Ahead(ctx context.Context, runs sample.Runs, p *problem.Problem) (rated, failed []float64, tested int, err error) {
	const mostRuns, mostDraws = 128, 16 // in each fold, and for each step
	n := min(runs.Len(), 1024)
	innovations, err := m.innovations(ctx, runs, n)
	if err != nil {
		return nil, nil, 0, err
	}
	draws, spans := min(mostDraws, n/2), folds(runs)
	for f := range spans {
		spans[f].hi = min(spans[f].hi, spans[f].lo+mostRuns, spans[f].lo+n-draws)
		tested += spans[f].hi - spans[f].lo
	}
	sums, err := par.Map(ctx, len(spans), func(f int) ([]float64, error) {
		l := m.withCoefficients(m.Refits[f]).newRawPass(runs)
		others := l.Inputs(len(m.Outputs), vexpr.PerGroup|vexpr.PerStep|vexpr.PerLane)
		totals := l.emitAhead(p, others)
		program := vexpr.CompileWindow[float64](l.Graph, p.Horizon)
		job, sums := program.NewJob(draws, spans[f].hi-spans[f].lo, p.Horizon), make([]float64, len(totals)*draws)
		l.bind(job, spans[f].lo)
		first := spans[f].hi % (n - draws - job.Lanes + 1)
		job.BindAll(others, vexpr.View[float64]{Data: innovations[first:], GroupStride: 1, StepStride: len(others) * n}, n)
		job.ReceiveAll(totals, vexpr.View[float64]{Data: sums, GroupStride: 1}, draws)
		return sums, program.NewRunner().RunSerial(ctx, job)
	})
	if err != nil {
		return nil, nil, 0, err
	}
	rated, failed = make([]float64, len(p.Constraints)), make([]float64, len(p.Constraints))
	for _, fold := range sums {
		for c := range rated {
			rated[c] += simd.Sum(fold[2*c*draws:][:draws]) / float64(draws)
			failed[c] += fold[(2*c+1)*draws]
		}
	}
	return rated, failed, tested, nil
}

// AheadFactor returns how many times more runs surely failed than Ahead rated, or 1. Each run's
// summed risk is itself random, so the counts are compared as Poisson ones.
func AheadFactor(rated, failed float64) float64 {
	return max((failed-3*math.Sqrt(failed))/(rated+1), 1)
}

// emitAhead returns, for each constraint, the totals of rated failures and of real ones.
func (l rawPass) emitAhead(p *problem.Problem, others []vexpr.Node) []vexpr.Output {
	imagined := slices.Clone(l.next)
	for k := range l.model.Outputs {
		if o := &l.model.Outputs[k]; o.Unit != 0 {
			w := l.newWhitener(o)
			deviation := l.Div(l.Const(o.Unit), l.Mul(w.weight, l.Mul(w.armaWeight, w.effectsWeight)))
			imagined[k] = l.FMA(l.Sub(others[k], w.whiten(l.residual(k, o))), deviation, l.next[k])
		}
	}
	scorer, horizon := score.New(l.Graph, p), l.Const(float64(p.Horizon))
	last := l.Eq(l.Add(l.Step(), l.Const(1)), horizon)
	var totals []vexpr.Output
	for c := range p.Constraints {
		fails := func(next []vexpr.Node) vexpr.Node {
			return l.keep(l.Or(scorer.StepFails(c, l.x, next, l.Step()), l.And(last, scorer.FinalFails(c, next, horizon))))
		}
		rated, failed := l.Carry(l.Const(0)), l.Carry(l.Const(0))
		l.Next(rated, l.Add(rated, l.And(l.Not(failed), fails(imagined))))
		l.Next(failed, l.Or(failed, fails(l.next)))
		totals = append(totals, l.Total(rated), l.Total(failed))
	}
	return totals
}

// withCoefficients returns a copy of the model with other coefficients.
func (m *Model) withCoefficients(coefs []float64) *Model {
	other := *m
	other.Outputs = slices.Clone(m.Outputs)
	for k := range other.Outputs {
		for _, e := range []*Expansion{&other.Outputs[k].Mean, &other.Outputs[k].LogScale} {
			e.Coefs, coefs = coefs[:len(e.Terms)], coefs[len(e.Terms):]
		}
	}
	return &other
}

// innovations returns those of the first n runs, indexed [step][state][run].
func (m *Model) innovations(ctx context.Context, runs sample.Runs, n int) ([]float64, error) {
	l := m.newRawPass(runs)
	nodes := make([]vexpr.Node, len(m.Outputs))
	for k := range m.Outputs {
		nodes[k] = l.Const(0)
		if o := &m.Outputs[k]; o.Unit != 0 {
			nodes[k] = l.newWhitener(o).whiten(l.residual(k, o))
		}
	}
	return l.trace(ctx, n, nodes, true)
}

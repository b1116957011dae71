package stepwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// Moments are the sufficient statistics of a model's coefficients. Those of
// disjoint runs add up. They are indexed [regression][fold], with two regressions
// for each output that varies, and each is a row-major Gram matrix.
type Moments [][sample.Folds][]float64

// Add returns the moments of both sets of runs, reusing the receiver. nil stands for no runs.
func (m Moments) Add(other Moments) Moments {
	if m == nil {
		return other
	}
	for r := range other {
		for f, gram := range other[r] {
			simd.Add(m[r][f], m[r][f], gram)
		}
	}
	return m
}

// Moments returns the statistics of the runs.
func (m *Model) Moments(ctx context.Context, runs sample.Runs) (Moments, error) {
	var moments Moments
	for k := range m.Outputs {
		o := &m.Outputs[k]
		if o.Unit == 0 {
			continue
		}
		for _, ofMean := range []bool{true, false} {
			l := m.newRawPass(runs)
			nodes := l.scaleNodes(k, o, o.LogScale.Terms)
			if ofMean {
				nodes = l.meanNodes(k, o, o.Mean.Terms)
			}
			var byFold [sample.Folds][]float64
			if len(nodes) > 2 || ofMean { // a constant scale cancels in a replay
				grams, err := l.grams(ctx, folds(runs), nodes)
				if err != nil {
					return nil, err
				}
				byFold = [sample.Folds][]float64(each(grams, func(g *mat.Dense) []float64 { return g.RawMatrix().Data }))
			}
			moments = append(moments, byFold)
		}
	}
	return moments, nil
}

// Solve sets the coefficients, their refits and their deviations from the moments of all runs.
func (m *Model) Solve(moments Moments) {
	m.Refits, m.Deviations = make([][]float64, sample.Folds), make([][]float64, sample.Folds)
	for k := range m.Outputs {
		o := &m.Outputs[k]
		o.Doubt = 0
		for part, e := range []*Expansion{&o.Mean, &o.LogScale} {
			var folds [sample.Folds][]float64
			if o.Unit != 0 {
				folds, moments = moments[0], moments[1:]
			}
			if len(folds[0]) > 0 && !o.minor() {
				o.Doubt = max(o.Doubt, m.doubt(e, folds, part == 1))
			}
			refits, deviations := e.solve(folds, part == 1, 2*k+part)
			for f := range sample.Folds {
				m.Refits[f] = append(m.Refits[f], refits[f]...)
				m.Deviations[f] = append(m.Deviations[f], deviations[f]...)
			}
		}
	}
}

// doubt compares what the terms beyond the base explain with the noise. One or two
// terms without knots are taken to be a mean's true shape, as in speed·cos(heading).
func (m *Model) doubt(e *Expansion, folds [sample.Folds][]float64, ofScale bool) float64 {
	base, exact, serious := len(m.baseTerms()), 2, 0.5
	if ofScale {
		base, exact, serious = 1, 0, 0.15
	}
	if len(e.Terms) <= base+exact && !slices.ContainsFunc(e.Terms, Term.hasKnot) {
		return 0
	}
	r := solveAll(total(squareMatrices(folds)))
	left := r.squares()
	for k := base; k < len(e.Terms); k++ {
		r.toggle(k)
	}
	return min(math.Sqrt(max(r.squares()-left, 0)/(left+1))/serious, 1)
}

func squareMatrices(folds [sample.Folds][]float64) []*mat.Dense {
	return each(folds[:], func(data []float64) *mat.Dense { return mat.NewDense(side(data), side(data), data) })
}

// solve fits the expansion, and refits it without each fold. A deviation is the jackknife's
// draw of the error, √(Folds−1)·(refit − mean refit), which allows for whatever ties a run's steps
// together, plus what the data leaves of a draw from the prior.
func (e *Expansion) solve(folds [sample.Folds][]float64, keepLevel bool, stream int) (refits, deviations [sample.Folds][]float64) {
	n := len(e.Terms)
	for f := range sample.Folds {
		refits[f], deviations[f] = e.Coefs, make([]float64, n)
	}
	if len(folds[0]) == 0 {
		return refits, deviations
	}
	grams := squareMatrices(folds)
	provisional := e.Coefs
	fit := func(grams []*mat.Dense) (*regression, []float64) {
		gram := total(grams)
		r := solveAll(gram)
		coefs := r.expansion(e.Terms).Coefs
		if keepLevel && gram.At(0, 0) > 0 {
			coefs[0] -= meanResidual(gram, provisional)
		}
		return r, coefs
	}
	var whole *regression
	whole, e.Coefs = fit(grams)
	centre := make([]float64, n)
	for f := range sample.Folds {
		_, refits[f] = fit(slices.Concat(grams[:f], grams[f+1:]))
		simd.Axpy(centre, 1.0/sample.Folds, refits[f])
	}
	for f, deviation := range deviations {
		simd.Sub(deviation, refits[f], centre)
		simd.Scale(deviation, deviation, math.Sqrt(sample.Folds-1))
		draw := rng.New(0, "prior", stream, f)
		for j := range n { // the swept matrix holds −(G + ridge·I)⁻¹
			simd.Axpy(deviation, math.Sqrt(ridge)*draw.NormFloat64(), whole.a[j*whole.n:])
		}
	}
	return refits, deviations
}

// Fit learns and solves a model from runs in memory.
func Fit(ctx context.Context, runs sample.Runs, domain *support.Domain) (*Model, error) {
	m, err := learn(ctx, runs, domain, min(runs.Len(), max(min(mostSteps, mostValues/(len(domain.States)+len(domain.Controls)))/runs.Steps, 8*firstRuns)), fullEffort)
	if err != nil {
		return nil, err
	}
	if err := m.learnHidden(ctx, runs); err != nil {
		return nil, err
	}
	moments, err := m.Moments(ctx, runs)
	if err != nil {
		return nil, err
	}
	m.Solve(moments)
	return m, nil
}

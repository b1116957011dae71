package stepwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
)

// Statistics implements model.Model. They are row-major Gram matrices, one for each fold of each
// regression. An output that varies has two regressions: for its mean, and for the size of its noise.
func (m *Model) Statistics(ctx context.Context, shard sample.Runs) (model.Statistics, error) {
	runs, err := m.logOf(ctx, shard)
	if err != nil {
		return nil, err
	}
	parts, err := par.Map(ctx, len(m.Outputs), func(k int) (model.Statistics, error) {
		return m.statisticsOf(ctx, k, runs)
	})
	return slices.Concat(parts...), err
}

func (m *Model) statisticsOf(ctx context.Context, state int, runs log) (model.Statistics, error) {
	o := &m.Outputs[state]
	if o.Unit == 0 {
		return nil, nil
	}
	l := m.newRawPass(runs)
	grams, err := l.grams(ctx, folds(runs.Runs), l.meanNodes(state, o, o.Mean.Terms))
	if err != nil {
		return nil, err
	}
	statistics := each(grams, valuesOf)
	if len(o.LogScale.Terms) == 1 { // a constant scale cancels in a replay
		return append(statistics, make([][]float64, sample.Folds)...), nil
	}
	l = m.newRawPass(runs)
	grams, err = l.grams(ctx, folds(runs.Runs), l.scaleNodes(state, o, o.LogScale.Terms))
	return append(statistics, each(grams, valuesOf)...), err
}

func valuesOf(m *mat.Dense) []float64 { return m.RawMatrix().Data }

// Solve implements model.Model. It sets the coefficients, their refits and their deviations.
func (m *Model) Solve(_ context.Context, total model.Statistics) error {
	m.Refits, m.Deviations = make([][]float64, sample.Folds), make([][]float64, sample.Folds)
	for k := range m.Outputs {
		o := &m.Outputs[k]
		o.Approximate, o.Bend = 0, 0
		for part, e := range []*Expansion{&o.Mean, &o.LogScale} {
			ofScale := e == &o.LogScale
			var folds [sample.Folds][]float64
			if o.Unit != 0 {
				total = total[copy(folds[:], total):]
			}
			if len(folds[0]) > 0 && !o.minor() {
				o.Approximate = max(o.Approximate, m.approximation(o, folds, ofScale))
			}
			// Hidden parameters can take up a mean's misfit and so make its noise minor, but its curves still err.
			if len(folds[0]) > 0 && !o.negligible() && !ofScale {
				o.Bend = m.bend(o, folds) * o.Typical
			}
			refits, deviations := e.solve(folds, ofScale, 2*k+part)
			if !ofScale && o.Correction != nil {
				for _, coefs := range append(refits[:], e.Coefs) {
					simd.Add(coefs[:len(o.Correction)], coefs, o.Correction)
				}
			}
			for f := range sample.Folds {
				m.Refits[f] = append(m.Refits[f], refits[f]...)
				m.Deviations[f] = append(m.Deviations[f], deviations[f]...)
			}
		}
	}
	return nil
}

// approximation compares what the curved and the rough terms explain with the noise.
func (m *Model) approximation(o *Output, folds [sample.Folds][]float64, ofScale bool) float64 {
	const seriousInMean, seriousInScale = 0.5, 0.15
	if ofScale {
		return min(explained(folds, sample.Indices(len(o.LogScale.Terms))[1:])/seriousInScale, 1)
	}
	return min(explained(folds, m.inexact(o, m.isRough))/seriousInMean, 1)
}

// bend returns how large a mean's inexact curves are, as a multiple of the noise. A slew is the search's stand-in for
// anything unlogged that fast moves set off, and the other actuators then patch it up. So they count as such curves.
// So does a saturation that needs curves of its own, as a soft one does: its limits may then lie past the log.
func (m *Model) bend(o *Output, folds [sample.Folds][]float64) float64 {
	slews := slices.ContainsFunc(o.Mean.inputs(), func(j int) bool { return m.undelayed(j).Kind == Slew })
	curves := o.Mean.part(Term.hasKnot)
	standsIn := func(f Factor) bool {
		soft := m.Inputs[f.Input].Saturation != nil && curves.uses(f.Input)
		return soft || m.source(f.Input).Kind == Kernel || slews && m.undelayed(f.Input).Kind.isActuator()
	}
	return explained(folds, m.inexact(o, standsIn))
}

// inexact lists the terms of a mean that are curved, or have a rough factor. It lists none if they are
// one or two without knots, which are taken to be the true shape, as in speed·cos(heading).
func (m *Model) inexact(o *Output, isRough func(Factor) bool) (terms []int) {
	const mostExact = 2
	knots := false
	for k := m.baseCount(o); k < len(o.Mean.Terms); k++ {
		t := o.Mean.Terms[k]
		rough := slices.ContainsFunc(t.factors(), isRough)
		if rough || !m.isLinear(t) {
			terms = append(terms, k)
			knots = knots || rough || t.hasKnot()
		}
	}
	if len(terms) <= mostExact && !knots {
		return nil
	}
	return terms
}

// explained returns the root mean square of what only some terms explain, over that of the residual.
func explained(folds [sample.Folds][]float64, terms []int) float64 {
	if len(terms) == 0 {
		return 0
	}
	r := solveAll(total(squareMatrices(folds)))
	left := r.squares()
	for _, k := range terms {
		r.toggle(k)
	}
	return math.Sqrt(max(r.squares()-left, 0) / (left + 1))
}

// isRough reports whether a factor reads a history that can only come near the true one.
func (m *Model) isRough(f Factor) bool {
	in := m.undelayed(f.Input)
	onAGrid := in.Kind == Stick || in.Kind == Slew || in.Kind == Filter && !in.isFirstReading()
	return onAGrid || m.source(f.Input).Kind == Kernel
}

func squareMatrices(folds [sample.Folds][]float64) []*mat.Dense {
	return each(folds[:], func(data []float64) *mat.Dense { return mat.NewDense(side(data), side(data), data) })
}

// solve fits the expansion, and refits it without each fold. A deviation is the jackknife's
// draw of the error, √(Folds−1)·(refit − mean refit), which allows for whatever ties a run's steps
// together, plus what the data leaves of a draw from the prior.
func (e *Expansion) solve(
	folds [sample.Folds][]float64, keepLevel bool, stream int,
) (refits, deviations [sample.Folds][]float64) {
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

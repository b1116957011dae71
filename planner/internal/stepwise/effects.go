package stepwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
)

// effectCandidates returns what a hidden parameter might multiply: one term,
// all the terms in one input, or the whole mean.
func (s *search) effectCandidates() []Expansion {
	candidates := each(s.Mean.Terms, func(t Term) Expansion { return Expansion{[]Term{t}, []float64{1}} })
	for _, j := range s.Mean.inputs() {
		if part := s.Mean.part(func(t Term) bool { return t.uses(j) }); len(part.Terms) > 1 {
			candidates = append(candidates, part)
		}
	}
	candidates = append(candidates, s.model.widthEffects(s.Mean)...)
	if pushed := s.pushed(); len(pushed.Terms) > 1 {
		candidates = append(candidates, pushed)
	}
	whole := s.Mean
	if s.model.wide() { // most of its terms are then chance, and would double the work of a replay
		const share = 0.05
		least := share * floats.Norm(whole.Coefs, math.Inf(1))
		whole = whole.part(func(t Term) bool { return math.Abs(whole.Coefs[slices.Index(whole.Terms, t)]) >= least })
	}
	return append(candidates, whole)
}

// pushed returns the part of the mean that reads the controls.
func (s *search) pushed() Expansion {
	return s.Mean.part(func(t Term) bool {
		return slices.ContainsFunc(t.factors(), func(f Factor) bool { return s.model.source(f.Input).Kind == Control })
	})
}

// challengePush makes a steady hidden push a hidden gain on the controls, if that is likelier. The score test cannot
// tell them apart where each run kept its controls near one level, but a gain does more to a plan that pushes harder.
func (s *search) challengePush(ctx context.Context) error {
	const likelier = 4 // in deviance: a ratio of e² between two fits of one size
	gain := s.pushed()
	if len(s.Effects) != 1 || !isSteady(s.Effects[0]) || len(gain.Terms) == 0 || s.model.Hints.Offset {
		return nil
	}
	l := s.pass()
	gram, err := l.gram(ctx, s.noiseRuns(), []vexpr.Node{l.keep(l.expand(gain)), l.keep(l.expand(s.Effects[0]))})
	if err != nil {
		return err
	}
	o := s.Output
	o.Effects, o.Spread = []Expansion{gain}, []float64{s.Spread[0] * gram.At(1, 1) / gram.At(0, 0)}
	fit, err := s.fitLevel(ctx, &o)
	if err == nil && fit.deviance < s.fit.deviance-likelier {
		s.Output, s.fit = o, fit
	}
	return err
}

func isSteady(effect Expansion) bool { return len(effect.Terms) == 1 && effect.Terms[0].Degree == 0 }

// widthEffects returns, for each actuator in use, its difference from that of the next width either way. That width
// varies. It matters only to plans whose moves are about as large, and must not pass for common noise.
func (m *Model) widthEffects(mean Expansion) (candidates []Expansion) {
	for j := 1; j < len(m.Inputs); j++ {
		narrow, wide := m.undelayed(j-1), m.undelayed(j)
		neighbours := wide.Kind == narrow.Kind && wide.Of == narrow.Of && wide.Kind.isActuator()
		if neighbours && (mean.uses(j-1) || mean.uses(j)) {
			terms := []Term{product(linear(j - 1)), product(linear(j))}
			candidates = append(candidates, Expansion{terms, []float64{1, -1}})
		}
	}
	return candidates
}

// proposeEffect returns the output with one more hidden parameter, if any candidate g passes the
// score test of a variance component. Only products of different steps count,
// Σ_s≠t (g·e)_s (g·e)_t, so that noise of varying size cannot pass for one.
func (s *search) proposeEffect(ctx context.Context) (*Output, error) {
	if len(s.Effects) == mostEffects || s.runs.Steps < 2 {
		return nil, nil
	}
	l, n := s.pass(), s.noiseRuns()
	w := l.newWhitener(&s.Output)
	candidates := s.effectCandidates()
	e := w.whiten(l.residual(s.state, &s.Output))
	var nodes []vexpr.Node
	for _, g := range each(each(candidates, l.expand), w.whiten) {
		score := l.Mul(g, e)
		nodes = append(nodes, score, l.Mul(g, g), l.Mul(score, score))
	}
	sums, err := l.perRun(ctx, n, nodes)
	best, bestGain, variance := -1, 0.0, 0.0
	for c := range candidates {
		scores, information, diagonal := sums[3*c], sums[3*c+1], sums[3*c+2]
		typical := sum(information) / float64(n)
		var cross, gain float64
		for i, score := range scores {
			cross += score*score - diagonal[i]
			gain += (score*score - diagonal[i]) / (information[i] + typical/4)
		}
		if len(candidates[c].Terms) > 1 {
			gain *= 0.9 // a sum would keep its terms alive even if they turn out to be spurious
		} else if candidates[c].Terms[0].Degree == 0 {
			gain *= 1.1 // a steady push is the plainest cause, and does not vanish for any plan
		}
		if cross > suspicious*math.Sqrt(2*sumSquares(diagonal)) && gain > bestGain {
			best, bestGain, variance = c, gain, cross/sumSquares(information)
		}
	}
	if err != nil || best < 0 {
		return nil, err
	}
	o := s.Output
	o.Effects = append(slices.Clone(o.Effects), candidates[best])
	o.Spread = blockDiagonal(o.Spread, []float64{variance})
	return &o, nil
}

// proposeShapes returns the output with better shapes for its effects, if the innovations call for any. Were an effect
// g + δ·φ, they would have the mean δ·θ·φ, whitened; so they are regressed on each term φ of the
// mean times the estimate of θ from the run's earlier steps.
func (s *search) proposeShapes(ctx context.Context) (*Output, error) {
	l, n, o := s.pass(), s.noiseRuns(), s.Output
	w := l.newWhitener(&o)
	e, theta := w.track(l.residual(s.state, &o))
	terms, q := o.Mean.Terms, len(theta)
	var nodes []vexpr.Node
	var weights []float64
	white := each(l.terms(terms), w.whiten)
	for a := range theta {
		for j, t := range terms {
			nodes = append(nodes, l.Mul(l.Scale(1/math.Sqrt(o.Spread[a*q+a]), theta[a]), white[j]))
			weights = append(weights, s.model.weight(t))
		}
	}
	gram, err := l.gram(ctx, n, append(nodes, e))
	if err != nil {
		return nil, err
	}
	rule := s.meanRule(n, 0, weights)
	price := rule.price
	rule.price = func(squares float64) float64 { return price(squares) / 2 } // the pool is small
	r := newRegression(gram)
	before := r.squares()
	r = r.choose(rule, 0, nil)
	if before-r.squares() < 2*rule.price(before) {
		return nil, nil
	}
	o.Effects = slices.Clone(o.Effects)
	for at, in := range r.in {
		if a := at / len(terms); in {
			o.Effects[a] = o.Effects[a].plus(terms[at%len(terms)], r.coefficient(at)/math.Sqrt(o.Spread[a*q+a]))
		}
	}
	return &o, nil
}

// blockDiagonal joins square row-major matrices.
func blockDiagonal(blocks ...[]float64) []float64 {
	n := 0
	for _, b := range blocks {
		n += side(b)
	}
	joined, at := make([]float64, n*n), 0
	for _, b := range blocks {
		q := side(b)
		for a := range q {
			copy(joined[(at+a)*n+at:], b[a*q:(a+1)*q])
		}
		at += q
	}
	return joined
}

func side(square []float64) int { return int(math.Sqrt(float64(len(square)))) }

func sum(v []float64) float64 { return simd.Sum(v) }

func sumSquares(v []float64) float64 { return simd.Dot(v, v) }

// learnHidden fits the covariance of θ across outputs, since one mass moves every axis.
func (m *Model) learnHidden(ctx context.Context, runs log) error {
	m.Hidden = blockDiagonal(each(m.Outputs, func(o Output) []float64 { return o.Spread })...)
	q := side(m.Hidden)
	if q == 0 {
		return nil
	}
	ev, err := m.evidence(ctx, runs, min(runs.Len(), max(min(512, 1<<21/(q*q*q)), 64)))
	if err != nil {
		return err
	}
	p := ev.posterior(m.Hidden)
	for range 6 {
		m.Hidden, _ = p.improve(1)
	}
	return nil
}

// evidence returns what each of the first n runs says about all of its θ.
func (m *Model) evidence(ctx context.Context, runs log, n int) (*evidence, error) {
	l := m.newRawPass(runs)
	var nodes []vexpr.Node
	for k := range m.Outputs {
		if o := &m.Outputs[k]; len(o.Effects) > 0 {
			w := l.newWhitener(o)
			nodes = append(nodes, w.normalEquations(w.filter(l.residual(k, o)))...)
		}
	}
	sums, err := l.perRun(ctx, n, nodes)
	return newEvidence(each(m.Outputs, func(o Output) int { return len(o.Effects) }), n, sums), err
}

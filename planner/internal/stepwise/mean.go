package stepwise

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
)

// noisy is the screening score that chance alone seldom reaches.
const noisy = 30

// A round that saves a share of the squares above largeGain changes the noise. One below faintGain hardly pays.
const largeGain, faintGain = 0.03, 0.004

// growMean adds terms for some rounds. If thorough, it goes on while rounds pay, since the screen misses terms that
// resemble those in use. Otherwise it follows only leads that stand out, after one round to refine an intricate mean.
func (s *search) growMean(ctx context.Context, rounds int, thorough bool) error {
	base, misses := s.model.baseCount(&s.Output), 0
	for round := 0; round < rounds && (!thorough || !s.exact()) && s.affords(); round++ {
		l := s.pass()
		w := l.newWhitener(&s.Output)
		innovation := w.whiten(l.residual(s.state, &s.Output))
		leads, err := l.screen(ctx, s.n, s.Mean, s.screenedInputs(s.Mean), innovation, w.weight)
		if err != nil {
			return err
		}
		promising := len(leads) > 0 && leads[0].score > noisy
		if added := len(s.Mean.Terms) - base; !promising && (added == 0 || !thorough && (round > 0 || added < 3)) {
			return nil
		}
		// A faint lead in a plain model, which only many runs could show, needs no more than a polynomial.
		strong := promising && leads[0].score > 8*noisy
		followed := 2*btoi(thorough || len(s.Mean.Terms) > base+2) + btoi(strong)
		gain, err := s.fitMean(ctx, s.withEffects(s.offer(s.Mean, leads, followed)))
		if err != nil {
			return err
		}
		if gain.share > largeGain {
			if err := s.fitNoise(ctx); err != nil {
				return err
			}
		}
		// Knots move between rounds, so a strong lead gets a second chance.
		misses += btoi(!gain.matters)
		spent := misses > btoi(promising && !s.minor())
		if spent || !thorough && !strong && gain.share < faintGain {
			break
		}
	}
	return nil
}

func (s *search) offer(e Expansion, leads []lead, count int) *pool {
	p := newPool(e.Terms)
	p.follow(s.model, leads, count, s.round)
	p.refine(e.Terms, s.round)
	s.round++
	return p
}

// A round matters if it saves worthwhile times the price of a term.
const worthwhile = 1.5

// gain is what a round did to the sum of squares.
type gain struct {
	share   float64
	matters bool
}

// meanNodes returns the whitened terms of a mean and, last, their target.
func (l *logged) meanNodes(k int, o *Output, terms []Term) []vexpr.Node {
	return each(append(l.terms(terms), l.targets[k]), l.newWhitener(o).whiten)
}

// meanRule keeps the terms that are both significant and relevant, in a regression on whitened steps of some runs.
func (s *search) meanRule(runs, forced int, weights []float64) subsetRule {
	const stepsPerTerm = 20
	n := s.readings(runs)
	least := relevance / floorShare * s.Floor / s.Typical
	price := func(squares float64) float64 {
		return max(significance*squares/max(n-float64(forced), 1), n*least*least)
	}
	most := forced + min(mostMeanTerms, int(n)/stepsPerTerm)
	return subsetRule{weights: weights, forced: forced, most: most, price: price}
}

// fitMean chooses the mean from a pool that starts with its present terms.
func (s *search) fitMean(ctx context.Context, p *pool) (gain, error) {
	sumOfSquares := float64(s.n*s.runs.Steps) / (s.Typical * s.Typical)
	c := &choice{
		present: s.Mean, runs: s.n,
		nodes: func(l *logged, terms []Term) []vexpr.Node { return l.meanNodes(s.state, &s.Output, terms) },
		rule: func(terms []Term, _ *mat.Dense) subsetRule {
			return s.meanRule(s.n, s.model.baseCount(&s.Output), s.model.weights(terms, s.Mean.Terms))
		},
		// The noise must be large enough to hide the error.
		rough: s.Floor > leastScale && len(s.LogScale.Terms) == 1 && roughness*sumOfSquares < significance/4,
	}
	best, err := s.choose(ctx, c, p)
	if err != nil {
		return gain{}, err
	}
	before := squaresOf(best.gram, s.Mean.Coefs)
	s.Mean = best.Expansion
	saved, n := before-best.squares, s.readings(s.n)
	return gain{share: saved / max(before, n), matters: saved > worthwhile*best.price}, nil
}

// prune drops the terms that an exact mean surely lacks. A state that only sums another up, as a position
// does, keeps one or two. Terms that the logs cannot tell apart share their weight, or are unsure, and stay.
func (s *search) prune(ctx context.Context) error {
	const unfelt = 0.01 * leastScale
	if !s.exact() {
		return nil
	}
	l := s.pass()
	gram, err := l.gram(ctx, firstCount(s.runs.Runs), l.meanNodes(s.state, &s.Output, s.Mean.Terms))
	if err != nil {
		return err
	}
	fit := solveAll(gram)
	for k := 1; k < len(fit.in); k++ {
		fit.in[k] = math.Abs(fit.coefficient(k)) > unfelt || fit.variance(k) > leastScale*leastScale
	}
	s.Mean = fit.expansion(s.Mean.Terms)
	return nil
}

// exact reports whether the mean leaves too little for any further term to be relevant.
func (s *search) exact() bool {
	return s.negligible() && len(s.Effects) == 0 && s.fit.power < (relevance/floorShare)*(relevance/floorShare)
}

package stepwise

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
)

// scaleRuns is how many runs choose the terms of log s. They need fewer steps than the mean's, whose errors add up
// along a run.
func (s *search) scaleRuns() int {
	const enoughSteps = 80_000
	return min(s.n, max(enoughSteps/s.runs.Steps, 4*firstRuns))
}

// growScale adds terms to log s, and reports whether that changed it much. Unless thorough, a plain log s follows
// only leads that stand out.
func (s *search) growScale(ctx context.Context, rounds int, thorough bool) (changed bool, err error) {
	if s.minor() {
		return false, nil
	}
	for round := 0; round < rounds && s.affords(); round++ {
		l := s.pass()
		w := l.newWhitener(&s.Output)
		score := w.sizeScore(w.whiten(l.residual(s.state, &s.Output)))
		centred := w.keep(l.Sub(score, l.Const(s.fit.meanScore)))
		leads, err := l.screen(ctx, s.scaleRuns(), s.LogScale, s.screenedInputs(s.LogScale), centred, l.Const(1))
		if err != nil {
			return false, err
		}
		promising := len(leads) > 0 && leads[0].score > noisy
		if !promising && len(s.LogScale.Terms) == 1 {
			break
		}
		followed := 3 * btoi(promising || thorough || len(s.LogScale.Terms) > 3)
		gain, err := s.fitScale(ctx, s.offer(s.LogScale, leads, followed))
		if err != nil {
			return false, err
		}
		if s.fit, err = s.fitLevel(ctx, &s.Output); err != nil {
			return false, err
		}
		changed = changed || gain.share > 0.02
		if !gain.matters {
			break
		}
	}
	return changed, nil
}

// scaleNodes returns the terms of log s and, last, their working response.
func (l *logged) scaleNodes(k int, o *Output, terms []Term) []vexpr.Node {
	w := l.newWhitener(o)
	return append(each(l.terms(terms), w.keep), w.sizeResponse(w.whiten(l.residual(k, o))))
}

// fitScale takes one scoring step for log s, choosing from a pool that starts with its present terms.
func (s *search) fitScale(ctx context.Context, p *pool) (gain, error) {
	const stepsPerTerm = 100
	c := &choice{
		present: s.LogScale, runs: s.scaleRuns(), rough: true,
		nodes: func(l *logged, terms []Term) []vexpr.Node { return l.scaleNodes(s.state, &s.Output, terms) },
		rule: func(terms []Term, gram *mat.Dense) subsetRule {
			n := gram.At(0, 0)
			return subsetRule{
				weights: each(terms, s.model.weight),
				forced:  1,
				most:    1 + min(mostScaleTerms, int(n)/stepsPerTerm),
				price:   func(squares float64) float64 { return significance * squares / n },
			}
		},
	}
	best, err := s.choose(ctx, c, p)
	if err != nil {
		return gain{}, err
	}
	// The response's offset depends on the noise's distribution, and is no gain.
	offset := meanResidual(best.gram, s.LogScale.Coefs)
	before := squaresOf(best.gram, s.LogScale.Coefs) - best.gram.At(0, 0)*offset*offset
	s.LogScale = best.Expansion
	s.LogScale.Coefs[0] -= offset
	saved := before - best.squares
	return gain{share: saved / before, matters: saved > worthwhile*best.price}, nil
}

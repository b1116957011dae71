package dp

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
)

// searcher alternates between a recursion and an exploration of the best law so far.
type searcher struct {
	*recursion
	judge   *judge
	ratings []*rating
	// scale is the spread of the cost, and prices are those of the risks.
	scale  float64
	prices []float64
	// disturbance sizes the exploration, and so how far the next law can be from the best: a trust region.
	disturbance float64
}

// search returns the ratings of the laws of all rounds.
func search(ctx context.Context, r *recursion, j *judge, rounds int) ([]*rating, error) {
	start, e := fromRows([][]float64{r.problem.StartState()}), r.effort(true)
	clouds, err := r.survey(ctx, start, e.states)
	if err != nil {
		return nil, err
	}
	s := &searcher{recursion: r, judge: j, disturbance: firstDisturbance}
	if err := s.begin(ctx, clouds, e); err != nil {
		return nil, err
	}
	for round := 0; ; round++ {
		progress.Report(ctx, "dynamic programming", round, rounds)
		l, err := r.run(ctx, clouds, s.prices, e, round)
		if err != nil {
			return nil, err
		}
		if err := s.add(ctx, l); err != nil || round == rounds-1 {
			return s.ratings, err
		}
		base := s.adapt(round)
		if round%4 == 3 {
			if err := j.confirm(ctx, base); err != nil {
				return nil, err
			}
		}
		e = r.effort(false)
		if clouds, err = r.explore(ctx, base.law, start, s.disturbance, e.states, round); err != nil {
			return nil, err
		}
	}
}

// begin sets the first prices and pull, and rates the best logged plan.
func (s *searcher) begin(ctx context.Context, clouds []cloud, e effort) (err error) {
	if s.scale, err = s.costScale(ctx, clouds, e); err != nil {
		return err
	}
	s.prices = slices.Repeat([]float64{firstPrice * s.scale}, len(s.problem.Constraints))
	if s.greedy {
		return nil
	}
	s.pull[0] = firstPull * firstPrice * s.scale
	l, err := s.judge.bestLogged(ctx, s.space, s.prices)
	if err != nil || l == nil {
		return err
	}
	return s.add(ctx, l)
}

func (s *searcher) add(ctx context.Context, l law) error {
	rated, err := s.judge.rate(ctx, l)
	s.ratings = append(s.ratings, rated)
	return err
}

// best returns the law with the least Lagrangian. One that mostly fails comes after all that do not,
// however cheap it is, because nothing better can be found near it.
func (s *searcher) best() *rating {
	worth := func(r *rating) float64 { return r.cost + floats.Dot(s.prices, r.bound) + s.scale*r.strayed }
	return slices.MinFunc(s.ratings, func(a, b *rating) int {
		return cmp.Or(cmp.Compare(a.lost(), b.lost()), cmp.Compare(worth(a), worth(b)))
	})
}

// lost returns the greatest risk if it is over a half, and otherwise 0.
func (r *rating) lost() float64 {
	if len(r.risk) == 0 || slices.Max(r.risk) <= 0.5 {
		return 0
	}
	return slices.Max(r.risk)
}

// adapt moves the prices, the pull and the trust region after a round, and returns the law to explore next.
func (s *searcher) adapt(round int) *rating {
	latest, best := s.ratings[len(s.ratings)-1], s.best()
	switch {
	case round == 0:
	case latest == best:
		s.disturbance = min(s.disturbance*grow, firstDisturbance*1.5)
	default:
		s.disturbance = max(s.disturbance*shrink, leastDisturbance)
	}
	for c, bound := range best.bound {
		delta := s.problem.Constraints[c].Delta
		if bound < delta && latest.bound[c] > delta && latest.cost < best.cost {
			continue // the price already buys too much risk
		}
		s.prices[c] = min(s.prices[c]*min(max(bound/delta, 0.55), 1.6), mostPrice*s.scale)
	}
	if best.lost() == 0 {
		s.pull[0] = 0
	} else if best.lost() > 0.95 {
		s.pull[0] *= 2
		return latest
	}
	return s.best()
}

// effort sizes a recursion. A survey has the whole log to cover, and later rounds one tube of paths.
func (w *world) effort(survey bool) effort {
	d := w.size()
	e := effort{states: max(roundStates, 8*polynomials(d)), draws: roundDraws, centres: min(roundCentres, 16*d), actions: min(14*len(w.problem.Controls), 48)}
	if survey {
		e.states, e.centres = 2*e.states, 2*e.centres
	}
	return e
}

// costScale returns about how much the cost of a run varies with the states and actions, or 1 if it does not.
func (r *recursion) costScale(ctx context.Context, clouds []cloud, e effort) (float64, error) {
	scale, last := 0.0, len(clouds)-1
	for _, step := range [][2]int{{last / 2, last}, {last, 1}} {
		t, weight := step[0], float64(step[1])
		d, err := r.newDraft(ctx, clouds[t], e, rng.New(r.seed, "cost scale"))
		if err != nil {
			return 0, err
		}
		outcomes, err := r.tryAll(ctx, d, nil, e.draws, 0, t)
		if err != nil {
			return 0, err
		}
		scale += weight * stat.PopStdDev(mat.Col(nil, 0, outcomes), nil)
	}
	return cmp.Or(scale, 1), nil
}

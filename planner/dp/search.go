package dp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
)

// search alternates between a recursion and an exploration of the best law so far.
func search(ctx context.Context, r *recursion, j *judge, rounds int) ([]*rating, error) {
	start := fromRows([][]float64{r.problem.StartState()})
	e := r.effort(true)
	clouds, err := r.survey(ctx, start, e.states)
	if err != nil {
		return nil, err
	}
	scale, err := r.costScale(ctx, clouds, e)
	if err != nil {
		return nil, err
	}
	prices := slices.Repeat([]float64{firstPrice * scale}, len(r.problem.Constraints))
	var ratings []*rating
	for round := 0; ; round++ {
		progress.Report(ctx, "dynamic programming", round, rounds)
		l, err := r.run(ctx, clouds, prices, e, round)
		if err != nil {
			return nil, err
		}
		latest, err := j.rate(ctx, l)
		if err != nil {
			return nil, err
		}
		if ratings = append(ratings, latest); len(ratings) == rounds {
			return ratings, nil
		}
		best := func() *rating {
			return slices.MinFunc(ratings, func(a, b *rating) int {
				return cmp.Compare(a.lagrangian(prices)+scale*a.strayed, b.lagrangian(prices)+scale*b.strayed)
			})
		}
		if round%4 == 3 {
			if err := j.confirm(ctx, best()); err != nil {
				return nil, err
			}
		}
		for c, bound := range latest.bound {
			prices[c] = min(prices[c]*min(max(bound/r.problem.Constraints[c].Delta, 0.6), 2), 1e4*scale)
		}
		size := firstDisturbance * math.Pow(lastDisturbance/firstDisturbance, float64(round)/float64(max(rounds-2, 1)))
		e = r.effort(false)
		if clouds, err = r.explore(ctx, best().law, start, size, e.states, round); err != nil {
			return nil, err
		}
	}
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
		ru, z, _, err := r.prepare(ctx, clouds[t], e, rng.New(r.seed, "cost scale"))
		if err != nil {
			return 0, err
		}
		outcomes, err := r.tryAll(ctx, &ru.menu, clouds[t].states, z, nil, e.draws, 0, t)
		if err != nil {
			return 0, err
		}
		scale += weight * stat.PopStdDev(mat.Col(nil, 0, outcomes), nil)
	}
	return cmp.Or(scale, 1), nil
}

package rating

import (
	"cmp"
	"context"
	"slices"

	"example.com/planner/internal/engine/simd"
)

// Singly bounds every ongoing law for use by itself, where a policy may not be a mixture. A search has no reason to
// make one last beyond the task's end. So the best goes to a second judge, whose task is one far later horizon, and if
// another is then the best, so does that.
func (j *Judge) Singly(ctx context.Context, candidates []Candidate, late *Judge) (Verdict, error) {
	ratings, err := j.rateAll(ctx, candidates, mostSearched)
	followed := map[*Rating]bool{}
	for err == nil && len(Finalists(ratings)) > 0 {
		best := Sole(Finalists(ratings), Deltas(j.Task.Problem))
		if followed[best] {
			break
		}
		followed[best] = true
		err = late.follow(ctx, best)
	}
	return Verdict{ratings, mostSearched}, err
}

// follow rates an ongoing law on the judge's task, and gives its last horizon the worse of the two ratings.
func (j *Judge) follow(ctx context.Context, r *Rating) error {
	longer := Candidate{Law: r.Law, Table: slices.Repeat(r.Table[:r.Law.Row], j.Task.Problem.Horizon)}
	ratings, err := j.rateAll(ctx, []Candidate{longer}, mostSearched)
	if err != nil {
		return err
	}
	late := ratings[0]
	if late.Outside > r.Outside {
		r.Outside, r.Rule = late.Outside, late.Rule
	}
	r.SetAside = late.SetAside
	raise := func(figures, to []float64) {
		last := figures[len(figures)-len(to):]
		simd.Max(last, last, to)
	}
	raise(r.Risk, late.Risk)
	raise(r.Bound, late.Bound)
	raise(r.Plain, late.Plain)
	raise(r.ModelError, late.ModelError)
	return nil
}

// Sole returns the one finalist that is cheapest among those within the limits, or else nearest to them.
func Sole(finalists []*Rating, limits []float64) *Rating {
	excess := func(r *Rating) float64 {
		worst := 1.0
		for k, limit := range limits {
			worst = max(worst, r.Bound[k]/limit)
		}
		return worst
	}
	return slices.MinFunc(finalists, func(a, b *Rating) int {
		return cmp.Or(cmp.Compare(excess(a), excess(b)), cmp.Compare(a.Cost, b.Cost))
	})
}

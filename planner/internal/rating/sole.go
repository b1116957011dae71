package rating

import (
	"cmp"
	"context"
	"slices"
)

// Singly bounds every candidate for use by itself, where a policy may not be a mixture.
func (j *Judge) Singly(ctx context.Context, candidates []Candidate) (Verdict, error) {
	r := j.newRace(candidates)
	r.multiplicity = mostSearched
	if err := j.replay(ctx, r.all, 0, j.scenarios()); err != nil {
		return Verdict{}, err
	}
	return Verdict{r.all, r.multiplicity}, r.finish(ctx, standing(r.all), Deltas(j.Task.Problem))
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

package rating

import (
	"cmp"
	"context"
	"slices"
)

// Singly bounds every candidate for use by itself, where a policy may not be a mixture.
func (j *Judge) Singly(ctx context.Context, candidates []Candidate) (Verdict, error) {
	ratings, err := j.rateAll(ctx, candidates, mostSearched)
	return Verdict{ratings, mostSearched}, err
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

package refine

import (
	"context"
	"slices"

	"example.com/planner/internal/simd"
)

// cautiousLuck amplifies the luck for cautiousRounds, which end at a plan with a wide margin.
const cautiousLuck, cautiousRounds = 1.5, 2

// Ladder returns a few plans from daring to cautious. The search's own risks are too hopeful by
// an unknown amount, so other evidence must choose the rung; and the fewer rungs, the less that choice costs.
func (s *Search) Ladder(ctx context.Context) ([][]float64, error) {
	daring, harsh := slices.MinFunc(s.columns, s.compare).plan, amplified(s.pool, cautiousLuck)
	for range cautiousRounds {
		if err := s.best.round(ctx, harsh); err != nil {
			return nil, err
		}
	}
	plans := [][]float64{daring, s.best.latest.plan}
	for _, share := range []float64{-0.3, 0.3, 0.6} {
		between := make([]float64, len(daring))
		simd.Scale(between, daring, 1-share)
		simd.Axpy(between, share, s.best.latest.plan)
		plans = append(plans, s.limits.confine(between))
	}
	for _, factor := range []float64{1, 0.5} {
		entries, _, err := s.mix(ctx, s.columns, factor)
		if err != nil {
			return nil, err
		}
		plans = append(plans, plansOf(entries)...)
	}
	return distinct(plans), nil
}

func distinct(plans [][]float64) [][]float64 {
	slices.SortFunc(plans, slices.Compare)
	return slices.CompactFunc(plans, slices.Equal)
}

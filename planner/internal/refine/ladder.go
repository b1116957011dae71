package refine

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/simd"
)

// cautiousLuck amplifies the luck for cautiousRounds, which end at a plan with a wide margin.
const cautiousLuck, cautiousRounds = 1.5, 2

// Ladder returns a few plans within reach of the data, from daring to cautious. The search's own risks are too hopeful
// by an unknown amount, so other evidence must choose the rung; and the fewer rungs, the less that choice costs.
func (s *Search) Ladder(ctx context.Context) ([][]float64, error) {
	rungs, err := s.ladder(ctx)
	return plansOf(rungs), err
}

func (s *Search) ladder(ctx context.Context) ([]*column, error) {
	daring, harsh := slices.MinFunc(s.columns, s.compare), amplified(s.pool, cautiousLuck)
	for range cautiousRounds {
		if err := s.best.round(ctx, harsh); err != nil {
			return nil, err
		}
	}
	var plans [][]float64
	for _, share := range []float64{-0.3, 0.3, 0.6} {
		between := make([]float64, len(daring.plan))
		simd.Scale(between, daring.plan, 1-share)
		simd.Axpy(between, share, s.best.latest.plan)
		plans = append(plans, s.controls.confine(between))
	}
	rungs, err := s.rate(ctx, plans...)
	if err != nil {
		return nil, err
	}
	rungs = append(rungs, daring, s.best.latest)
	for _, factor := range []float64{1, 0.5} {
		entries, _, err := s.mix(ctx, s.columns, factor)
		if err != nil {
			return nil, err
		}
		rungs = append(rungs, entries...)
	}
	rungs = slices.DeleteFunc(rungs, func(c *column) bool { return !c.defined() || c.strain > 0 })
	slices.SortFunc(rungs, func(a, b *column) int { return slices.Compare(a.plan, b.plan) })
	return slices.CompactFunc(rungs, func(a, b *column) bool { return slices.Equal(a.plan, b.plan) }), nil
}

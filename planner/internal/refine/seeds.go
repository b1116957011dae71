package refine

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// Of mostSeeds logged plans, and as many offered ones, ratedSeeds are rated in full.
const mostSeeds, ratedSeeds = 1024, 16

// sow makes the first columns: the best of the seeds, and of their smoothed versions, by a few replays.
func (s *Search) sow(ctx context.Context, seeds [][]float64) error {
	var plans [][]float64
	for i, seed := range seeds {
		plans = append(plans, s.controls.confine(slices.Clone(seed)), s.controls.confine(s.directions.smoothed(seed, 2<<(i%4))))
	}
	rough, err := s.screen(ctx, plans, hardRecords)
	if err != nil || len(rough) == 0 {
		return err
	}
	low, high := rough[len(rough)/10].cost, rough[len(rough)*9/10].cost
	s.spread = cmp.Or(max(high-low, 1e-9*math.Abs(high)), 1)
	if rough, err = s.shortlist(ctx, rough, 8*ratedSeeds); err != nil {
		return err
	}
	if rough, err = s.screen(ctx, plansOf(rough), s.pool.Runs/2); err != nil || len(rough) == 0 {
		return err
	}
	if rough, err = s.shortlist(ctx, rough, 2*ratedSeeds); err != nil {
		return err
	}
	rated, err := s.rate(ctx, plansOf(slices.Concat(rough[:min(len(rough), ratedSeeds/2)], s.varied(rough, ratedSeeds/2)[1:]))...)
	if err != nil {
		return err
	}
	return s.admit(ctx, rated)
}

// screen rates plans by some replays, and sorts them by cost.
func (s *Search) screen(ctx context.Context, plans [][]float64, replays int) (rough []*column, err error) {
	tallies, err := s.Scan.Tally(ctx, s.cases(plans), s.pool, 0, replays)
	for i, tally := range tallies {
		if c := roughColumn(plans[i], tally); c.defined() {
			rough = append(rough, c)
		}
	}
	slices.SortStableFunc(rough, func(a, b *column) int { return cmp.Compare(a.cost, b.cost) })
	return rough, err
}

// shortlist returns the entries of the best mixture of rough columns, and the best n at its prices.
func (s *Search) shortlist(ctx context.Context, rough []*column, n int) (entries []*column, err error) {
	if entries, s.prices, err = s.mix(ctx, rough, 0.5); err != nil {
		return nil, err
	}
	slices.SortStableFunc(rough, s.compare)
	return append(entries, rough[:min(n, len(rough))]...), nil
}

// varied returns the first column, and then in turn the one that is farthest from those taken.
func (s *Search) varied(columns []*column, n int) []*column {
	taken, gaps := []*column{columns[0]}, slices.Repeat([]float64{math.Inf(1)}, len(columns))
	for len(taken) < min(n, len(columns)) {
		for i, c := range columns {
			gaps[i] = min(gaps[i], s.directions.distance(c.plan, taken[len(taken)-1].plan))
		}
		taken = append(taken, columns[slices.Index(gaps, slices.Max(gaps))])
	}
	return taken
}

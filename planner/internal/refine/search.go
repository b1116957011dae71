// Package refine makes new plans by column generation. A linear program over the plans found
// so far prices risk, and a sampler searches a fitted embedding for plans that are cheaper
// at those prices, near the data. It rates plans only to find them: its ratings are biased
// by the search, so whatever is promised of a plan must rest on other evidence.
package refine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

const (
	// The pool has enough records for about failuresAtDelta to fail, within limits.
	failuresAtDelta, smallestPool, largestPool = 48, 256, 8192
	// Of mostSeeds logged plans, and as many offered ones, the best ratedSeeds are rated in full.
	mostSeeds, ratedSeeds = 512, 12
	// expectedRivals is a guess of how many plans will share the confidence.
	expectedRivals = 6
	// Each of several climbs gets trialRounds, and the best of them finalRounds more.
	climbs, trialRounds, finalRounds = 3, 3, 11
)

// Setup is what a search may see, and what it aims at.
type Setup struct {
	Scan    *replay.Scan
	Runs    sample.Runs
	Records *replay.Records
	Domain  *support.Domain
	// Offered are plans to start from, besides the logged ones.
	Offered [][]float64
	// Blind keeps the records themselves from the search, which sees only blends of them.
	Blind bool

	// Evidence is the number of runs that will bound the plans, at the given Confidence.
	// A share Lost of them fails whatever the plan.
	Evidence         int
	Confidence, Lost float64
	Seed             uint64
}

// Search is a finished column generation.
type Search struct {
	Setup
	start      []float64
	limits     *limits
	directions *directions
	// pool is the luck of the search, and calm a single record without any.
	pool, calm *replay.Bank
	// spread is the unit of cost, and prices are in that unit.
	spread  float64
	prices  []float64
	columns []*column
	best    *climb
}

// Run searches. It returns nil if there is nowhere to search: no plan within the bounds and the data has a cost.
func Run(ctx context.Context, setup Setup) (*Search, error) {
	p := setup.Scan.Problem
	s := &Search{Setup: setup, start: p.StartState(), limits: newLimits(setup.Runs.Set, setup.Domain, p)}
	complete := s.Runs.Complete(p.Horizon)
	var logged [][]float64
	for _, run := range complete[:min(len(complete), mostSeeds)] {
		logged = append(logged, replay.PlanOf(s.Runs.Set, run, p.Horizon))
	}
	seeds := slices.Concat(logged, s.Offered[:min(len(s.Offered), mostSeeds)])
	if len(seeds) == 0 || s.limits.empty() {
		return nil, nil
	}
	var err error
	if s.directions, err = newDirections(ctx, seeds, s.Domain.Controls); err != nil {
		return nil, err
	}
	s.fillPool(complete)
	if err := s.sow(ctx, seeds); err != nil || len(s.columns) == 0 {
		return nil, err
	}
	return s, s.generate(ctx)
}

func (s *Search) fillPool(usable []int) {
	size := smallestPool
	for _, c := range s.Scan.Problem.Constraints {
		size = max(size, int(min(failuresAtDelta/c.Delta, largestPool)))
	}
	if s.Records.Completed {
		usable = count(s.Records.Runs)
	}
	s.pool = poolOf(s.Records, usable, size, !s.Blind, s.Seed)
	s.calm = amplified(pick(s.Records, []int{0}), 0)
}

// sow makes the first columns: the best of the seeds, and of their smoothed versions, by a few replays.
func (s *Search) sow(ctx context.Context, seeds [][]float64) error {
	var plans [][]float64
	for i, seed := range seeds {
		plans = append(plans, s.limits.confine(slices.Clone(seed)), s.limits.confine(s.directions.smoothed(seed, 2<<(i%4))))
	}
	const replays = 64
	tallies, err := s.Scan.Tally(ctx, s.cases(plans), s.pool, 0, replays)
	if err != nil {
		return err
	}
	var rough []*column
	for i, tally := range tallies {
		if c := roughColumn(plans[i], tally); c.defined() {
			rough = append(rough, c)
		}
	}
	if len(rough) == 0 {
		return nil
	}
	slices.SortStableFunc(rough, func(a, b *column) int { return cmp.Compare(a.cost, b.cost) })
	low, high := rough[len(rough)/10].cost, rough[len(rough)*9/10].cost
	s.spread = cmp.Or(max(high-low, 1e-9*math.Abs(high)), 1)
	entries, prices, err := s.mix(ctx, rough, 0.5)
	if err != nil {
		return err
	}
	s.prices = prices
	slices.SortStableFunc(rough, s.compare)
	entries = append(entries, s.varied(rough[:max(len(rough)/16, min(len(rough), ratedSeeds))], ratedSeeds)...)
	rated, err := s.rate(ctx, s.pool, plansOf(entries)...)
	if err != nil {
		return err
	}
	return s.admit(ctx, rated)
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

// generate tries a few different starts, and goes on with the one that does best.
func (s *Search) generate(ctx context.Context) error {
	slices.SortStableFunc(s.columns, s.compare)
	var tried []*climb
	for i, from := range s.varied(s.columns[:(len(s.columns)+1)/2], climbs) {
		c, err := s.newClimb(ctx, from, i)
		if err != nil {
			return err
		}
		tried = append(tried, c)
	}
	trials := trialRounds * len(tried)
	for round := range trials + finalRounds {
		if round < trials {
			s.best = tried[round%len(tried)]
		} else if round == trials {
			s.best = slices.MinFunc(tried, func(a, b *climb) int { return s.compare(a.latest, b.latest) })
		}
		if err := s.best.round(ctx, s.pool); err != nil {
			return err
		}
		progress.Report(ctx, "searching for plans", round+1, trials+finalRounds)
	}
	return nil
}

func plansOf(columns []*column) [][]float64 {
	plans := make([][]float64, len(columns))
	for i, c := range columns {
		plans[i] = c.plan
	}
	return plans
}

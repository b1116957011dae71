// Package refine makes new plans by column generation. A linear program over the plans found
// so far prices risk, and a sampler searches a fitted embedding for plans that are cheaper
// at those prices, near the data. It rates plans only to find them: its ratings are biased
// by the search, so whatever is promised of a plan must rest on other evidence.
package refine

import (
	"context"
	"slices"

	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

const (
	// The pool has enough records for about failuresAtDelta to fail, within limits.
	failuresAtDelta, smallestPool, largestPool = 48, 256, 8192
	// expectedRivals is a guess of how many plans will share the confidence.
	expectedRivals = 6
	// Each of several climbs gets trialRounds. The best goes on for legs of legRounds: the
	// fewer values a path has, the more legs, up to mostLegs.
	climbs, trialRounds, legRounds = 3, 3, 10
	legWork, mostLegs              = 192, 3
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
	// Reach is how far from the data a path may go, where 1 is as far as those of logged plans do.
	Reach float64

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
	controls   controls
	cloud      *cloud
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
	s := &Search{Setup: setup, start: p.StartState(), cloud: newCloud(setup.Runs.Set, setup.Domain)}
	for k, name := range p.Controls {
		s.controls = append(s.controls, newAllowed(s.cloud.points[len(p.States)+k], &s.Domain.Controls[k], p.Bound(name)))
	}
	complete := s.Runs.Complete(p.Horizon)
	if len(complete) == 0 || !s.controls.offerChoice() {
		return nil, nil
	}
	var seeds [][]float64
	for _, run := range complete[:min(len(complete), mostSeeds)] {
		seeds = append(seeds, replay.PlanOf(s.Runs.Set, run, p.Horizon))
	}
	var err error
	if s.directions, err = newDirections(ctx, seeds, s.Domain.Controls); err != nil {
		return nil, err
	}
	s.fillPool(complete)
	if err := s.calibrate(ctx, complete[:min(len(complete), usualPlans)]); err != nil {
		return nil, err
	}
	if err := s.sow(ctx, append(seeds, s.Offered[:min(len(s.Offered), mostSeeds)]...)); err != nil || len(s.columns) == 0 {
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

// calibrate shows the cloud the plans of some runs, each from its own start.
func (s *Search) calibrate(ctx context.Context, runs []int) error {
	cases := make([]replay.Case, len(runs))
	for i, run := range runs {
		cases[i] = replay.Case{Start: support.Row(s.Runs.States(0), run), Plan: replay.PlanOf(s.Runs.Set, run, s.Scan.Problem.Horizon)}
	}
	paths, err := s.calmPaths(ctx, cases)
	if err != nil {
		return err
	}
	return s.cloud.calibrate(ctx, cases, paths)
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
	p, done := s.Scan.Problem, 0
	legs := min(max(legWork/(p.Horizon*len(p.States)), 1), mostLegs)
	rounds := func(c *climb, n int) error {
		for range n {
			if err := c.round(ctx, s.pool); err != nil {
				return err
			}
			done++
			progress.Report(ctx, "searching for plans", done, trialRounds*len(tried)+legs*legRounds)
		}
		return nil
	}
	for _, c := range tried {
		if err := rounds(c, trialRounds); err != nil {
			return err
		}
	}
	s.best = slices.MinFunc(tried, func(a, b *climb) int { return s.compare(a.latest, b.latest) })
	err := rounds(s.best, legRounds)
	for leg := 1; leg < legs && err == nil; leg++ { // the directions that suited the start may not suit what it has become
		if s.best, err = s.newClimb(ctx, slices.MinFunc(s.columns, s.compare), climbs+leg); err == nil {
			err = rounds(s.best, legRounds)
		}
	}
	return err
}

func plansOf(columns []*column) [][]float64 {
	plans := make([][]float64, len(columns))
	for i, c := range columns {
		plans[i] = c.plan
	}
	return plans
}

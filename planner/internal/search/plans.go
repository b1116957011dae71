package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
)

// Refine proposes open-loop plans, from daring to cautious.
func Refine(ctx context.Context, s *Setup) ([]rating.Candidate, error) {
	seeds, scale, err := s.Seeds(ctx)
	if err != nil {
		return nil, err
	}
	var forms []*form
	shared := new(programs)
	for _, seed := range seeds {
		f := s.newPlanForm(seed)
		f.programs = shared
		forms = append(forms, f)
	}
	found, scale, err := s.followSlopes(ctx, forms, scale)
	if err != nil {
		return nil, err
	}
	switches := slices.ContainsFunc(s.Allowed, func(a support.Allowed) bool { return a.Levels != nil })
	if switches || !s.differentiable() {
		more, err := resample(ctx, bestOf(found, scale), scale, mostLegs)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return candidatesOf(ctx, found)
}

// followSlopes is descend where there are slopes. Otherwise it only measures the forms' own starts.
func (s *Setup) followSlopes(ctx context.Context, forms []*form, scale float64) ([]attempt, float64, error) {
	if s.differentiable() {
		return descend(ctx, forms, scale)
	}
	var found []attempt
	least := math.Inf(1)
	for _, f := range forms {
		a, err := f.measure(ctx, f.weights)
		if err != nil {
			return nil, 0, err
		}
		found, least = append(found, a), min(least, scaleOf(a.cost, scale))
	}
	return found, least, nil
}

// differentiable reports whether a risk has a slope to follow. It has none through a region
// that is a Go function, or through a model that is not written step by step.
func (s *Setup) differentiable() bool {
	isFunc := func(r problem.Region) bool { return r.Func != nil }
	for _, c := range s.Task.Problem.Constraints {
		if slices.ContainsFunc(slices.Concat(c.Avoid, c.Stay, c.Reach), isFunc) {
			return false
		}
	}
	return !s.Task.Model.Traits().WholePaths
}

// Seeds returns a few plans to start from, the most promising first, and about how much the cost varies among plans.
// They are the best of the given plans at a high price of risk and at a low one, and the mean of them all.
func (s *Setup) Seeds(ctx context.Context) (seeds [][]float64, scale float64, err error) {
	const mostPlans, replays = 512, 64
	plans := slices.Clone(s.Plans[:min(len(s.Plans), mostPlans)])
	mean := make([]float64, s.horizon()*len(s.Allowed))
	for _, plan := range plans {
		simd.Axpy(mean, 1/float64(len(plans)), plan)
	}
	if len(plans) == 0 {
		mean = s.steady()
	}
	plans, err = s.Confined(ctx, append(plans, mean)...)
	if err != nil {
		return nil, 0, err
	}
	tallies, err := s.Task.NewScan(nil).Tally(ctx, casesOf(plans), s.Pool, 0, replays)
	if err != nil {
		return nil, 0, err
	}
	costs := make([]float64, len(plans))
	for i, tally := range tallies {
		costs[i] = tally.Cost / replays
	}
	_, scale = robustSpread(costs)
	if s.Warm != nil {
		return [][]float64{s.Warm}, scale, nil
	}
	var chosen []int
	for _, price := range []float64{100, 5} {
		best, least := len(plans)-1, math.Inf(1)
		for i, tally := range tallies {
			if value := costs[i] + price*cmp.Or(scale, 1)*(simd.Sum(tally.Fails)+tally.Outside)/replays; value < least {
				best, least = i, value
			}
		}
		chosen = append(chosen, best)
	}
	for _, i := range slices.Compact(append(chosen, len(plans)-1)) {
		seeds = append(seeds, plans[i])
	}
	return seeds, scale, nil
}

// Vary returns so many variations of some plans, each moved by a random smooth wave of about size units of the
// controls.
func (s *Setup) Vary(ctx context.Context, plans [][]float64, count int, size float64) ([][]float64, error) {
	const mostWaves = 16
	random, steps, controls := rng.New(s.Seed, "variations"), s.horizon(), len(s.Allowed)
	varied := make([][]float64, count)
	for i := range varied {
		varied[i] = slices.Clone(plans[i%len(plans)])
		own := size * random.Float64()
		for k := range controls {
			for wave := range min(steps, mostWaves) {
				height := own * s.Unit(k) * random.NormFloat64() / math.Sqrt(float64(min(steps, mostWaves)))
				for t := range steps {
					varied[i][t*controls+k] += height * math.Cos(math.Pi*float64(wave)*(float64(t)+0.5)/float64(steps))
				}
			}
		}
	}
	return s.Confined(ctx, varied...)
}

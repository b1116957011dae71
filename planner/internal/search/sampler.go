package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/sampling"
)

// sampler is Tsallis variational inference, which needs no slope.
var sampler = sampling.Method{
	Weighting: sampling.Tsallis{Fraction: 0.3, R: 1.8}, Samples: 64, Iterations: 40,
	Covariance: sampling.Natural, StepSize: 0.5, VarianceFloor: 0.003,
}

// sample proposes a plan for each of a few targets, with a built-in sampler over a plan form's weights.
func (s *Setup) sample(ctx context.Context, f *form, scale float64) (candidates []rating.Candidate, err error) {
	const knots, replays, firstSpread, wall = 8, 256, 0.1, 2.0
	f.knots = min(f.knots, knots)
	f.weights = make([]float64, len(s.Allowed)*f.knots)
	scan := s.Task.NewScan(nil)
	for rung, multiple := range []float64{1, 0.3} {
		objective := func(ctx context.Context, values []float64, b sampling.Batch[float64]) error {
			plans, weights := make([][]float64, b.Len), make([]float64, len(f.weights))
			for i := range plans {
				b.Plan(weights, i)
				plans[i], _ = f.bent(weights)
			}
			plans, err := s.Confined(ctx, plans...)
			if err != nil {
				return err
			}
			tallies, err := scan.Tally(ctx, casesOf(plans), s.Pool, 0, replays)
			for i, tally := range tallies {
				values[i] = tally.Cost/replays/cmp.Or(scale, 1) + wall*tally.Outside/replays
				for k, target := range s.Targets {
					values[i] += wall * math.Log(max(tally.Risk(k)/(multiple*target), 1))
				}
			}
			return err
		}
		space := sampling.Space{Steps: 1, Std: slices.Repeat([]float64{firstSpread}, len(f.weights)), Start: f.weights}
		found, err := sampling.Optimize(ctx, space, objective, sampler, sampling.Options{Seed: rng.Key(s.Seed, "sampler", rung), Serial: true})
		if err != nil {
			return nil, err
		}
		f.weights = found.Plan
		c, err := f.candidate(ctx, f.weights)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, c)
	}
	return candidates, nil
}

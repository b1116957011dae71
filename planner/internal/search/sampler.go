package search

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/linalg"
	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
)

// sampler is Tsallis variational inference. It needs no slope, and so also sees what a slope
// cannot: that a run takes one swing fewer, ends a step sooner, or throws a switch.
var sampler = sampling.Method{
	Weighting: sampling.Tsallis{Fraction: 0.4, R: 1.8}, Samples: 64, Iterations: 10, Unchecked: true,
}

// These numbers shape the sampler's legs. They affect how good a candidate it finds, never whether a bound holds.
const (
	// The samples' spread, in root mean square units of the controls, shrinks after each leg that gains little.
	firstSpread, leastSpread, shrink = 0.4, 0.02, 0.6
	// A leg gains little if that is under littleGain of the cost's scale.
	littleGain = 0.005
	// firstPrice is that of risk, in units of the cost's scale.
	firstPrice = 5
	// Each sample gets lawReplays, or planReplays.
	lawReplays, planReplays = 64, 256
	mostLegs                = 30
)

// resample improves an attempt by legs of the sampler, until so many in a row have gained little.
// It returns each leg's result.
func resample(ctx context.Context, best attempt, scale float64, patience int) (found []attempt, err error) {
	prices := slices.Repeat([]float64{firstPrice * scale}, len(best.risks))
	lagrangian := func(a attempt) float64 { return a.cost + simd.Dot(prices, a.risks) }
	legs, spread, idle := int(effortFor(best.form)*mostLegs), firstSpread, 0
	for leg := 0; leg < legs && idle < patience && spread > leastSpread; leg++ {
		progress.Report(ctx, "sampling", leg, legs)
		next, err := best.leg(ctx, lagrangian, spread, leg)
		if err != nil {
			return nil, err
		}
		found = append(found, next)
		gain := lagrangian(best) - lagrangian(next)
		if gain > 0 {
			best = next
		}
		if gain > littleGain*scale {
			idle = 0
		} else {
			idle, spread = idle+1, spread*shrink
		}
		for k, risk := range best.risks {
			const leastFactor, mostFactor = 0.8, 1.6
			prices[k] *= min(max(risk/best.target(k), leastFactor), mostFactor)
		}
	}
	return found, nil
}

// leg runs the sampler once from an attempt, in coordinates that all move the controls alike.
func (a attempt) leg(ctx context.Context, value func(attempt) float64, spread float64, number int) (attempt, error) {
	moved, err := a.coordinates(ctx, number)
	if err != nil {
		return attempt{}, err
	}
	replays, batches := planReplays, number*sampler.Iterations
	if a.gates != nil {
		replays = lawReplays
	}
	objective := func(ctx context.Context, values []float64, b sampling.Batch[float64]) error {
		members, z := make([][]float64, b.Len), make([]float64, len(a.weights))
		for i := range members {
			b.Plan(z, i)
			members[i] = moved(z)
		}
		batches++
		attempts, err := a.try(ctx, batches, replays, members...)
		for i, tried := range attempts {
			values[i] = value(tried)
		}
		return err
	}
	deviation := spread / math.Sqrt(float64(a.width()))
	space := sampling.Space{Steps: 1, Std: slices.Repeat([]float64{deviation}, len(a.weights))}
	options := sampling.Options{Seed: rng.Key(a.Seed, "sampler", number), Serial: true}
	result, err := sampling.Optimize(ctx, space, objective, sampler, options)
	if errors.Is(err, sampling.ErrNoFiniteCost) {
		return a, nil
	} else if err != nil {
		return attempt{}, err
	}
	return a.measure(ctx, moved(result.Plan))
}

// coordinates returns the map z ↦ weights + L⁻ᵀ·z, where L·Lᵀ is the form's metric.
func (a attempt) coordinates(ctx context.Context, number int) (func(z []float64) []float64, error) {
	metric, err := a.metric(ctx, a.weights, number)
	if err != nil {
		return nil, err
	}
	factor, err := linalg.Factor(ctx, metric, 0)
	if err != nil {
		return nil, err
	}
	return func(z []float64) []float64 {
		weights := slices.Clone(z)
		for own := range slices.Chunk(weights, a.width()) {
			factor.SolveLT(mat.NewDense(len(own), 1, own))
		}
		simd.Add(weights, weights, a.weights)
		return weights
	}, nil
}

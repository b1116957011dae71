package refine

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
)

const (
	// waveExamples random changes are each a series of mostWaves cosines, of waveSize deviations of the control.
	waveExamples, mostWaves, waveSize = 96, 16, 0.8
	// No wave moves the path by more than pathEffect of its scatter, and no
	// direction moves it by more than tetherEffect of what its tether allows.
	pathEffect, tetherEffect = 0.5, 0.7
)

// A gauge turns a plan and its calm path into a vector, in which lengths are to be limited.
type gauge func(path, plan []float64) []float64

// directionsAt fits the directions to one plan. It adds smooth changes to the logged ones, for shapes that
// the log never tried, and shortens those that would throw the path off its goal, or out of the data.
func (s *Search) directionsAt(ctx context.Context, from *column) (*directions, error) {
	waves := make([][]float64, waveExamples)
	for i := range waves {
		waves[i] = make([]float64, len(from.plan))
		drawWave(waves[i], s.Domain.Controls, waveSize/math.Sqrt(waveExamples), rng.Key(s.Seed, "wave", i))
	}
	byScatter, err := s.scatterGauge(ctx, from.plan)
	if err != nil {
		return nil, err
	}
	if waves, err = s.shorten(ctx, waves, from.plan, byScatter, pathEffect); err != nil {
		return nil, err
	}
	byTether := func(path, plan []float64) []float64 {
		offsets := from.tether.whitened(path, plan)
		for at := range offsets {
			offsets[at] /= s.cloud.limits[at/len(s.cloud.ranges)]
		}
		return offsets
	}
	changes, err := s.shorten(ctx, slices.Concat(s.directions.axes, waves), from.plan, byTether, tetherEffect*s.Reach)
	if err != nil {
		return nil, err
	}
	return s.directions.along(ctx, changes)
}

// shorten recombines changes to a plan into a few that move the gauge much and many that do
// not, and scales them so that none moves it by more than the limit, in the mean square over the steps.
func (s *Search) shorten(ctx context.Context, changes [][]float64, plan []float64, g gauge, limit float64) ([][]float64, error) {
	const nudge = 0.05
	plans := make([][]float64, len(changes), len(changes)+1)
	for i, change := range changes {
		plans[i] = make([]float64, len(plan))
		simd.Scale(plans[i], change, nudge)
		simd.FMA(plans[i], plans[i], s.directions.unit, plan)
	}
	paths, err := s.calmPaths(ctx, s.cases(append(plans, plan)))
	if err != nil {
		return nil, err
	}
	effects, base := make([][]float64, len(changes)), g(paths[len(changes)].Mean, plan)
	for i := range effects {
		effects[i] = g(paths[i].Mean, plans[i])
		for at, v := range effects[i] {
			if effects[i][at] = (v - base[at]) / (nudge * limit * math.Sqrt(float64(s.Scan.Problem.Horizon))); !finite(effects[i][at]) {
				effects[i][at] = 0
			}
		}
	}
	changes, squares, err := rotate(ctx, changes, effects)
	for j, change := range changes {
		simd.Scale(change, change, 1/math.Sqrt(1+max(squares[j], 0)))
	}
	return changes, err
}

// scatterGauge measures the states that the constraints read, in units of their scatter under a plan.
func (s *Search) scatterGauge(ctx context.Context, plan []float64) (gauge, error) {
	constrained, periods := s.Scan.Problem.Clone(), s.Domain.Periods()
	constrained.Cost = problem.Cost{}
	read := score.StatesRead(constrained)
	scatter, err := s.Scan.Forecasts(ctx, s.cases([][]float64{plan}), s.pool, hardRecords, count(constrained.Horizon+1), periods)
	return func(path, _ []float64) []float64 {
		offsets := make([]float64, len(path))
		for at, v := range path {
			if k := at % len(periods); slices.Contains(read, k) {
				unit := math.Hypot(math.Sqrt(scatter[0].Variance[at]), 0.02*s.Domain.States[k].Deviation)
				offsets[at] = support.Offset(v, scatter[0].Mean[at], periods[k]) / unit
			}
		}
		return offsets
	}, err
}

// drawWave sets each control that varies to a random cosine series over the steps, of about the given size.
func drawWave(dst []float64, controls []support.Range, size float64, key uint64) {
	random, steps := rng.New(key, "heights"), len(dst)/len(controls)
	for k, control := range controls {
		for wave := 0; wave < min(steps, mostWaves) && control.Deviation > 0; wave++ {
			height := size * random.NormFloat64() / math.Sqrt(float64(wave+2))
			for t := range steps {
				dst[t*len(controls)+k] += height * math.Cos(math.Pi*float64(wave)*(float64(t)+0.5)/float64(steps))
			}
		}
	}
}

func finite(v float64) bool { return !math.IsNaN(v - v) }

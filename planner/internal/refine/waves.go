package refine

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/rng"
	"example.com/planner/internal/score"
	"example.com/planner/internal/simd"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
)

const (
	// waveExamples random changes are each a series of mostWaves cosines.
	waveExamples, mostWaves = 96, 16
	// waveSize is their size in deviations of the control, before it is cut so that none moves the path by more than waveEffect of its scatter.
	waveSize, waveEffect = 0.8, 0.5
)

// directionsAt adds smooth changes to the logged directions, for shapes of plan that the log never tried. Most such
// changes throw the path far off, so they are recombined into a few that do, which are shortened, and many that do not.
func (s *Search) directionsAt(ctx context.Context, plan []float64) (*directions, error) {
	waves, plans := make([][]float64, waveExamples), make([][]float64, waveExamples)
	const nudge = 0.1
	for i := range waves {
		waves[i], plans[i] = make([]float64, len(plan)), make([]float64, len(plan))
		drawWave(waves[i], s.Domain.Controls, waveSize/math.Sqrt(waveExamples), rng.Key(s.Seed, "wave", i))
		simd.Scale(plans[i], waves[i], nudge)
		simd.FMA(plans[i], plans[i], s.directions.unit, plan)
	}
	effects, err := s.effects(ctx, plan, plans, 1/nudge)
	if err != nil {
		return nil, err
	}
	waves, squares, err := rotate(ctx, waves, effects)
	if err != nil {
		return nil, err
	}
	for j, wave := range waves {
		simd.Scale(wave, wave, 1/math.Sqrt(1+max(squares[j], 0)/(waveEffect*waveEffect)))
	}
	return s.directions.along(ctx, slices.Concat(s.directions.axes, waves))
}

// effects returns how far each of some plans moves the states that the constraints read, from those
// under the given plan. A row's length is the root mean square over the steps, in units of the paths' scatter, times gain.
func (s *Search) effects(ctx context.Context, plan []float64, plans [][]float64, gain float64) ([][]float64, error) {
	p, periods := s.Scan.Problem, s.Domain.Periods()
	steps := count(p.Horizon + 1)[1:]
	scatter, err := s.Scan.Forecasts(ctx, s.cases([][]float64{plan}), s.pool, hardRecords, steps, periods)
	if err != nil {
		return nil, err
	}
	paths, err := s.Scan.Forecasts(ctx, s.cases(append(plans, plan)), s.calm, 1, steps, periods)
	if err != nil {
		return nil, err
	}
	constrained := p.Clone()
	constrained.Cost = problem.Cost{}
	effects, base, read := make([][]float64, len(plans)), paths[len(plans)].Mean, score.StatesRead(constrained)
	for i := range effects {
		effects[i] = make([]float64, len(base))
		for at := range base {
			k := at % len(periods)
			unit := math.Hypot(math.Sqrt(scatter[0].Variance[at]), 0.02*s.Domain.States[k].Deviation)
			if effect := support.Offset(paths[i].Mean[at], base[at], periods[k]) / unit; slices.Contains(read, k) && !math.IsNaN(effect-effect) {
				effects[i][at] = gain * effect / math.Sqrt(float64(p.Horizon))
			}
		}
	}
	return effects, nil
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

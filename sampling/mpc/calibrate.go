package mpc

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
)

// calibrate compiles the rollouts, and tries a batch of them to choose the precision and the penalty.
func (s *Setup) calibrate(ctx context.Context) error {
	if s.Model.Simulator != nil {
		s.Precision = cmp.Or(s.Precision, 64)
	}
	graph := s.emitRollouts(ctx)
	exact := compileRollouts[float64](graph)
	plans, err := s.trialBatch()
	if err != nil {
		return err
	}
	now, err := s.firstSituation(ctx, plans.Key)
	if err != nil {
		return err
	}
	costs, err := tryBatch(ctx, exact, plans, now)
	if err != nil {
		return err
	}
	sorted := finiteSorted(costs)
	if len(sorted) == 0 {
		return errors.New("no rollout from the start has a finite cost; " +
			"check the equations and the cost, or narrow the sampling deviations or the horizon")
	}
	spread := interquartile(sorted)
	if len(s.Problem.Constraints) > 0 {
		s.Penalty = cmp.Or(s.Penalty, s.Settings.Crash, penaltyPerSpread*costUnit(sorted))
	}
	s.newSearch = exact.newSearch
	if s.Precision == 64 {
		if s.plain() {
			s.newSearch = s.newPlainSearch
		}
		exact.chooseDevice(ctx)
		return nil
	}
	fast := compileRollouts[float32](graph)
	rounded, err := tryBatch(ctx, fast, plans, now)
	for i, cost := range costs {
		rounded[i] = math.Abs(rounded[i] - cost)
	}
	const tolerance = 1e-3 // of the median rounding error, in units of the costs' spread
	lost := finiteSorted(rounded)
	accurate := len(lost) == len(sorted) && quantile(0.5, lost) <= tolerance*spread
	if s.Precision == 32 || accurate && startFitsFloat32(now) {
		s.newSearch, s.Precision = fast.newSearch, 32
		fast.chooseDevice(ctx)
	} else {
		s.Precision = 64
		exact.chooseDevice(ctx)
	}
	return err
}

// penaltyPerSpread is the penalty that puts the constraints first, in the costUnit of the first samples.
const penaltyPerSpread = 200

func interquartile(sorted []float64) float64 { return quantile(0.75, sorted) - quantile(0.25, sorted) }

// costUnit returns how much some costs differ, or their size if they do not.
func costUnit(sorted []float64) float64 { return cmp.Or(interquartile(sorted), math.Abs(sorted[0]), 1) }

// startFitsFloat32 refuses states far from 0, such as map coordinates, whose steps float32 would round
// away. The cost of the trial batch need not show that, when only the constraints read them.
func startFitsFloat32(now *situation) bool {
	lo, hi := simd.MinMax(now.starts)
	return max(-lo, hi) < 1e3
}

// trialBatch draws some plans.
func (s *Setup) trialBatch() (sampling.Batch[float64], error) {
	const samples = 32
	seed := rng.Key(s.Seed, "calibrate")
	plans := sampling.Batch[float64]{Data: make([]float64, samples*s.space.Size()), Len: samples, Key: seed}
	family, err := sampling.NewFamily[float64](s.space, sampling.Method{Samples: samples}, seed)
	if err == nil {
		family.Draw(plans)
	}
	return plans, err
}

// firstSituation draws a start.
func (s *Setup) firstSituation(ctx context.Context, seed uint64) (*situation, error) {
	c, err := s.newController(ctx, seed)
	if err != nil {
		return nil, err
	}
	x, run := make([]float64, s.inSight()), dynamics.Runs{Seed: seed, Count: 1}
	if _, err := s.plant.Begin(ctx, columns(x[:s.variables()]), run); err != nil {
		return nil, err
	}
	future, err := s.futureOf(ctx, run, 1)
	if err != nil {
		return nil, err
	}
	copy(x[s.variables():], future)
	return &c.now, c.observe(ctx, x, 0)
}

// tryBatch returns the costs of some plans in the first rollout, without the penalty.
func tryBatch[T sampling.Float](
	ctx context.Context, p *rolloutProgram[T], plans sampling.Batch[float64], now *situation,
) ([]float64, error) {
	b := sampling.Batch[T]{Data: make([]T, len(plans.Data)), Len: plans.Len, Key: plans.Key}
	simd.Convert(b.Data, plans.Data)
	w, err := p.newRollouts(now).simulate(ctx, b)
	costs := make([]float64, b.Len)
	simd.Convert(costs, w.costs)
	return costs, err
}

func finiteSorted(values []float64) []float64 {
	return slices.DeleteFunc(slices.Sorted(slices.Values(values)), notFinite)
}

func quantile(p float64, sorted []float64) float64 {
	return stat.Quantile(p, stat.Empirical, sorted, nil)
}

func notFinite(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

package mpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/rng"
	"example.com/planner/internal/simd"
	"example.com/planner/sampling"
	"example.com/planner/system"
)

// chooseSpace sets the plans that are searched.
func (s *Setup) chooseSpace(ctx context.Context) error {
	if err := checkValues("control", s.Std, s.System.Controls, 0); err != nil {
		return fmt.Errorf("the sampling deviation: %w", err)
	}
	stride := 1
	if s.Knots < s.Horizon {
		stride = (s.Horizon + s.Knots - 3) / (s.Knots - 1)
		s.Knots = (s.Horizon+stride-2)/stride + 1
	}
	s.space = sampling.Space{Steps: s.Knots, Stride: stride}
	std := map[string]float64{}
	maps.Copy(std, s.Settings.Std)
	maps.Copy(std, s.Std)
	var logged []float64
	for k, name := range s.System.Controls {
		bound := s.Problem.Bound(name)
		if limit, ok := s.System.Bounds[name]; ok {
			bound[0], bound[1] = max(bound[0], limit[0]), min(bound[1], limit[1])
		}
		switch _, given := std[name]; {
		case given:
		case !math.IsInf(bound[1]-bound[0], 0):
			std[name] = (bound[1] - bound[0]) / 6
		default:
			if logged == nil {
				var err error
				if logged, err = s.loggedSpread(ctx); err != nil {
					return err
				}
			}
			std[name] = logged[k]
		}
		std[name] *= s.StdFactor
		s.space.Std, s.space.Start = append(s.space.Std, std[name]), append(s.space.Start, s.Settings.Guess[name])
		s.space.Lo, s.space.Hi = append(s.space.Lo, bound[0]), append(s.space.Hi, bound[1])
	}
	s.Std, s.StdFactor = std, 1
	return nil
}

// loggedSpread returns half the root mean square of each control under the logging controller, or 1 where that is 0.
func (s *Setup) loggedSpread(ctx context.Context) ([]float64, error) {
	runs, err := s.Model.Collect(ctx, system.CollectOptions{Runs: 32, Steps: s.Horizon, Feedback: true})
	if err != nil {
		return nil, fmt.Errorf("cannot find the size of the unbounded controls; give their sampling deviations: %w", err)
	}
	spread := make([]float64, len(s.System.Controls))
	for k := range spread {
		for t := range runs.Steps {
			spread[k] += simd.Dot(runs.Control(t, k), runs.Control(t, k))
		}
		if spread[k] = math.Sqrt(spread[k]/float64(runs.Steps*runs.Len())) / 2; !(spread[k] > 0) {
			spread[k] = 1
		}
	}
	return spread, nil
}

// calibrate compiles the rollouts, and tries a batch of them to choose the precision and the penalty.
func (s *Setup) calibrate(ctx context.Context) error {
	if s.Model.Simulator != nil {
		s.Precision = cmp.Or(s.Precision, 64)
	}
	exact := compileRollouts[float64](ctx, s)
	plans, now, err := s.trialBatch(ctx)
	if err != nil {
		return err
	}
	costs, err := tryBatch(ctx, exact, plans, now)
	if err != nil {
		return err
	}
	sorted := finiteSorted(costs)
	if len(sorted) == 0 {
		return errors.New("no rollout from the start has a finite cost; check the equations and the cost, or narrow the sampling deviations or the horizon")
	}
	spread := quantile(0.75, sorted) - quantile(0.25, sorted)
	if len(s.Problem.Constraints) > 0 {
		s.Penalty = cmp.Or(s.Penalty, s.Settings.Crash, penaltyPerSpread*cmp.Or(spread, math.Abs(sorted[0]), 1))
	}
	if s.newSearch = exact.newSearch; s.Precision == 64 {
		exact.chooseDevice(ctx)
		return nil
	}
	fast := compileRollouts[float32](ctx, s)
	rounded, err := tryBatch(ctx, fast, plans, now)
	for i, cost := range costs {
		rounded[i] = math.Abs(rounded[i] - cost)
	}
	if lost := finiteSorted(rounded); s.Precision == 32 || len(lost) == len(sorted) && quantile(0.5, lost) <= 1e-3*spread && startFitsFloat32(now) {
		s.newSearch, s.Precision = fast.newSearch, 32
		fast.chooseDevice(ctx)
	} else {
		s.Precision = 64
		exact.chooseDevice(ctx)
	}
	return err
}

// penaltyPerSpread is the default penalty, in interquartile ranges of the first samples' costs.
const penaltyPerSpread = 200

// startFitsFloat32 refuses states far from 0, such as map coordinates, whose steps float32 would round
// away. The cost of the trial batch need not show that, when only the constraints read them.
func startFitsFloat32(now *situation) bool {
	lo, hi := simd.MinMax(now.starts)
	return max(-lo, hi) < 1e3
}

// trialBatch draws some plans, and a start for them.
func (s *Setup) trialBatch(ctx context.Context) (sampling.Batch[float64], *situation, error) {
	const samples = 32
	seed := rng.Key(s.Seed, "calibrate")
	plans := sampling.Batch[float64]{Data: make([]float64, samples*s.space.Size()), Len: samples, Key: seed}
	family, err := sampling.NewFamily[float64](s.space, sampling.Method{Samples: samples}, seed)
	if err != nil {
		return plans, nil, err
	}
	family.Draw(plans)
	c, err := s.newController(ctx, seed)
	if err != nil {
		return plans, nil, err
	}
	x := make([]float64, len(s.System.States))
	if _, err := s.plant.Begin(ctx, columns(x), dynamics.Runs{Seed: seed, Count: 1}); err != nil {
		return plans, nil, err
	}
	return plans, &c.now, c.observe(ctx, x, 0)
}

// tryBatch returns the costs of some plans in the first rollout, without the penalty.
func tryBatch[T sampling.Float](ctx context.Context, p *rolloutProgram[T], plans sampling.Batch[float64], now *situation) ([]float64, error) {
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

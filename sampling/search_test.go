package sampling

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// combinations yields every risk × weighting × family.
func combinations(yield func(string, Method) bool) {
	for name, shape := range shapes {
		for _, risk := range []Risk{Mean{}, CVaR{Level: 0.5}} {
			for _, m := range []Method{
				{}, {Truncated: true, Polyak: true}, {Covariance: Natural, StepSize: 0.5}, {Covariance: Gradient, StepSize: 0.5},
				{Family: Mixture}, {Family: Mixture, Covariance: Natural, StepSize: 0.5}, {Family: Stein},
			} {
				m.Weighting, m.Risk, m.Rollouts, m.Iterations = shape, risk, 2, 40
				if !yield(fmt.Sprintf("%s %T %s %s %v", name, risk, m.Family, m.Covariance, m.Truncated), m) {
					return
				}
			}
		}
	}
}

// tracking costs the squared distance to (1, -0.5, 1, -0.5, ...), where the first control is in the given unit.
func tracking[T Float](unit, gain float64) Objective[T] {
	return func(_ context.Context, costs []float64, b Batch[T]) error {
		for i := range costs {
			costs[i] = 0
			for v := 0; v < len(b.Data)/b.Len; v += 2 {
				x, y := float64(b.Value(v)[i%b.Len])/unit-1, float64(b.Value(v + 1)[i%b.Len])+0.5
				costs[i] += gain * (x*x + y*y)
			}
		}
		return nil
	}
}

func optimize[T Float](t *testing.T, space Space, objective Objective[T], m Method) Result {
	t.Helper()
	result, err := Optimize(context.Background(), space, objective, m, Options{Seed: 3, Tile: 48})
	require.NoError(t, err)
	return result
}

func box(unit float64) Space {
	return Space{Steps: 2, Std: []float64{0.5 * unit, 0.5}, Lo: []float64{-3 * unit, -3}, Hi: []float64{3 * unit, 3}}
}

func TestEveryCombinationFindsTheOptimum(t *testing.T) {
	for name, m := range combinations {
		assert.InDeltaSlice(t, []float64{1, -0.5, 1, -0.5}, optimize(t, box(1), tracking[float32](1, 1), m).Plan, 0.35, name)
	}
}

func TestUnitsOfControlAndCostDoNotMatter(t *testing.T) {
	for name, m := range combinations {
		m.Iterations = 4
		want := optimize(t, box(1), tracking[float64](1, 1), m)
		for _, gain := range []float64{1e-12, 1e12} {
			got := optimize(t, box(1000), tracking[float64](1000, gain), m)
			got.Plan[0], got.Plan[2] = got.Plan[0]/1000, got.Plan[2]/1000
			assert.InDeltaSlice(t, want.Plan, got.Plan, 1e-6, name)
			assert.InEpsilon(t, want.Score*gain, got.Score, 1e-5, name)
		}
	}
}

func TestAControlWithoutDeviationStaysFixed(t *testing.T) {
	for name, m := range combinations {
		m.Iterations = 15
		space := Space{Steps: 1, Std: []float64{0.5, 0}, Start: []float64{0, 0.3}}
		plan := optimize(t, space, tracking[float32](1, 1), m).Plan
		assert.InDelta(t, 1, plan[0], 0.3, name)
		assert.InDelta(t, 0.3, plan[1], 1e-7, name)
	}
}

func TestAFlatCostLeavesTheMeanWhereItIs(t *testing.T) {
	space := Space{Steps: 2, Std: []float64{5}, Lo: []float64{0}, Hi: []float64{100}, Start: []float64{1}}
	assert.Equal(t, []float64{1, 1}, optimize(t, space, flat, Method{}).Plan)
}

func TestAnAverageThatHitsTheObstacleIsNotApplied(t *testing.T) {
	cost := PerPlan(func(u []float64) float64 { return u[0]*u[0] + 100*float64(count(math.Abs(u[0]) < 1)) })
	space, m := Space{Steps: 1, Std: []float64{2}}, Method{Weighting: Elite{Fraction: 0.2}, Iterations: 1, Samples: 1000}
	checked := optimize(t, space, cost, m)
	assert.Less(t, checked.Score, 2.0)
	assert.Equal(t, 1, checked.Health.Replaced)
	m.Unchecked = true
	assert.Greater(t, optimize(t, space, cost, m).Score, 100.0)
}

func TestDivergedSamplesGetNoWeight(t *testing.T) {
	cliff := PerPlan(func(u []float64) float64 { return math.Sqrt(u[0]-1) * math.Exp(200*math.Max(u[0]-3, 0)) })
	result := optimize(t, line, cliff, Method{Covariance: Natural})
	assert.InDelta(t, 1.05, result.Plan[0], 0.05)
	assert.Positive(t, result.Health.Diverged)

	undefined := PerPlan(func([]float64) float64 { return math.NaN() })
	_, err := Optimize(context.Background(), line, undefined, Method{}, Options{})
	assert.ErrorIs(t, err, ErrNoFiniteCost)
}

func TestCVaRPrefersTheSteadyPlan(t *testing.T) {
	// The cost (u-1)² + u·noise has its mean least at 1.
	// The worst fifth of the noise averages 1.5, so its CVaR is least at 0.25.
	noise := []float64{-2, -1, -0.5, 0, 0, 0, 0, 0.5, 1, 2}
	objective := func(_ context.Context, costs []float64, b Batch[float64]) error {
		for i := range costs {
			u := b.Data[i%b.Len]
			costs[i] = (u-1)*(u-1) + u*noise[i/b.Len]
		}
		return nil
	}
	assert.InDelta(t, 1, optimize(t, line, objective, Method{Rollouts: 10}).Plan[0], 0.05)
	assert.InDelta(t, 0.25, optimize(t, line, objective, Method{Rollouts: 10, Risk: CVaR{Level: 0.8}}).Plan[0], 0.05)
}

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, m := range combinations {
		m.Iterations = 3
		runtime.GOMAXPROCS(1)
		want := optimize(t, box(1), tracking[float32](1, 1), m)
		runtime.GOMAXPROCS(3)
		require.Equal(t, want, optimize(t, box(1), tracking[float32](1, 1), m), name)
	}
}

func TestAnIterationAllocatesNothing(t *testing.T) {
	for name, m := range combinations {
		m.Jumps = Jumps{Probability: 0.05, Std: []float64{1, 1}}
		family, err := NewFamily[float32](box(1), m, 0)
		require.NoError(t, err)
		search, err := NewSearch(family, tracking[float32](1, 1), m, Options{Serial: true})
		require.NoError(t, err)
		assert.Zero(t, testing.AllocsPerRun(5, func() {
			_, err = search.Improve(context.Background(), 2)
			family.Shift()
		}), name)
		require.NoError(t, err)
	}
}

func TestErrors(t *testing.T) {
	for want, m := range map[string]Method{
		"temperature is 0":    {Weighting: Exponential{}},
		"elite fraction is 2": {Weighting: Elite{Fraction: 2}},
		"r is 1":              {Weighting: Tsallis{Fraction: 0.1, R: 1}},
		"CVaR level is 1":     {Risk: CVaR{Level: 1}},
		"samples is -1":       {Samples: -1},
		"exceed the limit":    {Samples: math.MaxInt},
		"no family":           {Family: "beta"},
		"fixed covariance":    {Family: Stein, Covariance: Natural},
		"at most one jump":    {Jumps: Jumps{Probability: 0.5}},
	} {
		_, err := Optimize(context.Background(), line, flat, m, Options{})
		assert.ErrorContains(t, err, want)
	}
	_, err := Optimize(context.Background(), Space{Steps: 1, Std: []float64{math.NaN()}}, flat, Method{}, Options{})
	assert.ErrorContains(t, err, "deviation of control 0")

	broken := errors.New("broken")
	failing := func(context.Context, []float64, Batch[float64]) error { return broken }
	_, err = Optimize(context.Background(), line, failing, Method{}, Options{})
	assert.ErrorIs(t, err, broken)

	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_, err = Optimize(ctx, line, flat, Method{}, Options{})
	assert.ErrorIs(t, err, context.Canceled)
}

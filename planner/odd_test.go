package planner_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/planner"
	"example.com/planner/trajectory"
)

// oddLog returns a small log whose columns are each of a random, awkward kind, and whose runs may end at any step.
func oddLog(r *rand.Rand) *trajectory.Set {
	runs := trajectory.NewSet([]string{"x", "y"}, []string{"u", "v"}, []int{2, 9, 10, 11, 40, 130}[r.IntN(6)],
		[]int{1, 2, 3, 7}[r.IntN(4)])
	kinds := []func(before, other float64, t int) float64{
		func(_, _ float64, _ int) float64 { return 3 },
		func(_, _ float64, t int) float64 { return float64(t) },
		func(_, _ float64, _ int) float64 { return float64(r.IntN(2)) },
		func(_, _ float64, _ int) float64 { return float64(r.IntN(60) / 59) },
		func(_, other float64, _ int) float64 { return other },
		func(before, other float64, _ int) float64 { return before + other + r.NormFloat64() },
		func(before, _ float64, _ int) float64 { return math.Remainder(before+2*r.Float64(), 2*math.Pi) },
		func(_, _ float64, _ int) float64 { return r.NormFloat64() / r.NormFloat64() * 1e40 },
		func(_, _ float64, _ int) float64 { return r.NormFloat64() * 1e-40 },
	}
	kind := func() func(before, other float64, t int) float64 { return kinds[r.IntN(len(kinds))] }
	x, y, u, v := kind(), kind(), kind(), kind()
	shortShare := []float64{0, 0, 0.1, 0.9}[r.IntN(4)]
	for i := range runs.Len() {
		var last [4]float64
		for t := range runs.Steps + 1 {
			last[0] = x(last[0], last[2], t)
			last[1] = y(last[1], last[0], t)
			runs.State(t, 0)[i], runs.State(t, 1)[i] = last[0], last[1]
			if t < runs.Steps {
				last[2] = u(last[2], last[0], t)
				last[3] = v(last[3], last[2], t)
				runs.Control(t, 0)[i], runs.Control(t, 1)[i] = last[2], last[3]
			}
		}
		if i > 0 && r.Float64() < shortShare {
			runs.End(i, r.IntN(runs.Steps))
		}
	}
	return runs
}

func TestOddLogsGiveAPolicyOrARefusal(t *testing.T) {
	p := parse(t, `{states: [x, y], controls: [u, v], cost: {running: tanh(u) + tanh(x)},
constraints: [{delta: 0.5, reach: [expr: y > -1]}]}`)
	for seed := range uint64(240) {
		runs, estimator := oddLog(rand.New(rand.NewPCG(seed, 0))), planner.Estimators()[seed%4]
		t.Run(fmt.Sprint(seed, estimator), func(t *testing.T) {
			result, err := planner.Solve(t.Context(), runs, p, planner.Options{Estimator: estimator})
			if estimator == planner.Residual && strings.Contains(fmt.Sprint(err), "too few runs last to the horizon") {
				return
			}
			if _, declined := errors.AsType[*planner.InfeasibleError](err); !declined {
				require.NoError(t, err)
				require.NoError(t, result.Policy.Validate())
				require.LessOrEqual(t, result.Policy.Constraints[0].Risk, 0.5)
			}
		})
	}
}

func TestOddLogsGiveASearchAPolicyOrARefusal(t *testing.T) {
	const task = `{states: [x, y], controls: [u, v], horizon: %d, rates: {u: [-1, 1]},
cost: {running: tanh(u) + tanh(x)},
constraints: [{delta: 0.5, reach: [expr: y > -1]}]}`
	for seed := range uint64(36) {
		r := rand.New(rand.NewPCG(seed, 1))
		runs, p := oddLog(r), parse(t, fmt.Sprintf(task, 1+r.IntN(4)))
		o := []planner.Options{{Refine: true}, {ClosedLoop: true}, byDP(2)}[seed%3]
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			result, err := planner.Solve(t.Context(), runs, p, o)
			if _, declined := errors.AsType[*planner.InfeasibleError](err); !declined {
				require.NoError(t, err)
				require.NoError(t, result.Policy.Validate())
			}
		})
	}
}

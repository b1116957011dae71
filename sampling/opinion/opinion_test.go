package opinion

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

var none = make([]float64, Members)

// anyCrowd draws opinions from a random range, on a lattice half the time so that many are exactly a reach apart.
func anyCrowd(t *rapid.T) (c crowd) {
	lo := rapid.Float64Range(-Limit, Limit-0.5).Draw(t, "lo")
	lattice := rapid.Bool().Draw(t, "lattice")
	hi := rapid.Float64Range(lo, Limit).Draw(t, "hi")
	copy(c.x[:], rapid.SliceOfN(rapid.Float64Range(lo, hi), Members, Members).Draw(t, "x"))
	for i, x := range c.x {
		if c.x[i] = math.Round(x*1e6) / 1e6; lattice {
			c.x[i] = math.Round(4*x) / 4
		}
	}
	return c
}

func TestCentresMatchAllPairs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := anyCrowd(t)
		c.listen()
		for i, own := range c.x {
			sum, count := 0.0, 0.0
			for j, other := range c.x {
				if j != i && math.Abs(other-own) <= reach {
					sum, count = sum+other, count+1
				}
			}
			if count == 0 {
				sum, count = own, 1
			}
			require.InDelta(t, sum/count, c.centres[i], 1e-9)
		}
	})
}

func TestLeftAloneOpinionsKeepToTheirRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := anyCrowd(t)
		lo, hi := simd.MinMax(c.x[:])
		total := simd.Sum(c.x[:])
		c.step(none, none)
		require.GreaterOrEqual(t, slices.Min(c.x[:]), lo-1e-9)
		require.LessOrEqual(t, slices.Max(c.x[:]), hi+1e-9)
		if hi-lo <= reach {
			require.InDelta(t, total, simd.Sum(c.x[:]), 1e-9)
		}
	})
}

func TestChancesFollowTheWeightsAndKeepTheirBudget(t *testing.T) {
	gains, err := sampling.NewFamily[float64](sampling.Space{Steps: 1, Std: []float64{1}}, sampling.Method{}, 0)
	require.NoError(t, err)
	c := newChooser(gains, 0.25)
	b := sampling.Batch[float64]{Data: make([]float64, (1+Members)*500), Len: 500, Key: 7}
	c.Draw(b)
	assert.InDelta(t, 0.25, simd.Sum(b.Data[500:])/(500*Members), 0.005)

	sums := append([]float64{0}, c.chances...)
	c.Update(sums, 1)
	assert.InDeltaSlice(t, sums[1:], c.chances, 1e-12)

	sums[1] = 1
	c.Update(sums, 1)
	odds := math.Exp(0.75) / 3
	assert.InDelta(t, odds/(1+odds)/0.25, c.chances[0]/c.chances[1], 1e-12)
	assert.InDelta(t, 50, simd.Sum(c.chances), 1e-9)
}

func TestSearchedPoliciesArriveAndTheBaselineDoesNot(t *testing.T) {
	for _, task := range []Task{Steer, Unify} {
		var costs []float64
		for _, policy := range []Policy{Adaptive, Feedback, OpenLoop, Baseline} {
			o := Options{Task: task, Policy: policy, Method: sampling.Method{Samples: 100}, Steps: 45, Paths: 1}
			r, err := Run(t.Context(), o)
			require.NoError(t, err)
			costs = append(costs, r.Cost)
			if policy != OpenLoop { // which is still on its way
				assert.Equal(t, policy != Baseline, r.Outcomes[0].Success, "%s by %s", task, policy)
			}
			pushed := 0
			for _, u := range r.Paths.U {
				if u != 0 {
					pushed++
				}
			}
			assert.InDelta(t, 50, float64(pushed)/45, 3, "%s by %s", task, policy)
		}
		assert.Less(t, costs[0], costs[1], task)
		assert.Less(t, costs[1], costs[2], task)
	}
}

func TestDoingNothingFails(t *testing.T) {
	for _, task := range []Task{Steer, Unify} {
		sys, err := System(task)
		require.NoError(t, err)
		still := map[string]float64{}
		for _, name := range sys.Controls {
			still[name] = 0
		}
		r, err := mpc.Run(t.Context(), sys, mpc.Options{Method: sampling.Method{Samples: 2}, Std: still, Horizon: 1})
		require.NoError(t, err)
		assert.Zero(t, r.SuccessRate)
	}
}

func TestAnImpossibleStartIsAnError(t *testing.T) {
	sys, err := system.Open("opinion")
	require.NoError(t, err)
	_, err = sys.StartingAt(map[string]float64{"x[0]": 50}).Collect(t.Context(), system.CollectOptions{Runs: 1})
	assert.ErrorContains(t, err, "NaN")
}

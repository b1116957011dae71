package admm

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

func TestExactSolvesAgreeOnTheMean(t *testing.T) {
	const rho = 1.5
	holds, wishes := [][]int{{0, 1}, {1, 0}, {2, 0}}, [][]float64{{1, 10}, {20, 2}, {7, 6}}
	c, target := NewConsensus(3, 1), make([]float64, 1)
	c.Begin(holds)
	var residual float64
	for range 100 {
		for i := range holds {
			for k, wish := range wishes[i] { // argmin (y - wish)² + (ρ/2)(y - target)²
				c.Target(target, i, k)
				c.Copy(i, k)[0] = (2*wish + rho*target[0]) / (2 + rho)
			}
		}
		residual = c.Agree()
		require.InDelta(t, 0, c.dual(0, 0)[0]+c.dual(1, 1)[0]+c.dual(2, 1)[0], 1e-12)
	}
	assert.InDeltaSlice(t, []float64{3, 15, 7}, c.z, 1e-9)
	assert.Less(t, residual, 1e-9)
}

func TestNearestMatchesSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		distances := rapid.SliceOfN(rapid.IntRange(0, 9), 1, 30).Draw(t, "distances")
		most := rapid.IntRange(1, 8).Draw(t, "most")
		var n nearest
		var order []int
		for i, d := range distances {
			n.offer(i, float64(d), most)
			order = append(order, i)
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
		require.Equal(t, order[:min(most, len(order))], n.vehicles)
	})
}

func TestANeighbourIsWhoWillComeClosest(t *testing.T) {
	tracks := [][]float64{{0, 0, 0}, {2, 2, 2}, {-5, -3, -1}}
	assert.Equal(t, []int{0, 2}, new(neighbourFinder).find(nil, 0, 1, tracks, 1, 0))
}

// beads slide on a line, and all want to be at 0.
func beads(t *testing.T, size int) Fleet {
	vehicle, err := system.Parse([]byte(`{states: [x], controls: [v], bounds: {v: [-1, 1]},
		next: {x: x + 0.5 * v}, task: {cost: {running: x^2}}}`))
	require.NoError(t, err)
	return Fleet{Vehicle: vehicle, Position: []string{"x"}, Size: size, Clearance: 2, Crowding: 1}
}

// Two beads at ±a cost 2a² + 2(2 - 2a)² together, which is least at a = 0.8. Each alone would stop at 2/3.
func TestEveryMethodFindsTheJointOptimum(t *testing.T) {
	for _, preset := range []string{"mppi", "cem", "ss", "tvi"} {
		for _, family := range []sampling.Kind{sampling.Gaussian, sampling.Mixture, sampling.Stein} {
			m, err := sampling.Preset(preset)
			require.NoError(t, err)
			m.Family, m.Samples = family, 128
			o := Options{Method: m, Std: []float64{0.1}, NeighbourStd: 1, Horizon: 3, Rounds: 10}
			distributed, err := New(t.Context(), beads(t, 2), o)
			require.NoError(t, err)
			centralised, err := NewCentralised(t.Context(), beads(t, 2), o)
			require.NoError(t, err)
			for _, actor := range []mpc.Actor{distributed, centralised} {
				x, u, half := []float64{-2, 2}, make([]float64, 2), 0.0
				for step := range 20 {
					require.NoError(t, actor.Act(t.Context(), u, x, step))
					if x[0], x[1] = x[0]+0.5*u[0], x[1]+0.5*u[1]; step >= 10 {
						half += (x[1] - x[0]) / 20
					}
				}
				assert.InDelta(t, 0.8, half, 0.03, "%T with %s and %s", actor, preset, family)
			}
			assert.Less(t, distributed.Residual, 0.3)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	std := []float64{1}
	for want, o := range map[string]Options{
		"sampling deviations": {},
		"rho":                 {Std: std, Rho: math.NaN()},
		"rounds":              {Std: std, Rounds: -1},
		"horizon":             {Std: std, Horizon: 1e6},
		"neighbours":          {Std: std, Neighbours: -1},
		"limit":               {Std: std, Method: sampling.Method{Samples: 1e8}},
	} {
		_, err := New(t.Context(), beads(t, 3), o)
		assert.ErrorContains(t, err, want)
	}
	c, err := New(t.Context(), beads(t, 1), Options{Std: std})
	require.NoError(t, err)
	assert.NoError(t, c.Act(t.Context(), make([]float64, 1), make([]float64, 1), 0))
	assert.ErrorContains(t, c.Act(t.Context(), make([]float64, 1), make([]float64, 2), 0), "1 states")
}

package sampling

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/trajectory"
)

func TestBeliefFindsTheConjugatePosterior(t *testing.T) {
	// x grows by an unknown rate ~ N(0, 1) each step and is measured with unit noise: a linear regression.
	rate, x := normals(20000), make([]float64, 20000)
	states, parameters := trajectory.Batch{Cols: [][]float64{x}}, trajectory.Batch{Cols: [][]float64{rate}}
	belief := NewBelief(states, parameters, rng.New(1, "filter"))
	noise, precision, evidence := rng.New(1, "noise"), 1.0, 0.0
	for step := 1.0; step <= 6; step++ {
		for i := range x {
			x[i] += rate[i]
		}
		measured := 0.8*step + noise.NormFloat64()
		require.NoError(t, belief.Observe([]float64{measured}, []float64{1}))
		precision, evidence = precision+step*step, evidence+step*measured
	}
	mean, std := belief.Moments(rate)
	assert.InDelta(t, evidence/precision, mean, 0.02)
	assert.InEpsilon(t, 1/math.Sqrt(precision), std, 0.2)

	simd.Fill(x, math.NaN())
	assert.ErrorContains(t, belief.Observe([]float64{0}, []float64{1}), "no particle")
}

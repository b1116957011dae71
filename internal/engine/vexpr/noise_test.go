package vexpr

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/internal/engine/simd"
)

// TestNoiseIsUncorrelated pairs each draw with its neighbour along every axis, in
// another node, and under the next seed.
func TestNoiseIsUncorrelated(t *testing.T) {
	const groups, steps, lanes, size = 20, 150, 70, 20 * 150 * 70
	g := NewGraph()
	outs := []Output{g.Trace(g.Normal(everyway)), g.Trace(g.Normal(everyway))}
	program, z := Compile[float64](g), make([]float64, 5*size)
	job := program.NewJob(groups, lanes, steps)
	for seed := range 2 {
		job.Seed = uint64(seed)
		job.ReceiveAll(outs, View[float64]{z[2*seed*size:], steps * lanes, lanes}, size)
		require.NoError(t, program.Run(t.Context(), job))
	}
	require.InDelta(t, 1, simd.Dot(z[:size], z)/size, 4*math.Sqrt(2.0/size))
	lags := []int{
		1, lanes, lanes + 1, longestWindow * lanes, steps * lanes, (steps - 1) * lanes, size, 2 * size, 3 * size,
	}
	for _, lag := range lags {
		require.InDelta(t, 0, simd.Dot(z[:size], z[lag:])/size, 4/math.Sqrt(size), "lag %d", lag)
	}
}

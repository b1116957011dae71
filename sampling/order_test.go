package sampling

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/internal/rng"
)

func TestSmallestOfManyAgreesWithSorting(t *testing.T) {
	random := rng.New(1, "many")
	for name, value := range map[string]func(i int) float64{
		"random": func(int) float64 { return random.NormFloat64() },
		"tied":   func(int) float64 { return float64(random.IntN(4)) },
		// The sparse sample sees only the least values, so its bound is too low.
		"misleading": func(i int) float64 { return float64(i%32) + random.Float64() },
	} {
		values := make([]float64, 4099)
		for i := range values {
			values[i] = value(i)
		}
		sorted := slices.Sorted(slices.Values(values))
		for _, k := range []int{1, 2, 41, 410, 2049, 2050, len(values)} {
			require.Equal(t, sorted[k-1], smallest(make([]float64, len(values)), values, k), "%s, k = %d", name, k)
		}
	}
}

func TestFewPicksOfManyFollowTheRunningSum(t *testing.T) {
	random, w, picks := rng.New(2, "picks"), make([]float64, 5000), make([]int, 7)
	for i := range w[:4000] {
		w[i] = math.Max(random.NormFloat64(), 0)
	}
	normalise(w)
	running := slices.Clone(w)
	for i := 1; i < len(w); i++ {
		running[i] += running[i-1]
	}
	systematic(picks, w, 0.5)
	for i, pick := range picks {
		require.Equal(t, slices.IndexFunc(running, func(sum float64) bool { return sum > (float64(i)+0.5)/7 }), pick)
	}
}

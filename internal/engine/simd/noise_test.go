package simd

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/rng"
)

func TestNormalIsTheInverseOfItsDistribution(t *testing.T) {
	const key = 0x1234_5678_9abc_def0
	single, double := make([]float32, 200_003), make([]float64, 200_003)
	Normal(single, key, -1000)
	Normal(double, key, -1000)
	worst := 0.0
	for i, z := range double {
		worst = max(worst, math.Abs(z-float64(Draw(OpNormal, key, uint32(i-1000)))), 1e3*math.Abs(z-float64(single[i])))
	}
	// Go far into the tails, which a short stream does not reach, by running the hash backwards.
	for tail := uint32(0); tail < 1<<20; tail = 2*tail + 1 {
		Normal(double[:1], 0, int(unscramble(tail)))
		worst = max(worst, math.Abs(double[0]-math.Sqrt2*math.Erfcinv((float64(tail)+0.5)/(1<<31))))
	}
	assert.Less(t, worst, 5e-5)
}

// unscramble inverts scramble for key 0.
func unscramble(x uint32) uint32 {
	unfold := func(by int) { x ^= x>>by ^ x>>(2*by) }
	divide := func(factor uint32) {
		inverse := factor
		for range 4 {
			inverse *= 2 - factor*inverse
		}
		x *= inverse
	}
	unfold(14)
	divide(0x31848bab)
	unfold(15)
	divide(0xac4c1b51)
	unfold(11)
	divide(0xed5ad4bb)
	unfold(17)
	return x
}

func TestNormalTails(t *testing.T) {
	streams, z := 256, make([]float64, 1<<15)
	if testing.Short() {
		streams = 16
	}
	var beyond [6]float64
	for stream := range streams {
		Normal(z, rng.Key(1, "tails", stream), 0)
		for _, v := range z {
			for k := 0; k < len(beyond) && v > float64(k); k++ {
				beyond[k]++
			}
		}
	}
	for k, count := range beyond {
		want := float64(streams*len(z)) * math.Erfc(float64(k)/math.Sqrt2) / 2
		assert.InDelta(t, want, count, 4*math.Sqrt(want)+1, "beyond %d deviations", k)
	}
}

// TestPairsAreIndependent applies a chi-squared test to pairs that share a key or a lane.
func TestPairsAreIndependent(t *testing.T) {
	const n, bins = 1 << 18, 64
	a, b := make([]float64, n), make([]float64, n)
	check := func(what string, by int) {
		var counts [bins * bins]float64
		for i := range a {
			counts[int(a[i]*bins)*bins+int(b[i]*bins)]++
		}
		const expected, freedom = n / (bins * bins), bins*bins - 1
		statistic := 0.0
		for _, count := range counts {
			statistic += (count - expected) * (count - expected) / expected
		}
		require.InDelta(t, freedom, statistic, 4.5*math.Sqrt(2*freedom), "%s %d", what, by)
	}
	key := rng.Key(2, "pairs")
	Uniform(a, key, 0)
	for _, lag := range []int{1, 2, 3, 8, 64, 4096, 1 << 17, 1 << 30} {
		Uniform(b, key, lag)
		check("lanes apart by", lag)
	}
	for step := range 8 {
		Uniform(b, rng.Key(2, "pairs", step), 0)
		check("the key of step", step)
	}
	for other := range 8 {
		Uniform(b, key^rng.Key(3, "high half", other)<<32, 0)
		check("keys whose counters coincide, case", other)
	}
	for i := range a {
		a[i], b[i] = float64(Draw(OpUniform, rng.Mix(uint64(i)), 5)), float64(Draw(OpUniform, rng.Mix(uint64(i+1)), 5))
	}
	check("one lane, steps apart by", 1)
}

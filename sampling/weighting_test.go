package sampling

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/planner/internal/rng"
)

var shapes = map[string]Weighting{
	"exponential by range": Exponential{Temperature: 0.05},
	"exponential by elite": Exponential{Temperature: 0.3, Scale: ByElite},
	"elite":                Elite{Fraction: 0.1},
	"soft elite":           SoftElite{Fraction: 0.1, Sharpness: 10, Scale: ByElite},
	"sloped soft elite":    SoftElite{Fraction: 0.1, Sharpness: 50, Sloped: true},
	"tsallis":              Tsallis{Fraction: 0.2, R: 1.8},
	"deformed exponential": DeformedExponential{Temperature: 0.1, R: 1.5},
}

func weigh(shape Weighting, scores []float64) []float64 {
	w := make([]float64, len(scores))
	shape.Weigh(w, scores)
	return w
}

func normals(n int) []float64 {
	random, values := rng.New(1, "test"), make([]float64, n)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}

func TestWeightsAreADistributionThatFallsWithCostAndIgnoresItsUnit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := []float64{-31, 31}
		for _, v := range rapid.SliceOfN(rapid.IntRange(-30, 30), 0, 60).Draw(t, "scores") {
			scores = append(scores, float64(v))
		}
		gain := rapid.SampledFrom([]float64{1e-12, 3, 1e12}).Draw(t, "gain")
		moved := slices.Clone(scores)
		for i := range moved {
			moved[i] = gain * (moved[i] + 1000)
		}
		for name, shape := range shapes {
			w, total := weigh(shape, scores), 0.0
			for i := range w {
				total += w[i]
				for j := range w {
					if w[i] < 0 || scores[i] <= scores[j] && w[i] < w[j]-1e-15 {
						t.Fatalf("%s gives %v to %v and %v to %v", name, w[i], scores[i], w[j], scores[j])
					}
				}
			}
			require.InDelta(t, 1, total, 1e-12, name)
			require.InDeltaSlice(t, w, weigh(shape, moved), 1e-6, name)
		}
	})
}

func TestShapesMeetAtTheirLimits(t *testing.T) {
	scores := normals(40)
	sorted := slices.Sorted(slices.Values(scores))
	span := sorted[39] - sorted[0]
	bestOnly, bestTen := Elite{Fraction: 1e-9}, Elite{Fraction: 0.25}
	for name, pair := range map[string][2]Weighting{
		"normalising divides by the range": {
			Exponential{Temperature: 0.2}, Exponential{Temperature: 0.2 * span, Scale: Unscaled},
		},
		"hot is the plain mean":   {Exponential{Temperature: 1e12}, Elite{Fraction: 1}},
		"cold is the best sample": {Exponential{Temperature: 1e-12}, bestOnly},
		"deformed at r = 1":       {DeformedExponential{Temperature: 0.2, R: 1 + 1e-8}, Exponential{Temperature: 0.2}},
		"the two Tsallis forms": {
			DeformedExponential{Temperature: 0.7 * (sorted[10] - sorted[0]) / span, R: 1.7}, Tsallis{Fraction: 0.25, R: 1.7},
		},
		"Tsallis at large r": {Tsallis{Fraction: 0.25, R: 1e9}, bestTen},
		"Tsallis near r = 1": {Tsallis{Fraction: 0.25, R: 1 + 1e-9}, bestOnly},
	} {
		assert.InDeltaSlice(t, weigh(pair[1], scores), weigh(pair[0], scores), 1e-7, name)
	}
	// The threshold is the tenth score itself, where the sigmoid is one half.
	sharp := weigh(SoftElite{Fraction: 0.25, Sharpness: 1e12}, sorted)
	want := slices.Concat(slices.Repeat([]float64{1 / 9.5}, 9), []float64{0.5 / 9.5}, make([]float64, 30))
	assert.InDeltaSlice(t, want, sharp, 1e-12)
}

func TestTsallisByHand(t *testing.T) {
	scores := []float64{0, 0.25, 0.5, 1}
	assert.InDeltaSlice(t, []float64{2. / 3, 1. / 3, 0, 0}, weigh(Tsallis{Fraction: 0.5, R: 2}, scores), 1e-12)
	assert.InDeltaSlice(t, []float64{0.8, 0.2, 0, 0}, weigh(Tsallis{Fraction: 0.5, R: 1.5}, scores), 1e-12)
	assert.Equal(t, []float64{0.5, 0.5, 0, 0}, weigh(Tsallis{Fraction: 0.25, R: 2}, []float64{1, 1, 2, 3}))
	for _, z := range []float64{0.01, 1, 7} {
		assert.InEpsilon(t, z, ExpR((math.Pow(z, 0.8)-1)/0.8, 1.8), 1e-12)
	}
}

func TestSmallestAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.Float64Range(-9, 9), rapid.Just(1.0), rapid.Just(math.Inf(1)))
		values := rapid.SliceOfN(value, 1, 200).Draw(t, "values")
		k := rapid.IntRange(1, len(values)).Draw(t, "k")
		require.Equal(t, slices.Sorted(slices.Values(values))[k-1], smallest(slices.Clone(values), values, k))
	})
}

func TestCVaR(t *testing.T) {
	ten := func() []float64 { return []float64{3, 10, 1, 8, 5, 2, 9, 4, 7, 6} }
	assert.InDelta(t, 8, CVaR{0.8}.VaR(ten()), 0)
	assert.InDelta(t, 9.5, CVaR{0.8}.Of(ten()), 1e-12)
	assert.InDelta(t, Mean{}.Of(ten()), CVaR{0}.Of(ten()), 1e-12)
	assert.InDelta(t, 10, CVaR{0.9}.Of(ten()), 0)
	assert.InDelta(t, 1.2816, CVaR{0.9}.VaR(normals(200000)), 0.015)
	assert.InDelta(t, 1.7550, CVaR{0.9}.Of(normals(200000)), 0.015)
	rapid.Check(t, func(t *rapid.T) {
		costs := rapid.SliceOfN(rapid.Float64Range(-9, 9), 1, 50).Draw(t, "costs")
		risk := CVaR{rapid.Float64Range(0, 0.99).Draw(t, "level")}
		value := risk.Of(costs)
		require.GreaterOrEqual(t, value+1e-9, max(risk.VaR(costs), Mean{}.Of(costs)))
		for i := range costs {
			costs[i] = 3*costs[i] + 5
		}
		require.InDelta(t, 3*value+5, risk.Of(costs), 1e-9)
	})
}

func TestFreeEnergy(t *testing.T) {
	costs := normals(100000)
	assert.InDelta(t, -1./4, FreeEnergy(costs, 2), 0.01, "μ - σ²/2λ for a normal cost")
	for _, temperature := range []float64{1e-3, 1, 1e3} {
		assert.Less(t, slices.Min(costs), FreeEnergy(costs, temperature))
		assert.Less(t, FreeEnergy(costs, temperature), Mean{}.Of(costs))
	}
}

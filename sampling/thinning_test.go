package sampling

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat"
)

func TestThinnedSamplesStandForAll(t *testing.T) {
	for _, w := range []Weighting{
		Elite{Fraction: 0.3}, Exponential{Temperature: 0.3, Scale: ByElite}, Exponential{Temperature: 3, Scale: ByElite},
	} {
		s := newSearch(t, plane, Method{Weighting: w, Family: Mixture, Components: 1, Samples: 5001}, ridge)
		plan := improve(t, s, 1)
		assert.Less(t, len(s.thinning.picks), 5001*3/4, w)
		for k, got := range plan {
			mean, std := stat.PopMeanStdDev(drawn(s, k), s.weights)
			assert.InDelta(t, mean, got, std/math.Sqrt(s.Health.EffectiveSamples)/2, "%v: far within the error of sampling", w)
		}
	}
}

func TestAMixtureOfManyControlsAdapts(t *testing.T) {
	space := Space{Steps: 1, Std: make([]float64, 400)}
	for k := range space.Std {
		space.Std[k] = 1
	}
	// An elite of one puts all variances at their floor, where their product is below the least float64.
	m := Method{Weighting: Elite{Fraction: 0.01}, Family: Mixture, Covariance: Natural, Samples: 16}
	s := newSearch(t, space, m, bowl)
	assert.True(t, finite(stat.Mean(improve(t, s, 3), nil)))
}

package sampling

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/planner/internal/rng"
)

func TestRiskAversionMatchesFiniteDifferencesOfTheWeights(t *testing.T) {
	const cost, h = 0.3, 1e-4
	scores := []float64{cost - h, cost, cost + h, 0, 0.5, 1}
	soft := SoftElite{Fraction: 5. / 6, Sharpness: 7}
	sloped := SoftElite{Fraction: 5. / 6, Sharpness: 7, Sloped: true}
	averse, seeking := Tsallis{Fraction: 4. / 6, R: 3}, Tsallis{Fraction: 4. / 6, R: 1.5}
	deformed := DeformedExponential{Temperature: 0.4, R: 1.5}
	for shape, want := range map[Weighting]float64{
		Exponential{Temperature: 0.2}: Exponential{Temperature: 0.2}.RiskAversion(),
		soft:                          soft.RiskAversion(cost, 0.5, 1),
		sloped:                        sloped.RiskAversion(cost, 0.5, 1),
		averse:                        averse.RiskAversion(cost, 0.5),
		seeking:                       seeking.RiskAversion(cost, 0.5),
		deformed:                      deformed.RiskAversion(cost),
	} {
		w := weigh(shape, scores)
		assert.InDelta(t, want, -(w[0]-2*w[1]+w[2])/(h*h)/((w[2]-w[0])/(2*h)), 1e-4, "%+v", shape)
	}
	assert.Negative(t, averse.RiskAversion(cost, 0.5))
	assert.Positive(t, seeking.RiskAversion(cost, 0.5))
	assert.True(t, math.IsInf(Elite{}.RiskAversion(cost, 0.5), -1))
}

func TestSampleBoundHolds(t *testing.T) {
	// For u ~ N(0, 1) and S = exp(-(u-1)²/2), E[S] = exp(-1/4)/√2 and the exact update is 1/2.
	bound := SampleBound{
		MeanShape: math.Exp(-0.25) / math.Sqrt2, Moments: [4]float64{0, 1, 0, 3},
		ShapeTolerance: 0.05, UpdateTolerance: 0.3,
	}
	assert.InDelta(t, math.Sqrt(3)+1, bound.Psi(), 1e-12)
	samples := bound.Samples(0.2)
	assert.LessOrEqual(t, bound.Failure(samples), 0.2)
	assert.Greater(t, bound.Failure(samples-1), 0.2)

	random, misses := rng.New(1, "bound"), 0
	for range 200 {
		var mass, moment float64
		for range samples {
			u := random.NormFloat64()
			s := math.Exp(-(u - 1) * (u - 1) / 2)
			mass, moment = mass+s, moment+s*u
		}
		misses += count(math.Abs(moment/mass-0.5) > bound.Deviation(0.5))
	}
	assert.LessOrEqual(t, misses, 40)

	sharper := bound
	sharper.MeanShape, sharper.ShapeTolerance = bound.MeanShape/10, bound.ShapeTolerance/10
	assert.InEpsilon(t, 100*samples, sharper.Samples(0.2), 0.01, "the samples needed grow as 1/E[S]²")
}

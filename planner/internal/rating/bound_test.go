package rating

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/planner/internal/model"
)

func TestWithoutAFailureTheBoundHasAClosedForm(t *testing.T) {
	for _, runs := range []int{1, 10, 90, 100_000} {
		for _, multiplicity := range []int{1, 7} {
			want := 1 - math.Pow(0.01/float64(multiplicity), 1/float64(runs))
			assert.InEpsilon(t, want, Bound(Evidence{Runs: runs, Confidence: 0.99, Multiplicity: multiplicity}), 1e-6)
		}
	}
}

func TestSamplingAloneGivesTheExactBinomialBound(t *testing.T) {
	const runs = 200
	for _, failures := range []float64{1, 5, 60, 199} {
		bound := Bound(Evidence{Risk: failures / runs, Runs: runs, Confidence: 0.95, Multiplicity: 2})
		assert.InEpsilon(t, 0.025, distuv.Binomial{N: runs, P: bound}.CDF(failures), 1e-5)
	}
}

func TestTheThreeErrorsAddInSquares(t *testing.T) {
	e := Evidence{Risk: 0.1, Runs: 500, Confidence: 0.99, Multiplicity: 1}
	sampling := Bound(e) - e.Risk
	e.ModelError, e.Shape, e.Offset = 0.03, 0.4, 0.5
	assert.InDelta(t, 0.1+math.Hypot(sampling/2, 0.05), Bound(e), 1e-12)
}

func randomEvidence(r *rand.Rand) Evidence {
	return Evidence{
		Risk: math.Pow(r.Float64(), 3), Runs: 1 + r.IntN(5000), Confidence: 0.5 + 0.49*r.Float64(),
		Multiplicity: 1 + r.IntN(50), ModelError: 0.1 * r.Float64(), Shape: 0.9 * r.Float64(),
		Offset: 0.5 * r.Float64(),
	}
}

func TestWeakerEvidenceNeverLowersTheBound(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for name, weaken := range map[string]func(*Evidence){
		"more failures":    func(e *Evidence) { e.Risk += (1 - e.Risk) * r.Float64() / 10 },
		"fewer runs":       func(e *Evidence) { e.Runs = 1 + r.IntN(e.Runs) },
		"more confidence":  func(e *Evidence) { e.Confidence += (1 - e.Confidence) * r.Float64() },
		"more candidates":  func(e *Evidence) { e.Multiplicity += r.IntN(9) },
		"more model error": func(e *Evidence) { e.ModelError += r.Float64() },
		"a rougher shape":  func(e *Evidence) { e.Shape += r.Float64() },
		"less offset":      func(e *Evidence) { e.Offset *= r.Float64() },
	} {
		for range 500 {
			e := randomEvidence(r)
			weaker := e
			weaken(&weaker)
			require.True(t, e.Risk <= Bound(e) && Bound(e) <= 1, "%+v", e)
			require.GreaterOrEqual(t, Bound(weaker), Bound(e)-1e-9, "%s: %+v", name, e)
		}
	}
}

func TestAllowedInvertsTheBound(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		e, delta := randomEvidence(r), 0.5*r.Float64()
		e.Risk = Allowed(delta, e)
		if e.Risk > 0 {
			require.LessOrEqual(t, Bound(e), delta, "%+v", e)
		}
		e.Risk += delta / 1000
		require.Greater(t, Bound(e), delta, "%+v", e)
	}
}

func TestTheShapeAllowanceGrowsWithDoubt(t *testing.T) {
	exact, rough := model.Traits{}, model.Traits{Approximate: 1}
	assert.Positive(t, Shape(exact, math.MaxInt, false))
	assert.Greater(t, Shape(rough, 1e6, false), Shape(exact, 1e6, false))
	assert.Greater(t, Shape(rough, 1e3, false), Shape(rough, 1e6, false))
	assert.Greater(t, Shape(exact, 1e6, true), Shape(exact, 1e6, false))
	assert.Equal(t, Shape(exact, 1e6, true), Shape(model.Traits{Feedback: model.Feedback{Detected: true}}, 1e6, false))
}

func TestASearchsLargeModelErrorCannotBeDiluted(t *testing.T) {
	e := Evidence{Runs: 1 << 20, Confidence: 0.99, Multiplicity: 1, ModelError: 0.3}
	assert.InDelta(t, 0.3, Bound(e), 1e-6)
	e.Searched = true
	assert.InDelta(t, 0.9, Bound(e), 1e-6)
	e.ModelError = 0.03
	assert.InDelta(t, 0.03, Bound(e), 1e-6)
}

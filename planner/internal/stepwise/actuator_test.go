package stepwise

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
)

func within(v, limit float64) float64 { return min(max(v, -limit), limit) }

// servo follows its command at a speed of at most 0.3, against a load that differs from run to run.
func servo(loads float64) plant {
	return func(r *rand.Rand) func(x, u float64) float64 {
		load := loads * r.NormFloat64()
		return func(x, u float64) float64 { return x + within(0.8*(u-x), 0.3) + load + 0.01*r.NormFloat64() }
	}
}

// motor has a limit on its current, and its speed is not logged.
func motor(r *rand.Rand) func(x, u float64) float64 {
	speed := 0.0
	return func(x, u float64) (next float64) {
		next, speed = x+0.1*speed, speed+within(0.4*(u-speed), 0.12)+0.005*r.NormFloat64()
		return next
	}
}

func nudging(r *rand.Rand, x float64) float64 { return x + 0.25*(1-x) + 0.2*r.NormFloat64() }

// reloaded returns a model as it is after saving and loading.
func reloaded(t *testing.T, m *Model) *Model {
	saved, err := json.Marshal(m)
	require.NoError(t, err)
	var loaded Model
	require.NoError(t, json.Unmarshal(saved, &loaded))
	return &loaded
}

func TestASaturationHoldsForCommandsHarderThanAnyLogged(t *testing.T) {
	leap := func(*rand.Rand, float64) float64 { return 1.5 }
	for name, p := range map[string]plant{"free": servo(0), "under a hidden load": servo(0.05), "a motor": motor} {
		t.Run(name, func(t *testing.T) {
			m, runs := fit(t, simulate(p, 1000, testSteps, nudging))
			assert.Contains(t, m.Traits().Summary, "an actuator that saturates")
			truth := simulate(p, 20_000, testSteps, leap)
			got := ends(t, m, runs, truth.Select([]int{0}))
			assert.InEpsilon(t, stat.Mean(truth.State(testSteps, 0), nil), stat.Mean(got, nil), 0.02)

			assert.Equal(t, got, ends(t, reloaded(t, m), runs, truth.Select([]int{0})))
		})
	}
}

func TestFeedbackOnAHiddenLoadDoesNotBiasTheLimit(t *testing.T) {
	m, _ := fit(t, simulate(servo(0.05), 1000, testSteps, nudging))
	require.Len(t, m.saturations(), 1)
	assert.InEpsilon(t, 0.3, m.Inputs[m.saturations()[0]].Hi*m.Outputs[0].Unit, 0.015)
}

func TestTheRivalRefitsEachLimit(t *testing.T) {
	m, runs := fit(t, simulate(servo(0), 1000, testSteps, nudging))
	rival, err := m.Rival(t.Context(), runs)
	require.NoError(t, err)
	hinges := rival.(*Model).Outputs[0].Mean.part(func(t Term) bool { return t.Factors[0].Shape == Hinge })
	assert.Len(t, hinges.Terms, 2)
}

func TestAnUnloggedSpeedHasNoBrakeAtTheEdgeOfTheLog(t *testing.T) {
	coasting := func(r *rand.Rand) func(x, u float64) float64 {
		speed := 0.0
		return func(x, u float64) float64 {
			speed = 0.95*speed + 0.1*u + 0.002*r.NormFloat64()
			return x + speed
		}
	}
	dither := func(r *rand.Rand, _ float64) float64 { return 2*r.Float64() - 1 }
	m, runs := fit(t, simulate(coasting, 100, testSteps, dither))
	truth := simulate(coasting, 1000, testSteps, func(*rand.Rand, float64) float64 { return 1.5 })
	got := ends(t, m, runs, truth.Select([]int{0}))
	assert.InEpsilon(t, stat.Mean(truth.State(testSteps, 0), nil), stat.Mean(got, nil), 0.02)
}

func TestASmoothPlantHasNoSaturation(t *testing.T) {
	culture := func(r *rand.Rand) func(x, u float64) float64 {
		return func(x, u float64) float64 { return 0.7*x + u/(1+x*x) + 0.05*r.NormFloat64() }
	}
	m, _ := fit(t, simulate(culture, 1000, testSteps, steering))
	assert.Empty(t, m.saturations())
}

// behind is a plant that an unlogged actuator drives from where it was a step before.
func behind(move func(at, u float64) float64) plant {
	return func(r *rand.Rand) func(x, u float64) float64 {
		at := 0.0
		return func(x, u float64) (next float64) {
			next, at = 0.7*x+at+0.02*r.NormFloat64(), move(at, u)
			return next
		}
	}
}

func TestALateSlewIsFoundAndDoubted(t *testing.T) {
	slewing := behind(func(at, u float64) float64 { return at + within(u-at, 0.2) })
	m, _ := fit(t, simulate(slewing, 1000, 2*testSteps, steering))
	isLateSlew := func(j int) bool { return m.isLateActuator(j) && m.undelayed(j).Kind == Slew }
	assert.True(t, slices.ContainsFunc(m.Outputs[0].Mean.inputs(), isLateSlew))
	assert.Positive(t, m.Traits().Bends[0])
}

func TestASoftSaturationIsDoubtedAsAWhole(t *testing.T) {
	m, runs := fit(t, simulate(servo(0), 1000, testSteps, nudging))
	assert.Zero(t, m.Traits().Bends[0])

	o := &m.Outputs[0]
	o.Mean = o.Mean.plus(product(Factor{Input: m.saturations()[0], Shape: Hinge, Width: 1}), 0)
	statistics, err := m.Statistics(t.Context(), runs)
	require.NoError(t, err)
	require.NoError(t, m.Solve(t.Context(), statistics))
	assert.Greater(t, m.Traits().Bends[0], 0.01, "the noise")
}

// weak is a gain so small beside the noise that the last increment does not tell where an actuator is.
const weak = 0.25

func TestALopsidedLagHoldsForSmootherMovesThanAnyLogged(t *testing.T) {
	heater := behind(func(at, u float64) float64 { return at + 0.15*(weak*u-at) + 0.45*max(weak*u-at, 0) })
	m, runs := fit(t, simulate(heater, 1000, 2*testSteps, steering))
	lag := m.Inputs[m.inputsWhere(m.isLopsided)[0]]
	assert.InDelta(t, 0.6, lag.Amount, 0.03)
	assert.InDelta(t, 0.15, lag.Fall, 0.01)
	assert.GreaterOrEqual(t, m.Traits().Slowest, 1/lag.Fall, "an ongoing law must outlast the slower rate")

	truth := simulate(heater, 20_000, 2*testSteps, func(*rand.Rand, float64) float64 { return 0.3 })
	got := ends(t, m, runs, truth.Select([]int{0}))
	assert.InEpsilon(t, stat.Mean(truth.State(2*testSteps, 0), nil), stat.Mean(got, nil), 0.02)

	assert.Equal(t, got, ends(t, reloaded(t, m), runs, truth.Select([]int{0})))

	rival, err := m.Rival(t.Context(), runs)
	require.NoError(t, err)
	assert.Subset(t, rival.(*Model).Outputs[0].Mean.inputs(), m.inputsWhere(m.isLopsided), "it doubts both rates")
}

func TestAPatchworkOfActuatorsIsUnfinished(t *testing.T) {
	bellows := behind(func(at, u float64) float64 {
		gap := weak*u - at
		return at + 0.06*math.Sqrt(max(gap, 0)) - 0.15*math.Sqrt(max(-gap, 0))
	})
	m, _ := fit(t, simulate(bellows, 1000, 2*testSteps, steering))
	assert.True(t, m.Traits().Unfinished)

	even := behind(func(at, u float64) float64 { return at + 0.5*(weak*u-at) })
	m, _ = fit(t, simulate(even, 1000, 2*testSteps, steering))
	assert.False(t, m.Traits().Unfinished)
}

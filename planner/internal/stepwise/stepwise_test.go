package stepwise

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

const testSteps = 12

// plant starts a run, and returns its step.
type plant func(r *rand.Rand) func(x, u float64) float64

// simulate runs a plant from 0 under the controls that law chooses.
func simulate(p plant, runs, steps int, law func(r *rand.Rand, x float64) float64) *trajectory.Set {
	r := rand.New(rand.NewPCG(1, 2))
	set := trajectory.NewSet([]string{"x"}, []string{"u"}, runs, steps)
	for i := range runs {
		step := p(r)
		for t := range steps {
			x := set.State(t, 0)[i]
			set.Control(t, 0)[i] = law(r, x)
			set.State(t+1, 0)[i] = step(x, set.Control(t, 0)[i])
		}
	}
	return set
}

var plants = map[string]plant{
	"hidden gain": func(r *rand.Rand) func(x, u float64) float64 {
		gain := 1 + 0.15*r.NormFloat64()
		return func(x, u float64) float64 { return 0.9*x + gain*u + 0.1*r.NormFloat64() }
	},
	"noise in proportion to the control": func(r *rand.Rand) func(x, u float64) float64 {
		return func(x, u float64) float64 { return 0.9*x + u + (0.03+0.3*math.Abs(u))*r.NormFloat64() }
	},
	"coloured noise": func(r *rand.Rand) func(x, u float64) float64 {
		wind := 0.1 * r.NormFloat64()
		return func(x, u float64) float64 {
			wind = 0.8*wind + 0.06*r.NormFloat64()
			return 0.9*x + u + wind
		}
	},
	"noise in the measurement": func(r *rand.Rand) func(x, u float64) float64 {
		truth := 0.1 * r.NormFloat64()
		return func(_, u float64) float64 {
			truth = 0.9*truth + u + 0.03*r.NormFloat64()
			return truth + 0.1*r.NormFloat64()
		}
	},
	"a late actuator": func(r *rand.Rand) func(x, u float64) float64 {
		last := 0.0
		return func(x, u float64) (next float64) {
			next, last = 0.9*x+last+0.1*r.NormFloat64(), u
			return next
		}
	},
	"saturation and a double well": func(r *rand.Rand) func(x, u float64) float64 {
		return func(x, u float64) float64 { return x + 0.3*math.Sin(2*x) + math.Tanh(2*u)/2 + 0.1*r.NormFloat64() }
	},
}

// fit learns from episodes or, if the log is one run, from its stretches.
func fit(t *testing.T, log *trajectory.Set) (*Model, sample.Runs) {
	t.Helper()
	runs, domain := sample.Prepare(log, nil, 0)
	if log.Len() == 1 {
		runs = sample.Stretches(runs, sample.StretchFor(log), 0)
		domain = support.NewDomain(runs.Set, domain.Periods())
	}
	m, err := Learner{}.Learn(t.Context(), runs, domain, model.Hints{})
	require.NoError(t, err)
	statistics, err := m.Statistics(t.Context(), runs)
	require.NoError(t, err)
	require.NoError(t, m.Solve(t.Context(), statistics))
	return m.(*Model), runs
}

// ends returns the last state of each logged scenario under the controls of a set's only run.
func ends(t *testing.T, m *Model, runs sample.Runs, plan *trajectory.Set) []float64 {
	t.Helper()
	scenarios, err := replay.Infer(t.Context(), m, runs, 0)
	require.NoError(t, err)
	paths, err := replay.NewSimulator(m, runs.Set, false).Follow(t.Context(), plan, scenarios)
	require.NoError(t, err)
	return paths[len(paths)-runs.Len():]
}

func steering(r *rand.Rand, x float64) float64 { return 0.25*(1.5-x) + 0.3*r.NormFloat64() }

func whiteNoise(r *rand.Rand, _ float64) float64 { return r.NormFloat64() }

// TestReplaysMatchMonteCarlo learns from logs under feedback, and predicts a plan in open loop.
func TestReplaysMatchMonteCarlo(t *testing.T) {
	push := func(*rand.Rand, float64) float64 { return 0.2 }
	for name, p := range plants {
		t.Run(name, func(t *testing.T) {
			m, runs := fit(t, simulate(p, 3000, testSteps, steering))
			truth := simulate(p, 20_000, testSteps, push)
			wantMean, wantSpread := stat.MeanStdDev(truth.State(testSteps, 0), nil)
			mean, spread := stat.MeanStdDev(ends(t, m, runs, truth.Select([]int{0})), nil)
			assert.InDelta(t, wantMean, mean, 0.15*wantSpread)
			assert.InEpsilon(t, wantSpread, spread, 0.1)
			assert.True(t, m.Feedback.Detected)
		})
	}
}

func TestADeadTimeIsFoundAndIsNotFeedback(t *testing.T) {
	const delay = 32
	late := func(r *rand.Rand) func(x, u float64) float64 {
		pipe := make([]float64, delay)
		return func(x, u float64) float64 {
			pipe = append(pipe, u)
			return 0.8*x + pipe[len(pipe)-1-delay] + 0.1*r.NormFloat64()
		}
	}
	for _, log := range []*trajectory.Set{simulate(late, 1, 5000, whiteNoise), simulate(late, 200, 60, whiteNoise)} {
		m, _ := fit(t, log)
		assert.Equal(t, delay, m.Traits().Delay)
		assert.False(t, m.Feedback.Detected)
		assert.Empty(t, m.curves(), "a linear plant earns no kernel part")
	}
}

func TestAFaintHistoryIsDropped(t *testing.T) {
	for echo, remembered := range map[float64]bool{0.012: false, 0.1: true} {
		echoing := func(r *rand.Rand) func(x, u float64) float64 {
			last := 0.0
			return func(x, u float64) (next float64) {
				next, last = 0.9*x+u+echo*last+0.1*r.NormFloat64(), u
				return next
			}
		}
		m, _ := fit(t, simulate(echoing, 3000, testSteps, whiteNoise))
		assert.Equal(t, remembered, m.remembers(m.Outputs[0].Mean), echo)
	}
}

func TestAFaintHistoryBesideADeadTimeIsDropped(t *testing.T) {
	const delay = 3
	for share, remembered := range map[float64]bool{0.08: false, 0.6: true} {
		late := func(r *rand.Rand) func(x, u float64) float64 {
			pipe, slow := make([]float64, delay), 0.0
			return func(x, u float64) float64 {
				pipe, slow = append(pipe, u), slow+(u-slow)/8
				return 0.5*x + pipe[len(pipe)-1-delay] + share*slow + 0.1*r.NormFloat64()
			}
		}
		m, _ := fit(t, simulate(late, 1000, 3*testSteps, whiteNoise))
		assert.GreaterOrEqual(t, m.Traits().Delay, delay)
		assert.Equal(t, remembered, m.Traits().Slowest > 0, share)
	}
}

func TestRepeatedControlsAreNotFeedback(t *testing.T) {
	const plans = 4
	log := simulate(plants["coloured noise"], 400, testSteps, steering)
	r := rand.New(rand.NewPCG(7, 8))
	for run := plans; run < log.Len(); run++ { // each repeats a run, and with it all that a model may miss
		for step := range testSteps {
			log.Control(step, 0)[run] = log.Control(step, 0)[run%plans]
			log.State(step+1, 0)[run] = log.State(step+1, 0)[run%plans] + 0.005*r.NormFloat64()
		}
	}
	runs, domain := sample.Prepare(log, nil, 0)
	found, err := DetectFeedback(t.Context(), runs, domain)
	require.NoError(t, err)
	assert.False(t, found.Detected)
	assert.Len(t, repeated(runs, runs.Len()), runs.Len())
}

func TestStepsThatAStopCutShortDoNotBendTheMean(t *testing.T) {
	tank := func(r *rand.Rand) func(x, u float64) float64 {
		return func(x, u float64) float64 { return min(0.9*x+u+0.01*r.NormFloat64(), 2) }
	}
	m, _ := fit(t, simulate(tank, 1, 5000, whiteNoise))
	o := m.Outputs[0]
	assert.Len(t, o.Mean.Terms, 3)
	assert.InDelta(t, 1, o.Mean.Coefs[2]*o.Unit/m.Inputs[1].Scale, 0.002, "the control's gain")
}

func TestAnExactStateKeepsWhatTheLogCannotRuleOut(t *testing.T) {
	sum := func(*rand.Rand) func(x, u float64) float64 { return func(x, u float64) float64 { return x + u } }
	m, _ := fit(t, simulate(sum, 500, testSteps, steering))
	assert.False(t, m.Outputs[0].Mean.uses(0), "the step is the control alone")

	tied := simulate(sum, 500, testSteps, steering)
	for step := range testSteps { // the control is now a function of the state
		for run := range tied.Len() {
			x := tied.State(step, 0)[run] + float64(btoi(step == 0)*run)/500
			tied.State(step, 0)[run], tied.Control(step, 0)[run], tied.State(step+1, 0)[run] = x, -0.1*x, 0.9*x
		}
	}
	m, _ = fit(t, tied)
	assert.True(t, m.Outputs[0].Mean.uses(0) && m.Outputs[0].Mean.uses(1))
}
func TestALinearModelReplacesOnlyOneThatSimulatesWorse(t *testing.T) {
	m, runs := fit(t, simulate(plants["saturation and a double well"], 100, testSteps, whiteNoise))
	assert.False(t, m.Plain)

	m.Outputs[0].Correction = []float64{0, 5} // the state now runs away from any path but its own
	best, err := m.linearContender(t.Context(), log{Runs: runs})
	require.NoError(t, err)
	require.NoError(t, best.yieldTo(t.Context(), m, log{Runs: runs}))
	m = best.Model
	assert.True(t, m.Plain)
	assert.Equal(t, m.baseTerms(), m.Outputs[0].Mean.Terms)
}

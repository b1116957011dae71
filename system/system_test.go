package system_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/policy"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// walk ends at Normal(gain·Σu, 4·0.5²), with gain 1 unless it is changed.
const walk = `states: [x, clock]
controls: [u]
hidden: [clock]
bounds: {u: [-3, 3]}
constants: {noise: 0.5}
parameters: {gain: 1}
start: {x: "uniform(-1, 1)"}
let: {move: push + gust, push: gain * u, gust: "normal(0, noise)"}
next: {x: x + move, clock: clock + 1}
logging: {controls: {u: -x}}
task:
  start: {x: 0}
  horizon: 4
  cost: {terminal: x^2}
  constraints: [{delta: 0.1, reach: [expr: x > 0]}]
`

func parse(t testing.TB, text string) *system.System {
	s, err := system.Parse([]byte(text))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func collect(t testing.TB, s *system.System, o system.CollectOptions) *trajectory.Set {
	set, err := s.Collect(t.Context(), o)
	require.NoError(t, err)
	return set
}

func pushes(weight, first, second float64) *policy.Mixed {
	return &policy.Mixed{Format: policy.Format, Controls: []string{"u"}, Mixture: []policy.Entry{
		{Weight: weight, U: policy.Sequence{{first}, {0}, {0}, {0}}},
		{Weight: 1 - weight, U: policy.Sequence{{second}, {0}, {0}, {0}}},
	}}
}

func TestEvaluateMatchesTheClosedForm(t *testing.T) {
	o := system.EvaluateOptions{Trials: 200_000, Confidence: 0.999}
	e, err := parse(t, walk).Evaluate(t.Context(), pushes(0.7, 1, 9), o)
	require.NoError(t, err)
	risk, cost := 0.7*distuv.UnitNormal.CDF(-1)+0.3*distuv.UnitNormal.CDF(-3), 1+0.7*1+0.3*9 // 9 saturates at 3
	assert.True(t, e.Interval[0] < risk && risk < e.Interval[1] && e.Interval[1]-e.Interval[0] < 0.005, e)
	assert.True(t, e.CostInterval[0] < cost && cost < e.CostInterval[1] && e.CostInterval[1]-e.CostInterval[0] < 0.1, e)
	assert.Equal(t, e.Measured, e.Constraints[0].Measured)
}

func TestScanAndStepperDrawTheSameRuns(t *testing.T) {
	s := parse(t, strings.Replace(walk, "gain: 1", `gain: "beta(2, 3.3)"`, 1))
	o := system.EvaluateOptions{Trials: 3000, Seed: 7}
	open, err := s.Evaluate(t.Context(), pushes(1, 1, 0), o)
	require.NoError(t, err)
	closed, err := s.EvaluateController(t.Context(), func(system.Runs) system.Actor {
		return func(_ context.Context, u, _ trajectory.Batch, t int) error {
			for i := range u.Cols[0] {
				u.Cols[0][i] = float64(1 - min(t, 1))
			}
			return nil
		}
	}, o)
	require.NoError(t, err)
	assert.Equal(t, open.Failures, closed.Failures)
	assert.InEpsilon(t, open.Cost, closed.Cost, 1e-12)
}

func TestAProblemFileMayLeaveOutWhatTheSystemSays(t *testing.T) {
	s, path := parse(t, walk), filepath.Join(t.TempDir(), "task.yaml")
	require.NoError(t, os.WriteFile(path, []byte("cost: {running: x^2 + u^2}"), 0o600))
	p, err := s.LoadProblem(path)
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"x"}, {"u"}}, [][]string{p.States, p.Controls})

	require.NoError(t, os.WriteFile(path, []byte("horizon: 2\nstates: [y]"), 0o600))
	_, err = s.LoadProblem(path)
	assert.ErrorContains(t, err, "task.yaml: line 2: states")
}

func TestOnlyFeedbackLogsAnswerTheirOwnNoise(t *testing.T) {
	s := parse(t, walk)
	for feedback, want := range map[bool]float64{true: -1, false: 0} {
		set := collect(t, s, system.CollectOptions{Runs: 5000, Feedback: feedback})
		assert.Equal(t, []string{"x"}, set.StateNames)
		assert.InDelta(t, want, stat.Correlation(set.State(2, 0), set.Control(2, 0), nil), 0.05)
	}
}

func TestRunsDependOnTheSeedAlone(t *testing.T) {
	s := parse(t, walk)
	many := collect(t, s, system.CollectOptions{Runs: 5000, Seed: 3})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	assert.Equal(t, many.Fingerprints()[:1500], collect(t, s, system.CollectOptions{Runs: 1500, Seed: 3}).Fingerprints())
	assert.NotEqual(t, many.Fingerprints()[:5], collect(t, s, system.CollectOptions{Runs: 5, Seed: 4}).Fingerprints())
}

func TestGivenControlsAndOverrides(t *testing.T) {
	s, err := parse(t, walk).With(map[string]float64{"gain": 2})
	require.NoError(t, err)
	set := collect(t, s.Nominal(), system.CollectOptions{Runs: 3, Plans: system.Entries(pushes(0.5, 1, -1))})
	assert.Equal(t, []float64{2, -2, 2}, set.State(4, 0))

	set = collect(t, s, system.CollectOptions{Runs: 4000, Policy: pushes(0.25, 1, 0)})
	assert.InDelta(t, 0.25, stat.Mean(set.Control(0, 0), nil), 0.02)
	assert.Equal(t, make([]float64, 4000), set.State(0, 0))

	_, err = s.With(map[string]float64{"noice": 0})
	assert.ErrorContains(t, err, `did you mean "noise"`)
}

func TestDrawsFollowTheirDistributions(t *testing.T) {
	for draw, cdf := range map[string]func(float64) float64{
		"normal(1, 2)":      distuv.Normal{Mu: 1, Sigma: 2}.CDF,
		"uniform(-1, 3)":    distuv.Uniform{Min: -1, Max: 3}.CDF,
		"lognormal(1, 0.5)": distuv.LogNormal{Mu: 1, Sigma: 0.5}.CDF,
		"exponential(2)":    distuv.Exponential{Rate: 0.5}.CDF,
		"laplace(1, 2)":     distuv.Laplace{Mu: 1, Scale: 2}.CDF,
		"gamma(0.3, 2)":     distuv.Gamma{Alpha: 0.3, Beta: 0.5}.CDF,
		"beta(2, 5)":        distuv.Beta{Alpha: 2, Beta: 5}.CDF,
		"beta(0.5, 11.2)":   distuv.Beta{Alpha: 0.5, Beta: 11.2}.CDF,
		"student(3)":        distuv.StudentsT{Sigma: 1, Nu: 3}.CDF,

		"bernoulli(0.25) ? uniform(0, 0.25) : uniform(0.25, 1)": distuv.UnitUniform.CDF,
	} {
		const n = 20_000
		s := parse(t, fmt.Sprintf("{states: [x], controls: [u], next: {x: %q}}", draw))
		runs := collect(t, s, system.CollectOptions{Runs: n, Steps: 1, Feedback: true})
		sample := slices.Sorted(slices.Values(runs.State(1, 0)))
		gap := 0.0
		for i, v := range sample {
			gap = max(gap, math.Abs(cdf(v)-(float64(i)+0.5)/n))
		}
		assert.Less(t, gap*math.Sqrt(n), 1.95, "%s: Kolmogorov's statistic, at the 0.1%% level", draw)
	}
}

func TestFaultsNameTheLine(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"x + move", "x + mov", `line 9: next.x: column 5: unknown name "mov"`},
		{", clock: clock + 1", "", `line 9: next: the state "clock" has no equation`},
		{"gain * u", "move", "line 8: let.move: is defined by itself: move uses push uses move"},
		{"{noise:", "{x:", "line 5: constants.x: the name is already used under states"},
		{"u: -x", "u: -gain", `line 10: logging.controls.u: column 2: unknown name "gain"`},
		{"x^2", "y^2", `line 14: task.cost.terminal: column 1: unknown name "y"`},
		{"normal(0, noise)", "normal(noise)", "line 8: let.gust"},
	} {
		_, err := system.Parse([]byte(strings.Replace(walk, c.from, c.to, 1)))
		assert.ErrorContains(t, err, c.want)
	}
	diverging := parse(t, strings.Replace(walk, "x + move", "log(x - 5)", 1))
	_, err := diverging.Collect(t.Context(), system.CollectOptions{Runs: 9, Feedback: true})
	assert.ErrorContains(t, err, "x = NaN in run 0 at step 1")
	_, err = system.Open("quadroter")
	assert.ErrorContains(t, err, `did you mean "quadrotor"`)
}

func TestEveryBuiltInRecordsRuns(t *testing.T) {
	for _, name := range system.Names() {
		s, err := system.Open(name)
		require.NoError(t, err)
		set := collect(t, s, system.CollectOptions{Runs: 2})
		assert.NotEqual(t, set.Fingerprints()[0], set.Fingerprints()[1], name)
		require.NoError(t, s.Close())
	}
}

// The equations are written out again here, with gonum's random numbers.
func TestBuiltInsAreListedByTheirOwnDescriptions(t *testing.T) {
	for _, name := range system.Names() {
		s, err := system.Open(name)
		require.NoError(t, err)
		description, err := system.Description(name)
		require.NoError(t, err)
		assert.Equal(t, s.Description, description)
	}
}

func TestQuadrotorAgreesWithAPlainSimulation(t *testing.T) {
	s, err := system.Open("quadrotor")
	require.NoError(t, err)
	const n = 20_000
	plan := trajectory.NewSet(nil, s.Controls, 1, 15)
	plan.Control(0, 0)[0], plan.Control(1, 0)[0] = 1, 0.5
	got := collect(t, s.StartingAt(s.Task.Start), system.CollectOptions{Runs: n, Plans: plan}).State(15, 0)
	source, want := rand.NewPCG(1, 2), make([]float64, n)
	for i := range want {
		mass := 0.9 + 0.2*distuv.Beta{Alpha: 2, Beta: 2, Src: source}.Rand()
		drag := 0.02 * distuv.Beta{Alpha: 2, Beta: 5, Src: source}.Rand()
		v := 0.0
		for step := range 15 {
			a := plan.Control(step, 0)[0]/mass - drag*math.Abs(v)*v
			want[i] += v + a/2 + distuv.Normal{Sigma: 0.1, Src: source}.Rand()
			v += a
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	assert.Less(t, stat.KolmogorovSmirnov(got, nil, want, nil)*math.Sqrt(n/2), 1.95)
}

// drift is a system as a Go value.
type drift struct{}

func (drift) Step(_ context.Context, next, x, u trajectory.Batch, t int, seeds []uint64) error {
	for i, seed := range seeds {
		next.Cols[0][i] = x.Cols[0][i] + u.Cols[0][i] + 0.5*rand.New(rand.NewPCG(seed, uint64(t))).NormFloat64()
	}
	return nil
}

func TestGoValueMatchesTheClosedForm(t *testing.T) {
	s, err := system.New(system.Definition{
		States: []string{"x"}, Controls: []string{"u"}, Simulator: drift{}, Task: parse(t, walk).Task,
	})
	require.NoError(t, err)
	e, err := s.Evaluate(t.Context(), pushes(1, 1, 0), system.EvaluateOptions{Trials: 20_000})
	require.NoError(t, err)
	assert.InDelta(t, distuv.UnitNormal.CDF(-1), e.Risk, 0.01)
}

func ExampleSystem_Evaluate() {
	s, err := system.Parse([]byte(`
states: [x]
controls: [u]
next:
  x: x + u + normal(0, 1)
task:
  constraints: [{delta: 0.05, reach: [expr: x > 0]}]
`))
	if err != nil {
		panic(err)
	}
	push := &policy.Mixed{
		Format: policy.Format, Controls: []string{"u"}, Mixture: []policy.Entry{{Weight: 1, U: policy.Sequence{{2}}}},
	}
	e, err := s.Evaluate(context.Background(), push, system.EvaluateOptions{})
	if err != nil {
		panic(err)
	}
	fmt.Printf("risk %.2f\n", e.Risk)
	// Output: risk 0.02
}

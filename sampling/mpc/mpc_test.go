package mpc

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/score"
	"example.com/planner/problem"
	"example.com/planner/sampling"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

var ctx = context.Background()

func open(t testing.TB, nameOrYAML string) *system.System {
	t.Helper()
	sys, err := system.Open(nameOrYAML)
	if strings.Contains(nameOrYAML, "\n") {
		sys, err = system.Parse([]byte(nameOrYAML))
	}
	require.NoError(t, err)
	return sys
}

func preset(t testing.TB, name string, family sampling.Kind, samples int) sampling.Method {
	t.Helper()
	m, err := sampling.Preset(name)
	require.NoError(t, err)
	m.Family, m.Samples = family, samples
	return m
}

func run(t *testing.T, sys *system.System, o Options) *Result {
	t.Helper()
	r, err := Run(ctx, sys, o)
	require.NoError(t, err)
	return r
}

var families = []sampling.Kind{sampling.Gaussian, sampling.Mixture, sampling.Stein}

type idle struct{}

func (idle) Act(context.Context, []float64, []float64, int) error { return nil }
func (idle) Health() sampling.Health                              { return sampling.Health{} }

func TestBuiltInTasksAreDoneAndDoingNothingFailsThem(t *testing.T) {
	for _, name := range []string{"pendulum", "cartpole", "planar", "pointmass", "quadcopter", "quadrotor"} {
		setup, err := Prepare(ctx, open(t, name), Options{Method: sampling.Method{Samples: 256}})
		require.NoError(t, err)
		controlled, err := setup.Run(ctx)
		require.NoError(t, err)
		assert.InDelta(t, 1, controlled.SuccessRate, 0, name)
		left, err := setup.RunWith(ctx, func(uint64, bool) (Actor, error) { return idle{}, nil })
		require.NoError(t, err)
		assert.Zero(t, left.SuccessRate, name)
	}
}

func TestEveryMethodAndFamilySwingsThePendulumUp(t *testing.T) {
	sys := open(t, "pendulum")
	for _, name := range sampling.PresetNames() {
		for _, family := range families {
			r := run(t, sys, Options{Method: preset(t, name, family, 256), Steps: 50})
			assert.Less(t, r.Cost, 100.0, "%s %s; hanging costs 493", name, family)
		}
	}
}

// regulator is x ← x + u from x = 4, at a cost of x² + u² for 6 steps. The other arguments move it without changing it.
func regulator(origin, unit, gain, base float64) string {
	return fmt.Sprintf(`
states: [x]
controls: [u]
bounds: {u: [%[5]g, %[6]g]}
next: {x: x + u / %[2]g}
task:
  start: {x: %[7]f}
  horizon: 6
  cost: {running: "%[4]g + %[3]g * ((x - %[1]f)^2 + (u / %[2]g)^2)"}`,
		origin, unit, gain, base, -3*unit, 3*unit, origin+4)
}

func TestCostIsNearRiccatisWhateverTheUnits(t *testing.T) {
	p := 0.0
	for range 6 {
		p = 1 + p/(1+p)
	}
	for _, c := range []struct {
		origin, unit, gain, base float64
		precision                int
	}{
		{0, 1, 1, 0, 32}, {0, 1000, 1, 0, 32}, {0, 1, 1e-12, 0, 32}, {0, 1, 1e12, 0, 32},
		{5e6, 1, 1, 0, 64}, {0, 1, 1, 1e9, 64}, {0, 1, 1e60, 0, 64},
	} {
		r := run(t, open(t, regulator(c.origin, c.unit, c.gain, c.base)), Options{})
		assert.InEpsilon(t, 16*p, (r.Cost-6*c.base)/c.gain, 0.005, "%+v", c)
		assert.Equal(t, c.precision, r.Precision, "%+v", c)
	}
}

func TestAnUnboundedControlIsSampledInItsOwnUnit(t *testing.T) {
	unbounded := func(unit float64) *Result {
		return run(t, open(t, regexp.MustCompile("bounds.*").ReplaceAllString(regulator(0, unit, 1, 0), "")), Options{})
	}
	plain, milli := unbounded(1), unbounded(1000)
	assert.InEpsilon(t, 1000*plain.Std["u"], milli.Std["u"], 0.02)
	assert.InEpsilon(t, run(t, open(t, regulator(0, 1, 1, 0)), Options{}).Cost, milli.Cost, 0.005)
}

func TestSinglePrecisionLosesNothing(t *testing.T) {
	sys, costs := open(t, "cartpole"), map[int]*Result{}
	for _, precision := range []int{32, 64} {
		costs[precision] = run(t, sys, Options{Method: sampling.Method{Samples: 256}, Precision: precision, Steps: 20})
	}
	assert.InEpsilon(t, costs[64].Cost, costs[32].Cost, 1e-3)
}

const field = `
states: [x, y]
controls: [u, v]
bounds: {u: [-1.5, 1.5], v: [-1.5, 1.5]}
next: {x: "x + u + normal(0, 0.02)", y: "y + v + normal(0, 0.02)"}
task:
  start: {x: 0, y: 0}
  horizon: 12
  cost: {running: u^2 + v^2}
  constraints:
    - delta: 0.05
      avoid: [{box: {x: [2.999, 3.001], y: [-1, 1]}}]
      reach: [{expr: x > 6 && abs(y) < 0.5}, {ball: {axes: [x, y], center: [1, -2], radius: 0.5}, steps: [2, 6]}]
    - delta: 0.05
      stay: [{box: {y: [-2.5, 2.5]}}]`

func TestAThinWallAWaypointAndTwoConstraints(t *testing.T) {
	sys := open(t, field)
	r := run(t, sys, Options{Trials: 8, Paths: 8})
	assert.InDelta(t, 1, r.SuccessRate, 0.13)
	assert.Less(t, r.Cost, 10.0)

	for _, r := range []*Result{r, run(t, sys, Options{Trials: 8, Paths: 8, Penalty: 1})} {
		scores, err := score.Runs(ctx, r.Problem, r.Paths)
		require.NoError(t, err)
		for i, trial := range r.Outcomes {
			assert.InEpsilon(t, scores.Cost[i], trial.Cost, 1e-12)
			assert.Equal(t, scores.Fails[0][i]+scores.Fails[1][i] > 0, trial.Failed)
		}
	}
}

func TestALowPenaltyTradesRiskForCost(t *testing.T) {
	careful := run(t, open(t, field), Options{Trials: 2})
	careless := run(t, open(t, field), Options{Trials: 2, Penalty: 1e-3})
	assert.Less(t, careless.Cost, careful.Cost/2)
	assert.InDelta(t, 1, careless.Risk, 0)
}

func TestAOneSidedControlDoesNotStartOnItsBound(t *testing.T) {
	// Nothing bakes below 120 degrees, so samples around no power all miss the goal alike.
	oven := open(t, `states: [heat, crust]
controls: [power]
bounds: {power: [0, 3000]}
next: {heat: 0.94 * heat + 0.006 * power, crust: "crust + max(heat - 100, 0) / 2000"}
task:
  horizon: 40
  cost: {running: power / 1e5}
  constraints: [{delta: 0.05, reach: [box: {crust: [0.5, 0.9]}]}]`)
	assert.InDelta(t, 1, run(t, oven, Options{}).SuccessRate, 0)
}

func TestACVaRGetsNoisePathsByDefault(t *testing.T) {
	r := run(t, open(t, "pendulum"), Options{Steps: 1, Method: sampling.Method{Risk: sampling.CVaR{Level: 0.9}}})
	assert.Greater(t, r.Rollouts, 1)
}

func TestACrashFreezesTheStateAndIsChargedOnce(t *testing.T) {
	r := run(t, open(t, `
states: [x]
controls: [u]
next: {x: x + 1}
task: {start: {x: 0}, horizon: 5, cost: {running: x}, constraints: [{delta: 0.1, stay: [{expr: x < 1.5}]}]}
mpc: {crash: 100}`), Options{})
	assert.InDelta(t, 0+1+2+2+2+100, r.Cost, 0)
	assert.InDelta(t, 1, r.Risk, 0)
}

func TestOpenLoopPlans(t *testing.T) {
	sys := open(t, `
states: [x]
controls: [u]
next: {x: x + u}
task: {start: {x: 0}, horizon: 10, cost: {running: u^2, terminal: 10 * (x - 10)^2}}`)
	for _, knots := range []int{0, 2, 4} {
		setup, err := Prepare(ctx, sys, Options{Knots: knots, Warmup: 60})
		require.NoError(t, err)
		plan, health, err := setup.Plan(ctx)
		require.NoError(t, err)
		require.Len(t, plan, 10)
		for _, row := range plan {
			assert.InDelta(t, 100./101, row[0], 0.15, "%d knots", knots)
		}
		assert.EqualValues(t, 60*1024+8, health.Rollouts)
	}
}

func TestControllerFitsEvaluate(t *testing.T) {
	sys := open(t, regulator(0, 1, 1, 0))
	setup, err := Prepare(ctx, sys, Options{})
	require.NoError(t, err)
	var finished atomic.Int64
	controller := setup.Controller(func(sampling.Health) { finished.Add(1) })
	e, err := sys.EvaluateController(ctx, controller, system.EvaluateOptions{Trials: 3})
	require.NoError(t, err)
	assert.InEpsilon(t, run(t, sys, Options{}).Cost, e.Cost, 0.005)
	assert.EqualValues(t, 3, finished.Load())
}

type integrator struct{}

func (integrator) Step(_ context.Context, next, x, u trajectory.Batch, _ int, _ []uint64) error {
	for i := range next.Cols[0] {
		next.Cols[0][i] = x.Cols[0][i] + u.Cols[0][i]
	}
	return nil
}

func TestAGoSimulatorGivesWhatItsEquationsGive(t *testing.T) {
	equations := open(t, regulator(0, 1, 1, 0))
	d := equations.Definition
	d.Next, d.Simulator, d.MPC = nil, integrator{}, Settings{Samples: 100}
	running := func(x, u []float64, _ int) float64 { return x[0]*x[0] + u[0]*u[0] }
	d.Task = &problem.Problem{Start: d.Task.Start, Horizon: 6, Cost: problem.Cost{RunningFunc: running}}
	sys, err := system.New(d)
	require.NoError(t, err)
	want := run(t, equations, Options{Method: sampling.Method{Samples: 100}, Precision: 64}).Cost
	assert.InEpsilon(t, want, run(t, sys, Options{}).Cost, 1e-9)
}

const unknownGain = `
states: [x]
controls: [u]
bounds: {u: [-1, 1]}
parameters: {gain: "uniform(-1, 3)"}
start: {x: "normal(0, 0.1)"}
next: {x: "x + gain * u + normal(0, 0.02)"}
task: {start: {x: 0}, horizon: 30, cost: {running: (x - 3)^2 + u^2}}`

func TestTheFilterLearnsWhatTheModelGetsWrong(t *testing.T) {
	model := open(t, unknownGain)
	plant, err := model.With(map[string]float64{"gain": -0.5})
	require.NoError(t, err)
	o := Options{Method: preset(t, "rs3", "", 64), Model: model, Horizon: 8}
	assert.Less(t, run(t, plant, o).Outcomes[0].Final["x"], 0.0, "the prior's mean has the wrong sign")
	o.Observation = map[string]float64{"x": 0.1}
	trial := run(t, plant, o).Outcomes[0]
	assert.InDelta(t, 3, trial.Final["x"], 0.4)
	assert.InDelta(t, -0.5, trial.Estimates["gain"].Mean, 0.1)
}

func TestJumpsHitThePlantAtTheirRate(t *testing.T) {
	sys := open(t, "states: [x]\ncontrols: [u]\nbounds: {u: [-1, 1]}\nnext: {x: u}\n"+
		"task: {horizon: 50000, cost: {running: x^2}}")
	setup, err := Prepare(ctx, sys, Options{Jumps: sampling.Jumps{Probability: 0.1, Std: []float64{3}}})
	require.NoError(t, err)
	r, err := setup.RunWith(ctx, func(uint64, bool) (Actor, error) { return idle{}, nil })
	require.NoError(t, err)
	assert.InEpsilon(t, 0.1*9, r.Cost/50000, 0.08)
}

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	sys := open(t, "cartpole")
	for _, family := range families {
		o := Options{Method: preset(t, "rs3", family, 200), Trials: 2, Steps: 4, Warmup: 2}
		runtime.GOMAXPROCS(1)
		want := run(t, sys, o)
		runtime.GOMAXPROCS(3)
		assert.Equal(t, want, run(t, sys, o), family)
	}
}

func TestAControlStepAllocatesNothing(t *testing.T) {
	sys := open(t, field)
	for _, name := range sampling.PresetNames() {
		for _, family := range families {
			setup, err := Prepare(ctx, sys, Options{Method: preset(t, name, family, 256), Knots: 5, Warmup: 1})
			require.NoError(t, err)
			c, err := setup.NewController(ctx, 0, true)
			require.NoError(t, err)
			u, x, step := make([]float64, 2), make([]float64, 2), 0
			act := func() { err = c.Act(ctx, u, x, step); step++ }
			act()
			assert.Zero(t, testing.AllocsPerRun(10, act), "%s %s", name, family)
			require.NoError(t, err)
		}
	}
}

func TestTuningRepairsBadSettings(t *testing.T) {
	sys := open(t, "pendulum")
	bad := Options{Method: sampling.Method{Weighting: sampling.Elite{Fraction: 0.9}, Samples: 64}, Steps: 40, Trials: 2}
	tuned, err := Tune(ctx, sys, bad, 9, 2)
	require.NoError(t, err)
	assert.Less(t, run(t, sys, tuned).Cost, 0.8*run(t, sys, bad).Cost)
}

func TestErrors(t *testing.T) {
	const plain = "states: [x]\ncontrols: [u]\nnext: {x: x + u}\n"
	const tasked = plain + "task: {horizon: 5, cost: {running: x^2}}\n"
	for _, c := range []struct {
		yaml string
		o    Options
		want string
	}{
		{plain, Options{}, "nothing to optimise"},
		{plain + "task: {cost: {running: x}}", Options{}, "no horizon"},
		{
			plain + "task: {horizon: 2, cost: {running: sqrt(-1 - x^2)}}", Options{},
			"no rollout from the start has a finite cost",
		},
		{tasked + "mpc:\n  horizn: 3", Options{}, "line 6"},
		{tasked + "mpc:\n  std: {w: 1}", Options{}, "line 6"},
		{tasked + "mpc:\n  samples: -3", Options{}, "line 6"},
		{tasked + "mpc:\n  success: {expr: z > 1}", Options{}, "line 6"},
		{tasked + "mpc:\n  task: {cost: {running: z}}", Options{}, "line 6"},
		{tasked, Options{Std: map[string]float64{"u": math.NaN()}}, "out of range"},
		{tasked, Options{Steps: math.MaxInt}, "number of steps"},
		{tasked, Options{Trials: -1}, "number of trials"},
		{tasked, Options{Observation: map[string]float64{}}, "no observation noise"},
		{tasked, Options{Model: open(t, "pendulum")}, "must list the controls"},
	} {
		_, err := Run(ctx, open(t, c.yaml), c.o)
		assert.ErrorContains(t, err, c.want)
	}
}

func BenchmarkControlStep(b *testing.B) {
	for _, name := range []string{"cartpole", "planar", "quadcopter"} {
		for _, method := range []string{"mppi", "rs3"} {
			for _, family := range families {
				for _, samples := range []int{256, 4096} {
					b.Run(fmt.Sprint(name, "/", method, "/", family, "/", samples), func(b *testing.B) {
						o := Options{Method: preset(b, method, family, samples), Steps: b.N, Warmup: 1}
						r, err := Run(ctx, open(b, name), o)
						require.NoError(b, err)
						b.ReportMetric(float64(b.Elapsed())/float64(r.Health.Rollouts*int64(r.Horizon)), "ns/sample-step")
					})
				}
			}
		}
	}
}

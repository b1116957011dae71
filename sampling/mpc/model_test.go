package mpc

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"example.com/planner/internal/score"
	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/sampling"
	"example.com/planner/system"
)

const follower = "states: [x]\ncontrols: [u]\nbounds: {u: [-4, 4]}\nnext: {x: u}\n"

var thorough = sampling.Method{Samples: 256, Iterations: 12}

func TestRatesAreKeptAndPlannedFor(t *testing.T) {
	// To be at 3 with the last control, at the least effort, it must climb at its full rate from step 2 on.
	sys := open(t, follower+"task: {horizon: 5, rates: {u: [-1, 1]}, cost: {running: u^2, terminal: 100 * abs(x - 3)}}")
	o := Options{Method: thorough, Paths: 1}
	setup, err := Prepare(ctx, sys, o)
	require.NoError(t, err)
	plan, _, err := setup.Plan(ctx)
	require.NoError(t, err)
	for step, u := range run(t, sys, o).Paths.U {
		assert.InDelta(t, max(step-1, 0), u, 0.25, step)
	}
	for _, u := range [][]float64{run(t, sys, o).Paths.U, slices.Concat(plan...)} {
		assert.LessOrEqual(t, floats.Max(floats.SubTo(make([]float64, 4), u[1:], u[:4])), 1.0)
		assert.InDelta(t, 3, u[4], 0.1)
	}
}

func TestAMoveCostsFromTheControlThatWasApplied(t *testing.T) {
	// u0² + (u1 − 3)² + (u1 − u0)² is least at 1 and 2. Forgetting u0 would make u1 3, or 1.5.
	sys := open(t, follower+"task: {horizon: 2, cost: {running: (u - 3 * t)^2 + (u - prev(u))^2}}")
	r := run(t, sys, Options{Method: thorough, Paths: 1})
	assert.InDeltaSlice(t, []float64{1, 2}, r.Paths.U, 0.1)
	assert.InDelta(t, 3, r.Cost, 0.02)
}

func TestARegionOnAControlBinds(t *testing.T) {
	sys := open(t, follower+`exogenous: {cap: 1 + t}
task: {horizon: 3, cost: {running: -u}, constraints: [{delta: 0.1, stay: [expr: u <= cap]}]}`)
	r := run(t, sys, Options{Method: thorough, Paths: 1})
	assert.Zero(t, r.Risk)
	assert.InDeltaSlice(t, []float64{1, 2, 3}, r.Paths.U, 0.25)
}

func TestThePreviewIsAllThatIsKnownOfASignal(t *testing.T) {
	const task = `exogenous: {goal: "normal(0, 1)"}
task: {horizon: 8, preview: %d, cost: {running: "t > 0 ? (x - goal)^2 / 7 : 0"}}`
	for preview, want := range []float64{1, 0} {
		sys := open(t, follower+fmt.Sprintf(task, preview))
		o := Options{Method: sampling.Method{Samples: 64, Iterations: 12}, Horizon: 2, Trials: 60, Paths: 60}
		r := run(t, sys, o)
		assert.InDelta(t, want, r.Cost, 0.15)
		scores, err := score.Runs(ctx, r.Problem, r.Paths)
		require.NoError(t, err)
		assert.InDelta(t, scores.Cost[3], r.Outcomes[3].Cost, 1e-9)

		setup, err := Prepare(ctx, sys, o)
		require.NoError(t, err)
		e, err := sys.EvaluateController(ctx, setup.Controller(nil), system.EvaluateOptions{Trials: 60})
		require.NoError(t, err)
		assert.InDelta(t, want, e.Cost, 0.15)
	}
}

func TestTheFilterSeesSignalsAsTheyAre(t *testing.T) {
	sys := open(t, `states: [x]
controls: [u]
bounds: {u: [-6, 6]}
exogenous: {wind: "normal(0, 1)"}
next: {x: "x + u + wind + normal(0, 0.02)"}
task: {horizon: 10, cost: {running: x^2 / 10}}`)
	o := Options{Method: thorough, Horizon: 1, Trials: 4, Observation: map[string]float64{"x": 0.05}}
	assert.Less(t, run(t, sys, o).Cost, 0.05, "a wind that it missed would cost 0.9")
}

// delayed has a dead time of two steps, which its logs do not show.
const delayed = `states: [x, first, second]
hidden: [first, second]
controls: [u]
bounds: {u: [-2, 2]}
exogenous: {wind: "normal(0, 0.3)"}
start: {x: "uniform(-1, 1)"}
next: {x: "0.9 * x + second + wind + normal(0, 0.1)", first: u, second: first}
task:
  horizon: 12
  preview: 3
  cost: {running: "t >= 7 ? (x - 1)^2 / 5 : 0"}
`

func learn(t *testing.T, sys *system.System, o system.CollectOptions) *system.System {
	log, err := sys.Collect(ctx, o)
	require.NoError(t, err)
	m, err := planner.FitFor(ctx, log, sys.Task, planner.Options{})
	require.NoError(t, err)
	learned, err := m.System(ctx, sys.Task)
	require.NoError(t, err)
	return learned
}

var logKinds = map[string]system.CollectOptions{"episodes": {Runs: 600}, "one recording": {Runs: 1, Steps: 7200}}

func TestALearnedModelStandsInForAPlantWithDeadTime(t *testing.T) {
	sys := open(t, delayed)
	for kind, log := range logKinds {
		learned := learn(t, sys, log)
		// With the wind foreseen, only the noise of the last three steps is left: 0.1²·(1 + 0.9² + 0.9⁴).
		const least = 0.02466
		o := Options{Method: sampling.Method{Samples: 128, Iterations: 10}, Horizon: 4, Trials: 60, Model: learned}
		acted := run(t, sys, o)
		assert.InDelta(t, 1.2*least, acted.Cost, 0.5*least, kind)
		assert.Nil(t, acted.Estimate, kind)

		imagined := run(t, learned, o)
		assert.InDelta(t, 1.2*least, imagined.Cost, 0.6*least, kind)
		assert.Equal(t, system.Estimated, imagined.Basis, kind)
		assert.Len(t, imagined.Outcomes[0].Final, 1, kind)
	}
}

// An unlogged speed can only be told from the readings' increments, noise included.
func TestTheMemoryOfALearnedModelFollowsTheReadings(t *testing.T) {
	sys := open(t, `states: [x, speed]
hidden: [speed]
controls: [u]
bounds: {u: [-1, 1]}
let: {faster: "0.8 * speed + u + normal(0, 0.1)"}
next: {x: 0.9 * x + faster, speed: faster}
task: {horizon: 30, cost: {running: x^2 / 29}}`)
	o := Options{Method: sampling.Method{Samples: 128, Iterations: 8}, Horizon: 1, Trials: 30}
	o.Model = learn(t, sys, system.CollectOptions{Runs: 300})
	assert.InDelta(t, 0.01, run(t, sys, o).Cost, 0.002, "dead-beat control leaves one step's noise")
}

func TestEvaluatingOnALearnedModelEstimatesTheTruth(t *testing.T) {
	sys := open(t, delayed+"  start: {x: 0.5}\n  constraints: [{name: end, delta: 0.1, reach: [expr: x > 0]}]")
	learned := learn(t, sys, logKinds["episodes"])
	plan := &policy.Mixed{Controls: sys.Controls, Mixture: []policy.Entry{{Weight: 1}}}
	for step := range 12 {
		plan.Mixture[0].U = append(plan.Mixture[0].U, []float64{0.5 - 0.1*float64(step)})
	}
	truth, err := sys.Evaluate(ctx, plan, system.EvaluateOptions{})
	require.NoError(t, err)
	e, err := learned.Evaluate(ctx, plan, system.EvaluateOptions{})
	require.NoError(t, err)
	assert.InEpsilon(t, truth.Cost, e.Cost, 0.1)
	assert.InDelta(t, truth.Risk, e.Risk, 0.06)
	assert.Equal(t, 600, e.Scenarios)
	assert.Less(t, e.Outside, 0.05)

	plan.Mixture[0].U[5][0] = 20
	e, err = learned.Evaluate(ctx, plan, system.EvaluateOptions{})
	require.NoError(t, err)
	assert.InDelta(t, 1, e.Outside, 0)
}

func TestALearnedModelKeepsAControllerToTheLoggedRange(t *testing.T) {
	sys := open(t, `states: [x]
controls: [u]
bounds: {u: [-9, 9]}
next: {x: "0.5 * x + u + normal(0, 0.1)"}
logging: {controls: {u: "uniform(-1, 1)"}}
task: {horizon: 4, cost: {running: -u}}`)
	learned := learn(t, sys, system.CollectOptions{Runs: 200})
	assert.InDelta(t, -4, run(t, sys, Options{Model: learned}).Cost, 0.1)

	_, err := Run(ctx, sys, Options{Model: learned, Observation: map[string]float64{"x": 1}})
	require.ErrorContains(t, err, "the filter needs a simulator")
	hiddenCost := &problem.Problem{States: []string{"second"}, Cost: problem.Cost{Running: "second"}}
	_, err = Run(ctx, open(t, delayed), Options{Model: learned, Problem: hiddenCost})
	assert.ErrorContains(t, err, "must have the states and signals of the task")
}

package planner_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/planner"
	"example.com/planner/trajectory"
)

func TestAStartInsideALimitIsABadStart(t *testing.T) {
	p := parse(t, `{states: [x], controls: [u], start: {x: 0}, constraints: [{delta: 0.1, avoid: [expr: x < 0.1]}]}`)
	for _, o := range []planner.Options{{}, {Refine: true}, byDP(2)} {
		refusal := declined(t, walks(400, 0, 1), p, o)
		assert.Equal(t, planner.BadStart, refusal.Kind)
		assert.NotContains(t, refusal.Cause, "other candidates would help")
	}
	p.Start = nil
	assert.Regexp(t, `(5|6)\d% of the starts already break it`,
		declined(t, walks(400, 0, 1), p, planner.Options{}).Cause)
}

func TestAControlThatIsAnExactLawIsNotIdentified(t *testing.T) {
	const definition = `
states: [x, v]
controls: [u]
constants: {dither: 0}
start: {x: "uniform(-1, 1)"}
next: {x: "x + 0.5 * v + normal(0, 0.01)", v: "0.8 * v + 0.5 * u + normal(0, 0.03)"}
logging: {controls: {u: "0.3 * (4 - x) - 0.6 * v + dither * normal(0, 1)"}}
task:
  start: {x: 0, v: 0}
  horizon: 12
  cost: {running: u^2}
  constraints: [{delta: 0.1, reach: [box: {x: [3, 5]}]}]`
	s := plant(definition)
	refusal := declined(t, record(t, s, 400, 0), s.Task, planner.Options{})
	assert.Equal(t, planner.NotIdentified, refusal.Kind)
	assert.Contains(t, refusal.Cause, "test signal")
	assert.Zero(t, refusal.RunsNeeded, "more of the same would not help")

	dithered := must(s.With(map[string]float64{"dither": 0.1}))
	mixed := solve(t, record(t, dithered, 400, 0), s.Task, planner.Options{}).Policy
	assert.LessOrEqual(t, truthOf(t, s, mixed).Risk, 0.1)
}

func TestDeadTimeInAnOpenLoopLogIsNotFeedback(t *testing.T) {
	s := plant(`
states: [x, a, b, c, d, e]
hidden: [a, b, c, d, e]
controls: [u]
start: {x: "normal(0, 0.2)"}
next: {x: "0.9 * x + e + normal(0, 0.1)", a: u, b: a, c: b, d: c, e: d}
logging: {draws: {level: "uniform(0.2, 0.8)"}, controls: {u: "level + normal(0, 0.2)"}}
task:
  start: {x: 0}
  horizon: 16
  cost: {running: u^2}
  constraints: [{delta: 0.05, reach: [expr: x > 3]}]`)
	result := solve(t, logOf(t, s, 500, 0), s.Task, planner.Options{})
	assert.False(t, result.Feedback.Detected)
	assert.Empty(t, result.Findings)
	assert.LessOrEqual(t, truthOf(t, s, result.Policy).Risk, 0.05)
}

func TestAHeadingInDegreesMayCrossItsSeam(t *testing.T) {
	runs := walks(800, 0, 1)
	want := solve(t, runs, parse(t, passFour), planner.Options{}).Policy
	for i, x := range runs.X {
		runs.X[i] = math.Remainder(170+5*x, 360)
	}
	p := parse(t, `{states: [x], controls: [u], degrees: [x], start: {x: 170}, cost: {running: u^2},
constraints: [{delta: 0.05, avoid: [box: {x: [-20, 20]}], reach: [box: {x: [-170, -90]}]}]}`)
	got := solve(t, runs, p, planner.Options{}).Policy
	assert.InEpsilon(t, want.Cost, got.Cost, 0.02)
	assert.LessOrEqual(t, endsBelow(got, 4), 0.05)
}

func TestTheAdvisedDeltaCanBeMet(t *testing.T) {
	narrow := parse(t, strings.Replace(passFour, "expr: x >= 4", "box: {x: [4.6, 5.4]}", 1))
	for name, c := range map[string]struct {
		runs    *trajectory.Set
		options planner.Options
	}{
		"logged plans": {walks(400, 0, 1), planner.Options{}},
		"feedback log": {walks(400, 0.6, 2), planner.Options{}},
		"few runs":     {walks(40, 0, 3), planner.Options{}},
		"residual":     {walks(400, 0, 4), planner.Options{Estimator: planner.Residual}},
		"streamed":     {walks(1000, 0, 5), planner.Options{SampleRuns: planner.MinSampleRuns}},
		"refined":      {walks(400, 0, 6), planner.Options{Refine: true}},
		"dp":           {walks(400, 0.6, 8), byDP(4)},
		"closed loop":  {walks(400, 0.6, 7), planner.Options{ClosedLoop: true}},
	} {
		t.Run(name, func(t *testing.T) {
			advised := declined(t, c.runs, narrow, c.options).SmallestDelta
			require.Less(t, advised, 0.95)
			for _, delta := range []float64{advised, 1.05 * advised} {
				solve(t, c.runs, narrow.WithDelta(delta), c.options)
			}
		})
	}
}

func TestTheAdvisedNumberOfRunsIsEnough(t *testing.T) {
	p, o := parse(t, passFour), planner.Options{Candidates: steady(1.07)} // fails 0.022 of the time
	refusal := declined(t, walks(200, 0, 1), p, o)
	require.Equal(t, planner.TooFewRuns, refusal.Kind, refusal)
	solve(t, walks(refusal.RunsNeeded, 0, 1), p, o)
}

func TestStatingThatNoiseIsFreshLiftsTheDoubt(t *testing.T) {
	s := plant(`
states: [x]
controls: [u]
bounds: {u: [-0.12, 0.12]}
start: {x: "uniform(-1.5, 1.5)"}
next: {x: "x + u + normal(0, 0.08)"}
task:
  start: {x: 0}
  horizon: 12
  cost: {running: u^2}
  constraints: [{delta: 0.05, stay: [box: {x: [-0.5, 0.5]}]}]`)
	runs := logOf(t, s, 3000, 1)
	assert.Contains(t, declined(t, runs, s.Task, byDP(4)).Cause, "fresh_noise: true")
	s.Task.FreshNoise = true
	assert.LessOrEqual(t, truthOf(t, s, solve(t, runs, s.Task, byDP(4)).Policy).Risk, 0.05)
}

func TestCandidatesThatBreakARateAreNamed(t *testing.T) {
	p := parse(t, strings.Replace(passFour, "cost:", "rates: {u: [-0.001, 0.001]}, cost:", 1))
	refusal := declined(t, walks(400, 0, 1), p, planner.Options{})
	assert.Equal(t, 400, refusal.SetAside.OutsideBounds)
	assert.Contains(t, refusal.Cause, "--refine")
	solve(t, walks(400, 0, 1), p, planner.Options{Refine: true})
}

func TestDriftIsBlamedWhereItDecides(t *testing.T) {
	b := ageing(t, 0)
	p := parse(t, `{states: [x], controls: [u], start: {x: 30},
constraints: [{delta: 0.1, reach: [box: {x: [74, 82]}]}]}`)
	refusal := declined(t, b.runs, p, planner.Options{})
	assert.Equal(t, planner.Drift, refusal.Kind, refusal)
	solve(t, record(t, b.plant, b.runs.Len(), 0), p, planner.Options{})
}

// The state follows its control exactly, but by a rule that no model finds.
func TestAPoorModelBlamesItself(t *testing.T) {
	s := plant(`
states: [x]
controls: [u]
next: {x: "sin(500 * u)"}
logging: {controls: {u: "uniform(0, 1)"}}
task: {horizon: 4, constraints: [{delta: 0.1, reach: [expr: x > 0]}]}`)
	refusal := declined(t, logOf(t, s, 400, 0), s.Task, planner.Options{})
	assert.Equal(t, planner.PoorModel, refusal.Kind)
	assert.Regexp(t, `at step \d its error in x`, refusal.Cause)
}

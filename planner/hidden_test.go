package planner_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/system"
)

// warmWalls give up their heat over many horizons.
const warmWalls = `
states: [room, wall]
hidden: [wall]
controls: [heat]
bounds: {heat: [0, 1]}
start: {room: "uniform(20, 22)", wall: 24}
next:
  room: room + 3 * heat + 0.2 * (wall - room) + 0.1 * (5 - room) + normal(0, 0.1)
  wall: wall + 0.03 * (room - wall)
logging:
  draws: {aim: "uniform(18.5, 23)"}
  controls: {heat: "0.5 + 0.15 * (aim - room) + normal(0, 0.1)"}
task:
  horizon: 80
  cost: {running: heat}
  constraints: [{delta: 0.05, stay: [expr: room > 19.5]}]`

func TestAnOngoingLawDoesNotLiveOffASlowState(t *testing.T) {
	logged := strings.Replace(warmWalls, "hidden: [wall]", "", 1)
	for name, s := range map[string]*system.System{"hidden": plant(warmWalls), "logged": plant(logged)} {
		short, late := s.Task.Clone(), s.Task.Clone()
		short.Horizon, short.Ongoing = 8, true
		result := solve(t, record(t, s, 400, 0), short, planner.Options{ClosedLoop: true})

		late.Horizon = 808
		late.Constraints[0].Stay = []problem.Region{{Expr: "room > 19.5", Steps: &problem.Window{801, 808}}}
		truth := must(s.Evaluate(t.Context(), result.Policy, system.EvaluateOptions{Problem: late, Trials: 4000}))
		assert.LessOrEqual(t, truth.Constraints[0].Risk, 0.05, name)
	}
}

// slowValve travels by at most 0.15 a step, and its position is not logged.
const slowValve = `
states: [x, valve]
hidden: [valve]
controls: [u]
bounds: {u: [0, 1]}
start: {x: "normal(30, 2)"}
let: {moved: "valve + clip(u - valve, -0.15, 0.15)"}
next: {valve: moved, x: "x + 10 * moved - 0.1 * (x - 20) + normal(0, 0.4)"}
logging:
  draws: {aim: "uniform(66, 88)", kp: "uniform(0.01, 0.04)"}
  controls: {u: "(aim - 20) / 100 + kp * (aim - x) + normal(0, 0.05)"}
task:
  horizon: 24
  cost: {running: u}
  constraints: [{delta: 0.05, stay: [{expr: x > 70, steps: [18, 24]}]}]`

func TestALawAllowsForAValveOfLimitedSpeed(t *testing.T) {
	s := plant(slowValve)
	result := solve(t, record(t, s, 1000, 0), s.Task, planner.Options{ClosedLoop: true})
	assert.Contains(t, result.Model, "an actuator of limited speed")
	truth := truthOf(t, s, result.Policy)
	assert.LessOrEqual(t, truth.Risk, 0.05)
	assert.InEpsilon(t, truth.Cost, result.Policy.Cost, 0.03)
}

// heavyValve sticks until it is asked to move by more than a width, which varies from step to step.
const heavyValve = `
states: [x, valve]
hidden: [valve]
controls: [u]
bounds: {u: [0, 1]}
start: {x: "normal(30, 2)"}
let: {moved: "abs(u - valve) > 0.1 * lognormal(0, 0.15) ? u : valve"}
next: {valve: moved, x: "x + 10 * moved - 0.1 * (x - 20) + normal(0, 0.4)"}
logging:
  draws: {aim: "uniform(66, 88)", kp: "uniform(0.01, 0.04)"}
  controls: {u: "(aim - 20) / 100 + kp * (aim - x) + normal(0, 0.03)"}
task:
  horizon: 24
  cost: {running: u}
  constraints: [{delta: 0.05, stay: [expr: x < 84, {expr: x > 70, steps: [18, 24]}]}]`

func TestRefinedPlansHoldDeltaOnAValveThatSticks(t *testing.T) {
	s := plant(heavyValve)
	for _, seed := range []uint64{0, 12} {
		result := solve(t, record(t, s, 1000, seed), s.Task, planner.Options{Refine: true})
		assert.Contains(t, result.Model, "a sticking actuator")
		assert.LessOrEqual(t, truthOf(t, s, result.Policy).Risk, 0.05, "seed %d", seed)
	}
}

// valley is a car that is rocked out of a valley, and stops dead against a wall on one side.
const valley = `
states: [x, v]
controls: [u]
bounds: {u: [-1, 1]}
start: {x: "uniform(-0.6, -0.4)"}
let:
  free: v + 0.0015 * clip(u + normal(0, 0.1), -1, 1) - 0.0025 * cos(3 * x)
  walled: "x + free < -1.2"
next: {x: "walled ? -1.2 : x + free", v: "walled ? 0 : free"}
logging:
  draws: {k: "uniform(0.45, 1)"}
  controls: {u: "(v > 0 ? k : -k) + normal(0, 0.4)"}
task: {horizon: 80, cost: {terminal: v}}`

func TestImpactsDoNotBiasTheOrdinarySteps(t *testing.T) {
	s, step := plant(valley), plant(valley).Task.Clone()
	step.Horizon = 1
	for _, seed := range []uint64{0, 4, 7} {
		model := must(fit(t, record(t, s, 500, seed), s.Task).With(func(o *planner.Options) {
			o.Candidates = held(1, 2, 0.3, 0.3)
		}))
		for _, x := range []float64{-0.9, -0.7, -0.5, -0.3} {
			step.Start = map[string]float64{"x": x, "v": 0.01}
			next := must(model.Plan(t.Context(), step)).Policy.Cost
			assert.InDelta(t, 0.01+0.0015*0.3-0.0025*math.Cos(3*x), next, 5e-5, "seed %d at %g", seed, x)
		}
	}
}

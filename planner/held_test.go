package planner_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/planner/planner"
)

// analyser shows its state only at every fourth step.
const analyser = `
states: [reading, purity]
hidden: [purity]
controls: [u]
bounds: {u: [0, 1]}
parameters: {strength: 1}
start: {purity: "uniform(1.8, 2.2)", reading: purity}
let: {purer: "0.85 * purity + 1.5 * strength * u + normal(0, 0.06)"}
next: {purity: purer, reading: "t - 4 * floor(t / 4) == 3 ? purer + normal(0, 0.05) : reading"}
logging:
  draws: {aim: "uniform(4.5, 8)", gain: "uniform(0.01, 0.06)"}
  controls: {u: "0.1 * aim + gain * (aim - reading) + normal(0, 0.06)"}
task:
  horizon: 24
  cost: {running: u}
  constraints: [{delta: 0.05, stay: [{expr: reading > 5.5, steps: [16, 24]}]}]`

func TestAHeldReadingIsRatedAsItFares(t *testing.T) {
	s := plant(analyser)
	for seed := range uint64(3) {
		result := solve(t, record(t, s, 1000, seed), s.Task, planner.Options{})
		assert.Contains(t, result.Model, "held between renewals")
		assert.InDelta(t, result.Policy.Constraints[0].Risk, truthOf(t, s, result.Policy).Risk, 0.015)
	}
}

func TestAHeldReadingNeedsNoHistoryBeyondItsRenewal(t *testing.T) {
	s := plant(strings.Replace(analyser, "normal(0, 0.05)", "normal(0, 0.3)", 1))
	for seed := range uint64(3) {
		model := solve(t, record(t, s, 1000, seed), s.Task, planner.Options{}).Model
		assert.Contains(t, model, "a step with delays of up to 3 steps")
		assert.Contains(t, model, "correlated in time", "the sensor's error enters two increments")
	}
}

func TestALawOnAHeldReadingAllowsForAHiddenGain(t *testing.T) {
	s := plant(strings.Replace(analyser, "strength: 1", `strength: "normal(1, 0.02)"`, 1))
	for _, seed := range []uint64{1, 2, 3} {
		result := solve(t, record(t, s, 1000, seed), s.Task, planner.Options{ClosedLoop: true})
		assert.LessOrEqual(t, truthOf(t, s, result.Policy).Risk, 0.05, "seed %d", seed)
	}
}

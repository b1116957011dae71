package score

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// scoreOne scores a run with x = 0, 1, 3, 6, u = 1, 2, 3 and price = 10, 20, 30, 40, or its first steps.
func scoreOne(t *testing.T, text string, steps int) (cost, fails float64) {
	p, err := problem.Parse([]byte("states: [x]\ncontrols: [u]\nexogenous: [price]\nhorizon: 3\n" + text))
	require.NoError(t, err)
	run := trajectory.NewSet(p.States, p.Controls, 1, 3)
	run.AddExogenous(p.Exogenous)
	run.X, run.U, run.W = []float64{0, 1, 3, 6}, []float64{1, 2, 3}, []float64{10, 20, 30, 40}
	run.End(0, steps)
	scores, err := Runs(t.Context(), p, run)
	require.NoError(t, err)
	if len(scores.Fails) == 0 {
		return scores.Cost[0], 0
	}
	return scores.Cost[0], scores.Fails[0][0]
}

func TestCostsReadExogenousAndEarlierValues(t *testing.T) {
	for text, want := range map[string]float64{
		"running: price * u":            10 + 40 + 90,
		"running: (u - prev(u))^2":      0 + 1 + 1,
		"running: x - prev(x)":          0 + 1 + 2,
		"terminal: price + prev(price)": 70,
		"terminal: prev(u) + prev(x)":   3 + 3,
	} {
		cost, _ := scoreOne(t, "cost: {"+text+"}", 3)
		assert.Equal(t, want, cost, text)
	}
}

func TestRegionsReadControlsWhereTheyAreApplied(t *testing.T) {
	for text, want := range map[string]float64{
		"stay: [expr: u > 1.5]":                           1, // the first control counts
		"stay: [{expr: u > 1.5, steps: [1, 3]}]":          0,
		"stay: [{expr: u > x, steps: [0, 1]}]":            0,
		"stay: [{expr: u > x, steps: [0, 2]}]":            1,
		"avoid: [box: {u: [2.5, 4]}]":                     1,
		"avoid: [box: {u: [2.2, 2.8]}]":                   0, // a control jumps, and has no path between steps
		"stay: [expr: x - prev(x) < 2.5]":                 1,
		"stay: [expr: x < price / 6]":                     0,
		"reach: [{expr: price == 20 * x, steps: [1, 3]}]": 0,
	} {
		_, fails := scoreOne(t, "constraints: [{delta: 0.1, "+text+"}]", 3)
		assert.Equal(t, want, fails, text)
	}
}

func TestARunThatEndsAtItsGoalSucceeds(t *testing.T) {
	const task = "cost: {running: u}\nconstraints: [{delta: 0.1, reach: [expr: x > 2]}]"
	cost, fails := scoreOne(t, task, 2)
	assert.Equal(t, []float64{3, 0}, []float64{cost, fails})
	cost, fails = scoreOne(t, task, 1)
	assert.True(t, math.IsNaN(cost))
	assert.Equal(t, 1.0, fails)
}

package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/system"
)

const cart = `{states: [x], controls: [u], next: {x: "x + u + normal(0, 0.2)"},
logging: {controls: {u: "uniform(0, 2)"}},
task: {start: {x: 0}, horizon: 4, cost: {running: u^2}, constraints: [{delta: 0.05, reach: [box: {x: [3, 7]}]}]}}`

func TestSuggestedRunsTurnARefusalIntoAPlan(t *testing.T) {
	t.Chdir(t.TempDir())
	type document = map[string]any
	require.NoError(t, os.WriteFile("cart.yaml", []byte(cart), 0o600))
	require.NoError(t, os.Mkdir("log", 0o700))
	succeed[document](t, "collect --system cart.yaml --runs 50 --out log/first.arrow")
	require.Equal(t, 3, execute(t, "solve --data log").status)

	assert.Len(t, succeed[planner.Suggestions](t, "suggest --data log --count 250 --out next.csv").List, 250)
	assert.EqualValues(t, 250, succeed[document](t,
		"collect --system cart.yaml --controls next.csv --out log/second.arrow")["runs"])
	assert.EqualValues(t, 300, succeed[planner.Result](t, "solve --data log --refine").Runs.Distinct)

	rounds := succeed[map[string][]struct {
		Cost     *float64
		Declined string
	}](t, "explore --data log/first.arrow --system cart.yaml --count 150 --rounds 2 "+
		"--out grown.arrow --policy policy.json")["rounds"]
	require.Len(t, rounds, 3)
	assert.Contains(t, rounds[0].Declined, "too few")
	assert.Equal(t, *rounds[2].Cost, succeed[policy.Mixed](t, "solve --data grown.arrow").Cost)
	truth := succeed[system.Evaluation](t, "evaluate --policy policy.json --system cart.yaml")
	assert.Less(t, truth.Risk, 0.05)
	assert.Less(t, truth.Cost, 1.2*3.658*3.658/4, "the best steady plan ends 1.645 deviations past 3")

	for _, line := range []string{
		"suggest --data log --count 0 --out next.csv", "suggest --data log --estimator direct --out next.csv",
		"solve --data log --refine --estimator direct",
		"explore --data log --system cart.yaml --rounds 0 --out grown.arrow",
	} {
		assert.Equal(t, 2, execute(t, line).status, line)
	}
}

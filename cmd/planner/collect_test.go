package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/dataset"
	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/system"
)

// inPushFolder holds a system in which a push u fails with probability Φ(−u), and a policy for it.
func inPushFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"push.yaml": `{states: [x], controls: [u], constants: {noise: 1}, next: {x: "x + u + normal(0, noise)"},
  task: {start: {x: 0}, horizon: 1, cost: {running: u^2}, constraints: [{delta: 0.05, reach: [expr: x > 0]}]}}`,
		"policy.json": `{"format": 1, "controls": ["u"],
  "mixture": [{"weight": 0.5, "u": [[2]]}, {"weight": 0.5, "u": [[3]]}]}`,
		"plans.csv": "run,step,u\na,0,1\nb,0,2\n",
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
	}
}

func TestFreshRunsCertifyWhatEvaluateMeasures(t *testing.T) {
	inPushFolder(t)
	risk := (distuv.UnitNormal.CDF(-2) + distuv.UnitNormal.CDF(-3)) / 2
	e := succeed[system.Evaluation](t, "evaluate --system push.yaml --policy policy.json")
	assert.InDelta(t, risk, e.Constraints[0].Risk, 0.0015)
	assert.InDelta(t, 6.5, e.Cost, 0.04)

	succeed[any](t, "collect --system push.yaml --policy policy.json --runs 1000 --out fresh.arrow")
	c := succeed[planner.Certificate](t, "certify --policy policy.json --data fresh.arrow")
	assert.True(t, c.Certified && !c.ByEntry && c.Constraints[0].RiskBound > risk, c)

	succeed[any](t, "collect --system push.yaml --runs 1000 --out other.arrow")
	out := execute(t, "certify --policy policy.json --data other.arrow")
	assert.Equal(t, 1, out.status)
	assert.Contains(t, out.stderr, "other.arrow: run 0 is not a run of this policy")
}

func TestCollectRunsGivenControls(t *testing.T) {
	inPushFolder(t)
	succeed[any](t, "collect --system push.yaml --set noise=0 --controls plans.csv --out runs.csv")
	table, err := os.ReadFile("runs.csv")
	require.NoError(t, err)
	assert.Equal(t, "run,step,x,u\n0,0,0,1\n0,1,1,\n1,0,0,2\n1,1,2,\n", string(table))
}

func TestCollectWritesTheSameBytesOnAnyNumberOfThreads(t *testing.T) {
	t.Chdir(t.TempDir())
	var files [2][]byte
	for i, threads := range []string{"1", "5"} {
		succeed[any](t, "collect --system quadrotor --runs 4000 --seed 3 --out runs.arrow --threads "+threads)
		var err error
		files[i], err = os.ReadFile("runs.arrow")
		require.NoError(t, err)
	}
	assert.True(t, string(files[0]) == string(files[1]))
}

func TestCollectKeepsTheHorizonThatItsRunsOutlast(t *testing.T) {
	t.Chdir(t.TempDir())
	for steps, horizon := range map[int]int{4: 4, 500: 10} {
		out := execute(t, fmt.Sprint("collect --system rover --runs 1 --out runs.arrow --steps ", steps))
		assert.Equal(t, fmt.Sprintf("Wrote 1 run of rover (open loop, %d steps) to runs.arrow.\n", steps), out.stdout)
		log, err := dataset.Open(t.Context(), "runs.arrow")
		require.NoError(t, err)
		task, err := problem.Parse(log.Problem())
		require.NoError(t, err)
		assert.Equal(t, horizon, task.Horizon)
		runs, _, err := log.Runs(t.Context(), dataset.SchemaOf(task))
		require.NoError(t, err)
		assert.Equal(t, steps, runs.Steps)
	}
}

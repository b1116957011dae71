package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// assertKept runs a command line that would write over a file which it reads.
func assertKept(t *testing.T, line, path string) {
	t.Helper()
	before, err := os.ReadFile(path)
	require.NoError(t, err)
	out := execute(t, line)
	assert.Equal(t, 1, out.status, line)
	assert.Contains(t, out.stderr, path+": it is also an input", line)
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(before), string(after), line)
}

func TestNoOutputReplacesAFileThatASystemRefersTo(t *testing.T) {
	inPushFolder(t)
	require.NoError(t, os.Mkdir("lab", 0o777))
	for name, text := range map[string]string{
		"lab/rig.yaml": `{states: [x], controls: [u], process: {command: [sh, rig.sh, --gains=gains.csv]},
  task: {horizon: 1, cost: {running: u^2}, constraints: [{delta: 0.05, reach: [expr: x > 0]}]}}`,
		"lab/rig.sh":    "exit 1\n",
		"lab/gains.csv": "gain\n2\n",
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
	}
	assertKept(t, "collect --system lab/rig.yaml --runs 5 --out lab/gains.csv", "lab/gains.csv")
	for _, line := range []string{
		"evaluate --system lab/rig.yaml --policy policy.json --report",
		"compare --system lab/rig.yaml --csv",
		"explore --system lab/rig.yaml --data plans.csv --out grown.csv --policy",
		"mpc --system lab/rig.yaml --report",
		"mpc --system push.yaml --model lab/rig.yaml --report",
	} {
		assertKept(t, line+" lab/rig.sh", "lab/rig.sh")
	}
}

func TestNoFigureReplacesAnInput(t *testing.T) {
	inPushFolder(t)
	const line = "evaluate --system push.yaml --trials 100 --figures figures --policy "
	succeed[any](t, line+"policy.json")
	figures, err := os.ReadDir("figures")
	require.NoError(t, err)
	path := "figures/" + figures[0].Name()
	require.NoError(t, os.Rename("policy.json", path))
	assertKept(t, line+path, path)
}

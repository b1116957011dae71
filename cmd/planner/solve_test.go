package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/system"
)

// inSample moves to an empty folder that holds the sample log as runs.arrow.
func inSample(t *testing.T) []byte {
	t.Helper()
	sample, err := os.ReadFile(filepath.Join("..", "..", "testdata", "runs.arrow"))
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("runs.arrow", sample, 0o600))
	return sample
}

func TestSolveWritesAPolicyThatHolds(t *testing.T) {
	inSample(t)
	out := execute(t, "solve --data runs.arrow --delta 0.1 --out policy.json")
	require.Zero(t, out.status, out.stderr)
	for _, want := range []string{"estimated from logs", "Estimator: stepwise", "Start: px = 0",
		"The logged runs themselves", "Back-test"} {
		assert.Contains(t, out.stdout, want)
	}
	written, err := policy.Load("policy.json")
	require.NoError(t, err)
	for i := range written.Mixture { // only the file has these
		require.NotEmpty(t, written.Mixture[i].Envelope)
		written.Mixture[i].Envelope = nil
	}
	assert.Equal(t, *written, succeed[policy.Mixed](t, "solve --data runs.arrow --delta 0.1 --threads 1"))
	assert.Less(t, succeed[system.Evaluation](t,
		"evaluate --policy policy.json --system quadrotor").Constraints[0].Risk, 0.1)
}

func TestSolveDeclinesWithStatus3(t *testing.T) {
	inSample(t)
	out := execute(t, "solve --data runs.arrow --delta 0.001 --out policy.json --json")
	assert.Equal(t, 3, out.status)
	assert.Contains(t, out.stderr, `constraint "task"`)
	assert.NoFileExists(t, "policy.json")
	var refusal planner.InfeasibleError
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &refusal))
	assert.Equal(t, 4603, refusal.RunsNeeded)
}

func TestSolveRefusesBadInputAndLeavesNothing(t *testing.T) {
	sample := inSample(t)
	const rows = "run,step,x,u\n0,0,0,1\n0,1,1,1\n0,2,2,\n"
	for name, text := range map[string]string{
		"p.yaml": "states: [x]\ncontrols: [u]\n", "typo.yaml": "states: [x]\ncontrols: [u]\ncots: {running: u}\n",
		"good.csv": rows, "nan.csv": strings.Replace(rows, "0,1,1,1", "0,1,NaN,1", 1),
		"gap.csv":    strings.Replace(rows, "0,2,2", "0,3,2", 1),
		"column.csv": strings.Replace(rows, "x", "y", 1), "empty.arrow": "",
		"cut.arrow": string(sample[:len(sample)/2]),
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	for flags, want := range map[string]string{
		"column.csv --problem p.yaml": `"x"`, "nan.csv --problem p.yaml": "nan.csv", "gap.csv --problem p.yaml": "step",
		"empty.arrow": "empty.arrow", "cut.arrow": "cut.arrow", "good.csv --problem typo.yaml": `"cost"`,
	} {
		out := execute(t, "solve --out policy.json --data "+flags)
		assert.Equal(t, 1, out.status, flags)
		assert.Contains(t, out.stderr, want)
		assert.Equal(t, 1, strings.Count(out.stderr, "\n"), out.stderr)
		assert.Empty(t, out.stdout)
		assert.NoFileExists(t, "policy.json")
	}
	for _, flags := range []string{"--delta 2", "--estimator best", "--sigma 0"} {
		assert.Equal(t, 2, execute(t, "solve --data runs.arrow "+flags).status, flags)
	}
}

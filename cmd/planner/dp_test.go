package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/policy"
	"example.com/planner/system"
)

func TestFeedbackFromCollectToEvaluateAndReach(t *testing.T) {
	t.Chdir(t.TempDir())
	require.Zero(t, execute(t, "collect --system integrator1 --runs 600 --out runs.arrow").status)
	promised := succeed[policy.Mixed](t, "dp --data runs.arrow --horizon 4 --rounds 3 --out feedback.json")
	truth := succeed[system.Evaluation](t, "evaluate --policy feedback.json --system integrator1 --trials 5000")
	require.LessOrEqual(t, truth.Risk, *promised.Constraints[0].RiskBound)
	require.InEpsilon(t, promised.Cost, truth.Cost, 0.1)

	declined := execute(t, "dp --data runs.arrow --horizon 4 --rounds 1 --delta 0.001 --out none.json")
	require.Equal(t, 3, declined.status)
	require.NoFileExists(t, "none.json")

	require.NoError(t, os.WriteFile("points.csv", []byte("x1\n0\n1.6\n-0.5\n"), 0o666))
	got := succeed[struct{ Probability []float64 }](t,
		"reach --data runs.arrow --horizon 2 --points points.csv --report reach.html")
	require.InDeltaSlice(t, []float64{1, 0, 1}, got.Probability, 0.01)
	require.FileExists(t, "reach.html")

	require.NoError(t, os.WriteFile("points.csv", []byte("x1\n0\nnan\n"), 0o666))
	require.Contains(t, execute(t, "reach --data runs.arrow --points points.csv").stderr, "line 3")
}

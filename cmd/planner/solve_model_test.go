package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSolveFromASavedModel(t *testing.T) {
	t.Chdir(t.TempDir())
	type document = map[string]any
	succeed[document](t, "collect --system quadrotor --runs 400 --out runs.arrow")
	succeed[document](t, "collect --system quadrotor --runs 60 --seed 1 --out plans.arrow")
	require.NoError(t, os.WriteFile("near.yaml",
		[]byte(`{states: [px, vx, py, vy], controls: [ux, uy], start: {px: 0.2},
cost: {running: ux^2 + uy^2}, constraints: [{delta: 0.1, reach: [expr: px > 9]}]}`), 0o600))

	declined := execute(t, "solve --data runs.arrow --delta 0.001 --save-model runs.model")
	require.Equal(t, 3, declined.status, declined.stderr)
	assert.Equal(t, declined, execute(t, "solve --model runs.model"), "the model is kept, with its problem")
	for _, flags := range []string{"--delta 0.2", "--problem near.yaml --candidates plans.arrow --confidence 0.9"} {
		assert.Equal(t, succeed[document](t, "solve --data runs.arrow "+flags),
			succeed[document](t, "solve --model runs.model "+flags))
	}

	for line, want := range map[string]outcome{
		"solve": {stderr: "--data, or a saved model", status: 2},
		"solve --model runs.model --data runs.arrow":  {stderr: "--data was settled", status: 2},
		"solve --model runs.model --estimator direct": {stderr: "--estimator was settled", status: 2},
		"solve --model runs.arrow": {stderr: "runs.arrow: it is not a saved model",
			status: 1},
		"solve --model runs.model --out runs.model":          {stderr: "also an input", status: 1},
		"solve --data runs.arrow --save-model runs.arrow":    {stderr: "also an input", status: 1},
		"solve --data runs.arrow --save-model one --out one": {stderr: "one", status: 2},
	} {
		got := execute(t, line)
		assert.Equal(t, want.status, got.status, line)
		assert.Contains(t, got.stderr, want.stderr, line)
	}
}

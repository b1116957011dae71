package system_test

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/system"
)

func TestPythonExampleEqualsItsEquations(t *testing.T) {
	if exec.Command("python3", "-c", "import numpy").Run() != nil {
		t.Skip("needs python3 with numpy")
	}
	const path = "../examples/external/cart.yaml"
	external, err := system.Open(path)
	require.NoError(t, err)
	defer func() { assert.NoError(t, external.Close()) }()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	equations := parse(t, regexp.MustCompile(`process:\n.*`).ReplaceAllString(string(text),
		"next:\n  speed: speed + (force + gust) / mass / 2\n  position: position + (speed + (force + gust) / mass / 2) / 2"))
	o := system.CollectOptions{Runs: 100, Seed: 5}
	assert.InDeltaSlice(t, collect(t, equations, o).X, collect(t, external, o).X, 1e-12)
}

func shell(t *testing.T, script string, timeout float64) *system.System {
	s, err := system.New(system.Definition{
		States: []string{"x"}, Controls: []string{"u"},
		Process: &system.Process{Command: []string{"sh", "-c", script}, Timeout: timeout},
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func TestFailingProcessesGiveTheCause(t *testing.T) {
	for script, want := range map[string]string{
		"echo out of luck >&2; exit 7":                   "it ended without answering (exit status 7); its standard error ends:\n  out of luck",
		"read line; echo loading":                        `its answer "loading" is not`,
		`read line; echo '{"next": {"x": [1]}}'`:         `1 values of "x" for 2 runs`,
		`read line; echo '{"error": "no licence"}'`:      "at step 0: no licence",
		`read line; echo '{"next":{"x":[1,-Infinity]}}'`: "x = NaN in run 1",
	} {
		_, err := shell(t, script, 0).Collect(t.Context(), system.CollectOptions{Runs: 2, Steps: 1, Feedback: true})
		assert.ErrorContains(t, err, want)
	}
}

func TestHungProcessTimesOutOrIsCancelled(t *testing.T) {
	o := system.CollectOptions{Runs: 2, Steps: 1}
	_, err := shell(t, "exec sleep 60", 0.05).Collect(t.Context(), o)
	assert.ErrorContains(t, err, "no answer within 0.05 s")

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = shell(t, "while read line; do :; done", 0).Collect(ctx, o)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

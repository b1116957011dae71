package system_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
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
		"echo out of luck >&2; exit 7": "it ended without answering (exit status 7); " +
			"its standard error ends:\n  out of luck",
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

// The program answers each request with its u, and the first request twice: at once, or only when the next has come.
func TestAnExtraLineIsAnErrorWheneverItComes(t *testing.T) {
	const answer = `echo "$line" | sed 's/.*"u":\([^]]*]\).*/{"next": {"x": \1}}/'`
	const rest = "while read line; do " + answer + "; done"
	o := system.CollectOptions{Runs: 2, Steps: 4, Feedback: true}
	runs, err := shell(t, rest, 0).Collect(t.Context(), o)
	require.NoError(t, err)
	assert.Equal(t, runs.U, runs.X[2:])

	for _, script := range []string{
		"read line; " + answer + "; " + answer + "; " + rest,
		"read line; " + answer + "; read next; " + answer + "; line=$next; " + answer + "; " + rest,
	} {
		_, err := shell(t, script, 0).Collect(t.Context(), o)
		assert.ErrorContains(t, err, "exactly one line for each request")
	}
}

func TestChildrenEndWithAProcessThatTimesOut(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	closed := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(pipe) // which ends when the child that holds the pipe does
		closed <- err
	}()
	_, err := shell(t, "sleep 20 > "+pipe+" & wait", 0.2).Collect(t.Context(), system.CollectOptions{Runs: 2, Steps: 1})
	require.ErrorContains(t, err, "no answer")
	select {
	case err := <-closed:
		assert.NoError(t, err)
	case <-time.After(5 * time.Second):
		assert.Fail(t, "the child lives on")
	}
}

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestMain lets the test binary stand in for planner, so that each command line runs in a process of its own.
func TestMain(m *testing.M) {
	if os.Getenv("PLANNER_TEST_AS_COMMAND") != "" {
		main()
	}
	os.Exit(m.Run())
}

type outcome struct {
	stdout, stderr string
	status         int
}

// execute runs a command line, split at spaces, in the current folder.
func execute(t *testing.T, line string) outcome {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	var stdout, stderr strings.Builder
	cmd := exec.Command(self, strings.Fields(line)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "PLANNER_TEST_AS_COMMAND=1"), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		require.ErrorAs(t, err, new(*exec.ExitError))
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// succeed runs a command line with --json, and decodes what it prints.
func succeed[T any](t *testing.T, line string) (document T) {
	t.Helper()
	out := execute(t, line+" --json")
	require.Zero(t, out.status, out.stderr)
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &document), out.stdout)
	return document
}

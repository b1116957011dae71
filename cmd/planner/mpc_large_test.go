package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/sampling/mpc"
)

// succeedsWithAPicture runs one trial, and checks its outcome and its report.
func succeedsWithAPicture(t *testing.T, line string) {
	t.Helper()
	t.Chdir(t.TempDir())
	assert.Equal(t, 1.0, succeed[mpc.Result](t, line+" --report page.html").SuccessRate, line)
	page, err := os.ReadFile("page.html")
	require.NoError(t, err)
	assert.True(t, bytes.Contains(page, []byte("What happened")), line)
}

func TestCrowdsDoTheirTasks(t *testing.T) {
	succeedsWithAPicture(t, "mpc --system opinion --method ss --task unify --samples 100 --steps 30")
	succeedsWithAPicture(t, "mpc --system formation --method admm --vehicles 4 --local ss")
}

func TestFlagsThatWouldBeIgnoredAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"--system cartpole --vehicles 3":                "only to --system formation",
		"--system opinion --knots 3":                    "--knots does not apply",
		"--system opinion --method admm":                "needs --system formation",
		"--system formation --method admm --rho 0":      "above 0",
		"--system formation --method tvi --local ss":    "only to --method admm",
		"--system formation --method admm --vehicles 1": "2 to 800",
		"--system opinion --policy best":                "adaptive",
	} {
		out := execute(t, "mpc "+line)
		assert.NotZero(t, out.status, line)
		assert.Contains(t, out.stderr, want)
	}
}

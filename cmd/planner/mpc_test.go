package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMPCReportsCostTailAndSuccess(t *testing.T) {
	const line = "mpc --system pendulum --method tvi --family gmm " +
		"--samples 128 --horizon 15 --iterations 2 --steps 40 --trials 5"
	r := succeed[map[string]any](t, line)
	assert.InDelta(t, 1, r["success_rate"], 0)
	assert.InDelta(t, 85, r["cost"], 10)
	assert.Greater(t, r["cvar"], r["cost"])
	assert.Subset(t, r, map[string]any{
		"method": "tvi", "family": "gmm", "samples": 128.0, "horizon": 15.0, "iterations": 2.0, "steps": 40.0, "trials": 5.0,
	})
	assert.Equal(t, execute(t, line+" --json --threads 1").stdout, execute(t, line+" --json --threads 7").stdout)
	assert.Contains(t, execute(t, line).stdout, "success  100%")
}

func TestMPCRefusesWhatItCannotDo(t *testing.T) {
	for flags, want := range map[string]string{
		"--method mpi":                  "mppi",
		"--method admm":                 "--system formation",
		"--family beta":                 "gaussian, gmm or stein",
		"--samples 0":                   "above 0",
		"--method cem --temperature 1":  "does not apply",
		"--method tvi --r 0.5":          "above 1",
		"--std fast":                    "cannot read",
		"--jump-probability 0.01":       "--jump-std",
		"--samples 2000000000":          "limit",
		"--family stein --components 0": "above 0",
	} {
		out := execute(t, "mpc --system pendulum "+flags)
		assert.Equal(t, 2, out.status, flags)
		assert.Contains(t, out.stderr, want, flags)
		assert.Empty(t, out.stdout, flags)
	}
}

func TestMPCKeepsItsProblemAndNamesIdleFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("task.yaml", []byte("{horizon: 3, cost: {running: torque^2}}"), 0o600))
	const line = "mpc --system pendulum --problem task.yaml "
	assert.NotZero(t, execute(t, line+"--report task.yaml").status)
	out := execute(t, line+"--components 3")
	assert.Zero(t, out.status)
	assert.Contains(t, out.stderr, "--components had no effect")
}

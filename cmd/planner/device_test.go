package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/device"
	"example.com/planner/internal/engine/gputest"
	"example.com/planner/policy"
)

func TestMissingGPUIsAnError(t *testing.T) {
	if name, err := device.GPUName(); err == nil {
		t.Skip("there is a GPU:", name)
	}
	t.Chdir(t.TempDir())
	out := execute(t, "collect --system quadrotor --runs 10 --out runs.arrow --device gpu")
	assert.Equal(t, 1, out.status)
	assert.Contains(t, out.stderr, "no usable GPU")
	assert.NoFileExists(t, "runs.arrow")
	assert.Equal(t, 2, execute(t, "mpc --system cartpole --device tpu").status)
}

func TestGPUSolvesAlike(t *testing.T) {
	gputest.Context(t)
	t.Chdir(t.TempDir())
	succeed[any](t, "collect --system quadrotor --runs 2500 --out runs.arrow --device gpu")
	for _, estimator := range []string{"stepwise", "residual"} {
		line := "solve --data runs.arrow --estimator " + estimator + " --device "
		want, got := succeed[policy.Mixed](t, line+"cpu"), succeed[policy.Mixed](t, line+"gpu")
		assert.InEpsilon(t, want.Cost, got.Cost, 1e-9)
		require.Len(t, got.Mixture, len(want.Mixture))
		for i, entry := range want.Mixture {
			assert.Equal(t, entry.U, got.Mixture[i].U)
			assert.InDelta(t, entry.Weight, got.Mixture[i].Weight, 1e-9)
		}
	}
}

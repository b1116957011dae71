package mpc_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/device"
	"example.com/planner/internal/engine/gputest"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

// checkPlansAgree compares the plans after two iterations, in units of the sampling deviations.
func checkPlansAgree(gpu context.Context, t *testing.T, s *system.System, o mpc.Options) {
	o.Warmup, o.Method.Samples = 2, 1500
	var std []float64
	plan := func(ctx context.Context) ([]float64, sampling.Health) {
		setup, err := mpc.Prepare(ctx, s, o)
		require.NoError(t, err)
		rows, health, err := setup.Plan(ctx)
		require.NoError(t, err)
		for _, name := range s.Controls {
			std = append(std, setup.Std[name])
		}
		return slices.Concat(rows...), health
	}
	want, wantHealth := plan(device.With(gpu, device.CPU))
	got, health := plan(gpu)
	for i := range want {
		require.InDelta(t, want[i], got[i], 0.01*std[i%len(std)], "value %d", i)
	}
	assert.InEpsilon(t, wantHealth.EffectiveSamples, health.EffectiveSamples, 0.01)
	assert.Equal(t, wantHealth.Replaced, health.Replaced)
}

func TestGPUAgreesOnEveryBuiltIn(t *testing.T) {
	gpu := gputest.Context(t)
	for _, name := range system.Names() {
		if s, err := system.Open(name); err == nil && s.Simulator == nil {
			t.Run(name, func(t *testing.T) { checkPlansAgree(gpu, t, s, mpc.Options{}) })
		}
	}
}

func TestGPUAgreesForEveryMethod(t *testing.T) {
	gpu := gputest.Context(t)
	s, err := system.Open("cartpole")
	require.NoError(t, err)
	options := map[string]mpc.Options{
		"double": {Precision: 64}, "spline": {Knots: 8}, "adaptive": {Method: sampling.Method{Covariance: sampling.Natural}},
		"gmm":   {Method: sampling.Method{Family: sampling.Mixture}},
		"stein": {Method: sampling.Method{Family: sampling.Stein}},
	}
	for _, name := range []string{"vo", "cem", "ss", "tvi", "rs3"} {
		method, err := sampling.Preset(name)
		require.NoError(t, err)
		method.Truncated = false // its draws, like jumps, depend on the tile
		options[name] = mpc.Options{Method: method}
	}
	for name, o := range options {
		t.Run(name, func(t *testing.T) { checkPlansAgree(gpu, t, s, o) })
	}
}

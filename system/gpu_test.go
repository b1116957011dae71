package system_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/device"
	"example.com/planner/internal/engine/gputest"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

func TestGPUAgreesOnEveryBuiltIn(t *testing.T) {
	gpu := gputest.Context(t)
	for _, name := range system.Names() {
		s, err := system.Open(name)
		if err != nil || s.Simulator != nil {
			continue // not written as equations
		}
		run := func(ctx context.Context) (*trajectory.Set, []system.Tally) {
			runs, err := s.Collect(ctx, system.CollectOptions{Runs: 301, Seed: 1})
			require.NoError(t, err, name)
			tallies, err := s.Rate(ctx, s.Task, runs.Select([]int{0, 1, 2}).Plans(), system.Runs{Seed: 2, Count: 5001})
			require.NoError(t, err, name)
			return runs, tallies
		}
		wantRuns, want := run(device.With(gpu, device.CPU))
		runs, got := run(gpu)
		assert.InDeltaSlice(t, wantRuns.X, runs.X, 1e-9, name)
		assert.InDeltaSlice(t, wantRuns.U, runs.U, 1e-9, name)
		for i := range want {
			assert.Equal(t, want[i].Failures, got[i].Failures, name)
			assert.InDelta(t, want[i].CostSum, got[i].CostSum, 1e-12*max(want[i].CostSum, -want[i].CostSum), name)
		}
	}
}

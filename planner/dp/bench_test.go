package dp_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/planner/dp"
	"example.com/planner/planner/internal/support"
	"example.com/planner/system"
)

func BenchmarkSolve(b *testing.B) {
	for _, name := range []string{"integrator", "quadrotor"} {
		b.Run(name, func(b *testing.B) {
			s := must(system.Open(name))
			runs := must(s.Collect(b.Context(), system.CollectOptions{Runs: 1000}))
			for b.Loop() {
				_, err := dp.Solve(b.Context(), runs, s.Task.WithDelta(0.1), dp.Options{})
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkReach(b *testing.B) {
	s := must(system.Open("integrator"))
	runs := must(s.Collect(b.Context(), system.CollectOptions{Runs: 1000}))
	var starts [][]float64
	for run := range 200 {
		starts = append(starts, support.Row(runs.States(0), run))
	}
	for b.Loop() {
		_, err := must(dp.NewReach(b.Context(), runs, s.Task, starts, dp.ReachOptions{})).At(b.Context(), starts)
		require.NoError(b, err)
	}
}

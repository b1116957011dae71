package dp_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/planner/dp"
	"example.com/planner/system"
)

func BenchmarkQuadrotor(b *testing.B) {
	s, err := system.Open("quadrotor")
	require.NoError(b, err)
	runs, err := s.Collect(b.Context(), system.CollectOptions{Runs: 2500})
	require.NoError(b, err)
	for b.Loop() {
		_, err := dp.Solve(b.Context(), runs, s.Task, dp.Options{Rounds: 5})
		require.NoError(b, err)
	}
}

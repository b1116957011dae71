package system_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/system"
)

func BenchmarkQuadrotor(b *testing.B) {
	s, err := system.Open("quadrotor")
	require.NoError(b, err)
	b.Run("collect 2500 runs", func(b *testing.B) {
		for b.Loop() {
			collect(b, s, system.CollectOptions{Runs: 2500})
		}
	})
	plans := collect(b, s, system.CollectOptions{Runs: 100}).Plans()
	b.Run("rate 100 plans on 1000 runs", func(b *testing.B) {
		for b.Loop() {
			_, err := s.Rate(b.Context(), s.Task, plans, system.Runs{Count: 1000})
			require.NoError(b, err)
		}
	})
}

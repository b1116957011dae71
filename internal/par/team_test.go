package par

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTeamRunsEachIndexOnce(t *testing.T) {
	team := NewTeam(4)
	for round := range 300 {
		calls := make([]int, round%17)
		team.Each(len(calls), func(_, i int) { calls[i]++ })
		require.Equal(t, slices.Repeat([]int{1}, len(calls)), calls)
		if round%100 == 0 {
			time.Sleep(2 * linger)
		}
	}
}

func TestTeamDoesNotAllocate(t *testing.T) {
	team := NewTeam(2)
	do := func(_, _ int) {}
	require.Zero(t, testing.AllocsPerRun(100, func() { team.Each(8, do) }))
}

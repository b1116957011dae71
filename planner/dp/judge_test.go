package dp

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/system"
)

func TestSpareTermsRaiseTheBoundOfALogWithFewSteps(t *testing.T) {
	ctx := t.Context()
	s, err := system.Open("integrator")
	require.NoError(t, err)
	runs, err := s.Collect(ctx, system.CollectOptions{Runs: 120})
	require.NoError(t, err)
	w, err := learn(ctx, runs, s.Task, 0)
	require.NoError(t, err)
	j, err := newJudge(ctx, w, DefaultConfidence)
	require.NoError(t, err)
	r, err := newRecursion(ctx, w, nil, false)
	require.NoError(t, err)
	ratings, err := search(ctx, r, j, 2)
	require.NoError(t, err)
	confirmed := func() float64 {
		rated, err := j.rate(ctx, ratings[len(ratings)-1].law)
		require.NoError(t, err)
		require.NoError(t, j.confirm(ctx, rated))
		return rated.bound[0]
	}
	with := confirmed()
	j.wider = nil
	require.Greater(t, with, confirmed())
}

package dp_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/solved"
	"example.com/planner/planner/dp"
	"example.com/planner/policy"
	"example.com/planner/problem"
)

func TestReachMatchesGridProgramming(t *testing.T) {
	for i, task := range solved.Reaches()[:2] {
		s, points, firstHit := must(task.System()), task.Points(), i == 1
		reach := must(dp.NewReach(t.Context(), logOf(t, s, 10_000, 1), s.Task, points, dp.ReachOptions{FirstHit: firstHit}))
		require.InDeltaSlice(t, task.Exact(points, firstHit), must(reach.At(t.Context(), points)), 0.05, task.Name)
		require.False(t, reach.Covers([]float64{9}))
	}
}

func TestReachOfAGivenPlanInAMovingTube(t *testing.T) {
	s := must(solved.Reaches()[0].System()) // x' = 1.15x + 0.15u + N(0, 0.1²)
	p := must(problem.Parse([]byte("{states: [x], controls: [u], constraints: [{delta: 0.5, stay: [{expr: 'x < 5.2 - 5 * (t - 1)'}]}]}")))
	plans := &policy.Mixed{Format: policy.Format, Controls: []string{"u"}, Mixture: []policy.Entry{
		{Weight: 0.25, U: policy.Sequence{{1}, {0}}}, {Weight: 0.75, U: policy.Sequence{{0}, {0}}},
	}}
	starts := [][]float64{{0.1}}
	reach := must(dp.NewReach(t.Context(), logOf(t, s, 3000, 1), p, starts, dp.ReachOptions{Plans: plans}))
	idle := distuv.Normal{Mu: 1.15 * 1.15 * 0.1, Sigma: 0.1 * math.Hypot(1, 1.15)}
	require.InDelta(t, 0.25*idle.CDF(0.2-1.15*0.15)+0.75*idle.CDF(0.2), must(reach.At(t.Context(), starts))[0], 0.03)
}

func TestReachOfAFeedbackPolicyIsItsTrueSuccessRate(t *testing.T) {
	s := cart("u", park)
	runs, starts := logOf(t, s, 1000, 0), [][]float64{{0}}
	p := must(dp.Solve(t.Context(), runs, s.Task.WithDelta(0.3), dp.Options{Rounds: 6})).Policy
	reach := must(dp.NewReach(t.Context(), runs, s.Task, starts, dp.ReachOptions{Feedback: p}))
	require.InDelta(t, 1-truthOf(t, s, p).Risk, must(reach.At(t.Context(), starts))[0], 0.04)
}

func TestForwardSet(t *testing.T) {
	s := must(solved.Reaches()[0].System())
	p := s.Task.Clone()
	p.Start, p.Horizon = map[string]float64{"x": 0}, 2 // controls reach ±0.32, and the noise has a deviation of 0.15
	set := must(dp.NewForwardSet(t.Context(), logOf(t, s, 3000, 1), p, dp.ReachOptions{}))
	require.Equal(t, []bool{false, true, true, true, false, false}, must(set.Contains(t.Context(), [][]float64{{-1.2}, {-0.5}, {0}, {0.5}, {1.2}, {1e308}})))
}

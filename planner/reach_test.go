package planner_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/solved"
	"example.com/planner/planner"
	"example.com/planner/planner/internal/support"
	"example.com/planner/policy"
	"example.com/planner/system"
)

func TestReachMatchesGridProgramming(t *testing.T) {
	for i, task := range solved.Reaches()[:2] {
		s, points, o := must(task.System()), task.Points(), planner.ReachOptions{FirstHit: i == 1}
		reach := must(fit(t, logOf(t, s, 10_000, 1), s.Task).Reach(t.Context(), s.Task, points, o))
		assert.InDeltaSlice(t, task.Exact(points, o.FirstHit), must(reach.At(t.Context(), points)), 0.05, task.Name)
		assert.False(t, reach.Covers([]float64{9}))
	}
}

// A pendulum falls on after it has hit its target, to places from which no other run could reach it.
func TestFirstHittingIgnoresWhereRunsGoAfterTheHit(t *testing.T) {
	task := solved.Reaches()[3]
	s, points, o := must(task.System()), task.Points(), planner.ReachOptions{FirstHit: true}
	reach := must(fit(t, logOf(t, s, 10_000, 1), s.Task).Reach(t.Context(), s.Task, points, o))
	assert.InDeltaSlice(t, task.Exact(points, true), must(reach.At(t.Context(), points)), 0.08)
}

func TestReachOfAGivenPlanInAMovingTube(t *testing.T) {
	s := must(solved.Reaches()[0].System()) // x' = 1.15x + 0.15u + N(0, 0.1²)
	p := parse(t, "{states: [x], controls: [u], constraints: [{delta: 0.5, stay: [expr: x < 5.2 - 5 * (t - 1)]}]}")
	plans := &policy.Mixed{Format: policy.Format, Controls: []string{"u"}, Mixture: []policy.Entry{
		{Weight: 0.25, U: policy.Sequence{{1}, {0}}}, {Weight: 0.75, U: policy.Sequence{{0}, {0}}},
	}}
	starts := [][]float64{{0.1}}
	reach := must(fit(t, logOf(t, s, 3000, 1), p).Reach(t.Context(), p, starts, planner.ReachOptions{Policy: plans}))
	idle := distuv.Normal{Mu: 1.15 * 1.15 * 0.1, Sigma: 0.1 * math.Hypot(1, 1.15)}
	require.InDelta(t, 0.25*idle.CDF(0.2-1.15*0.15)+0.75*idle.CDF(0.2), must(reach.At(t.Context(), starts))[0], 0.03)
}

func TestReachGivesEveryWholeRunTheSameWeight(t *testing.T) {
	const runs = 301
	s := must(system.Open("integrator"))
	starts := [][]float64{{-0.6, 0}, {0, 0}}
	idle := &policy.Mixed{Format: policy.Format, Controls: []string{"u"}, Mixture: []policy.Entry{
		{Weight: 1, U: slices.Repeat(policy.Sequence{{0}}, s.Task.Horizon)},
	}}
	m := fit(t, logOf(t, s, runs, 0), s.Task)
	reach := must(m.Reach(t.Context(), s.Task, starts, planner.ReachOptions{Policy: idle}))
	for _, probability := range must(reach.At(t.Context(), starts)) {
		assert.Positive(t, probability)
		assert.InDelta(t, 0, math.Remainder(probability*runs, 1), 1e-9)
	}
}

func TestReachOfAFeedbackPolicyIsItsTrueSuccessRate(t *testing.T) {
	s := cart("u", park)
	runs, starts := logOf(t, s, 1000, 0), [][]float64{{0}}
	law := solve(t, runs, s.Task.WithDelta(0.3), byDP(6)).Policy
	reach := must(fit(t, runs, s.Task).Reach(t.Context(), s.Task, starts, planner.ReachOptions{Policy: law}))
	require.InDelta(t, 1-truthOf(t, s, law).Risk, must(reach.At(t.Context(), starts))[0], 0.04)
}

func TestForwardSet(t *testing.T) {
	s := must(solved.Reaches()[0].System())
	p := s.Task.Clone()
	p.Start, p.Horizon = map[string]float64{"x": 0}, 2 // controls reach ±0.32, and the noise has a deviation of 0.15
	set := must(fit(t, logOf(t, s, 3000, 1), p).ForwardSet(t.Context(), p, planner.ReachOptions{}))
	inside := must(set.Contains(t.Context(), [][]float64{{-1.2}, {-0.5}, {0}, {0.5}, {1.2}, {1e308}}))
	require.Equal(t, []bool{false, true, true, true, false, false}, inside)
}

func BenchmarkReach(b *testing.B) {
	s := must(system.Open("integrator"))
	runs := logOf(b, s, 1000, 0)
	var starts [][]float64
	for run := range 200 {
		starts = append(starts, support.Row(runs.States(0), run))
	}
	for b.Loop() {
		reach := must(fit(b, runs, s.Task).Reach(b.Context(), s.Task, starts, planner.ReachOptions{}))
		must(reach.At(b.Context(), starts))
	}
}

package planner_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/planner"
	"example.com/planner/trajectory"
)

func TestRefineNearsTheBestPlanFromPoorCandidates(t *testing.T) {
	for name, c := range map[string]struct {
		gain, most float64
		options    planner.Options
	}{
		"feedback log":    {0.3, 1.15, planner.Options{Candidates: steady(1.3)}},
		"after a refusal": {0, 1.15, planner.Options{Candidates: steady(0.7)}},
		"streamed":        {0, 1.15, planner.Options{Candidates: steady(1.3), SampleRuns: 1500}},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Refine = true
			result := solve(t, walks(2000, c.gain, 1), parse(t, passFour), c.options)
			assert.LessOrEqual(t, endsBelow(result.Policy, 4), 0.05)
			assert.Less(t, result.Policy.Cost, c.most*leastCost)
			assert.Nil(t, result.Policy.Mixture[0].Candidate)
			assert.Positive(t, result.Proposed)
		})
	}
}

func TestRefineKeepsToTheBoundsOnAnyNumberOfThreads(t *testing.T) {
	p := parse(t, `{states: [x], controls: [u], start: {x: 0}, bounds: {u: [0.8, 1.1]}, cost: {running: "(t+1)*u"},
constraints: [{delta: 0.1, reach: [expr: x >= 4]}]}`)
	runs, o := walks(600, 0, 2), planner.Options{Candidates: steady(1.1), Refine: true}
	result := solve(t, runs, p, o)
	require.Less(t, result.Policy.Cost, solve(t, runs, p, planner.Options{Candidates: o.Candidates}).Policy.Cost)
	for _, entry := range result.Policy.Mixture {
		plan := slices.Concat(entry.U...)
		assert.True(t, slices.Min(plan) >= 0.8 && slices.Max(plan) <= 1.1, plan)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	assert.Equal(t, result.Policy, solve(t, runs, p, o).Policy)
}

func TestRefineDoesNoHarmWhereItCannotHelp(t *testing.T) {
	p := parse(t, passFour)
	for _, count := range []int{30, 60} {
		runs, loose := walks(count, 0, 5), p.WithDelta(8.6/float64(count))
		refined := solve(t, runs, loose, planner.Options{Refine: true})
		assert.LessOrEqual(t, refined.Policy.Cost, 1.05*solve(t, runs, loose, planner.Options{}).Policy.Cost)
		assert.LessOrEqual(t, endsBelow(refined.Policy, 4), loose.Constraints[0].Delta)
	}
	far := parse(t, `{states: [x], controls: [u], start: {x: 0}, constraints: [{delta: 0.05, reach: [expr: x >= 12]}]}`)
	assert.NotContains(t, declined(t, walks(300, 0, 5), far, planner.Options{Refine: true}).Cause, "--refine")
	_, err := planner.Solve(t.Context(), walks(50, 0, 5), p, planner.Options{Refine: true, Estimator: planner.Direct})
	assert.ErrorContains(t, err, "has no bound")
}

func TestSuggestionsAreRatedAndNearTheFrontier(t *testing.T) {
	p := parse(t, passFour)
	m, err := planner.FitFor(t.Context(), walks(1000, 0, 6), p, planner.Options{})
	require.NoError(t, err)
	s, err := m.Suggest(t.Context(), p, 30)
	require.NoError(t, err)
	require.Equal(t, 30, s.Plans.Len())
	for run, one := range s.List {
		total := 0.0
		for _, u := range s.Plans.Sequence(run) {
			total += u[0]
		}
		truth := distuv.Normal{Mu: total, Sigma: walkEnd.Sigma}.CDF(4)
		assert.InDelta(t, truth, one.Risk, 0.04)
		assert.True(t, truth < 0.15 && truth <= one.RiskBound, "%+v fails %g", one, truth)
	}
	assert.Less(t, *s.List[0].Cost, 1.1*leastCost)
}

func TestSuggestionsThatCannotBeRatedAreNotCalledSafe(t *testing.T) {
	p := parse(t, passFour)
	m, err := planner.FitFor(t.Context(), walks(4, 0, 7), p, planner.Options{})
	require.NoError(t, err)
	s, err := m.Suggest(t.Context(), p, 6)
	require.NoError(t, err)
	assert.Equal(t, planner.Suggestion{Run: 5, Risk: 1, Risks: []float64{1}, RiskBound: 1}, s.List[5])
	assert.Contains(t, s.Notes[0], "too few")
}

func TestRefineUsesOnlyTheLoggedLevelsOfASwitch(t *testing.T) {
	r, runs := rand.New(rand.NewPCG(4, 4)), trajectory.NewSet([]string{"x"}, []string{"u"}, 600, walkSteps)
	for i := range runs.Len() {
		for step := range walkSteps {
			u := float64(r.IntN(3))
			runs.Control(step, 0)[i], runs.State(step+1, 0)[i] = u, runs.State(step, 0)[i]+u+walkNoise*r.NormFloat64()
		}
	}
	result := solve(t, runs, parse(t, passFour), planner.Options{Candidates: steady(2), Refine: true})
	assert.Less(t, result.Policy.Cost, 8.5, "four steps of 1 and one of 2 cost 8, and seldom fail")
	for _, entry := range result.Policy.Mixture {
		assert.Subset(t, []float64{0, 1, 2}, slices.Concat(entry.U...))
	}
}

func TestRefineWithTheResidualEstimator(t *testing.T) {
	o := planner.Options{Candidates: steady(1.3), Estimator: planner.Residual, Refine: true}
	result := solve(t, walks(2000, 0, 1), parse(t, passFour), o)
	assert.LessOrEqual(t, endsBelow(result.Policy, 4), 0.05)
	assert.Less(t, result.Policy.Cost, 0.9*walkSteps*1.3*1.3, "a tenth under the one candidate")
}

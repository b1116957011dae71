package planner_test

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/system"
)

func TestPoliciesHoldDeltaAtNearlyTheLeastCost(t *testing.T) {
	for _, c := range []struct {
		estimator planner.Estimator
		gain      float64
	}{{planner.Auto, 0}, {planner.Auto, 0.6}, {planner.Residual, 0}} {
		for seed := range uint64(8) {
			result := solve(t, walks(2000, c.gain, seed), parse(t, passFour),
				planner.Options{Estimator: c.estimator, Candidates: steadyPlans()})
			held := result.Policy.Constraints[0]
			assert.LessOrEqual(t, endsBelow(result.Policy, 4), 0.05, "%+v, seed %d", c, seed)
			assert.Less(t, result.Policy.Cost, 1.12*leastCost)
			assert.Less(t, held.Risk, *held.RiskBound)
			assert.LessOrEqual(t, *held.RiskBound, 0.05)
			assert.Equal(t, c.gain > 0, result.Feedback.Detected)
		}
	}
}

func TestResidualDeclinesFeedbackLogs(t *testing.T) {
	refusal := declined(t, walks(500, 0.6, 1), parse(t, passFour), planner.Options{Estimator: planner.Residual})
	assert.ErrorContains(t, refusal, "the log has feedback")
}

func TestBuiltInSystemsHoldDelta(t *testing.T) {
	for _, name := range []string{"quadrotor", "rover", "ferry"} {
		for _, feedback := range []bool{false, true} {
			t.Run(fmt.Sprint(name, feedback), func(t *testing.T) {
				s, err := system.Open(name)
				require.NoError(t, err)
				runs, err := s.Collect(t.Context(), system.CollectOptions{Runs: 1200, Feedback: feedback})
				require.NoError(t, err)
				result := solve(t, runs, s.Task, planner.Options{})
				truth, err := s.Evaluate(t.Context(), result.Policy, system.EvaluateOptions{})
				require.NoError(t, err)
				assert.Less(t, truth.Constraints[0].Risk, 0.05)
				assert.InEpsilon(t, truth.Cost, result.Policy.Cost, 0.01)
				assert.Equal(t, feedback, result.Feedback.Detected)
			})
		}
	}
}

func TestFewRunsAreDeclinedWithTheNumberNeeded(t *testing.T) {
	for _, runs := range []int{1, 5, 40} {
		refusal := declined(t, walks(runs, 0, 1), parse(t, passFour), planner.Options{})
		assert.Equal(t, 90, refusal.RunsNeeded) // 0.95⁹⁰ < 0.01 < 0.95⁸⁹
		assert.ErrorContains(t, refusal, "at least 90 runs")
	}
}

func TestNinetyRunsWithoutAFailureAreEnough(t *testing.T) {
	easy := parse(t, strings.Replace(passFour, "x >= 4", "x >= -4", 1))
	assert.InDelta(t, 1-math.Pow(0.01, 1.0/90),
		*solve(t, walks(90, 0, 1), easy, planner.Options{}).Policy.Constraints[0].RiskBound, 1e-4)
	assert.Equal(t, 90, declined(t, walks(89, 0, 1), easy, planner.Options{}).RunsNeeded)
}

func TestTheSmallestDeltaCanBeMet(t *testing.T) {
	runs, o := walks(1500, 0, 2), planner.Options{Candidates: steady(0.7, 0.8, 0.9)}
	refusal := declined(t, runs, parse(t, passFour), o)
	assert.Equal(t, "far", refusal.Constraint)
	assert.InDelta(t, walkEnd.CDF(4-4.5), refusal.SmallestDelta, 0.07)
	assert.Equal(t, planner.TooRisky, refusal.Kind)
	assert.ErrorContains(t, refusal, "more runs would not help")
	solve(t, runs, parse(t, passFour).WithDelta(refusal.SmallestDelta), o)
}

func TestStateCostsAreExpectations(t *testing.T) {
	p := parse(t, `{states: [x], controls: [u], start: {x: 0}, cost: {terminal: (x - 5)^2}}`)
	for _, estimator := range planner.Estimators() {
		mixed := solve(t, walks(2000, 0, 3), p, planner.Options{Estimator: estimator, Candidates: steady(0.8, 1, 1.2),
			Lambda: map[bool]float64{true: 1e-3}[estimator == planner.Direct]}).Policy
		require.Len(t, mixed.Mixture, 1) // no constraint gives a vertex
		assert.Equal(t, int64(1), mixed.Mixture[0].Candidate)
		assert.InEpsilon(t, walkEnd.Variance(), mixed.Cost, 0.2, estimator)
	}
}

// A run that stops without a reason in the log may have crashed. One that stops on a wall has.
func TestShortRunsNeverFlatter(t *testing.T) {
	p := parse(t, passFour)
	runs := walks(2000, 0, 4)
	for i := range runs.Len() {
		if runs.State(walkSteps, 0)[i] < 4 {
			runs.End(i, walkSteps-1)
		}
	}
	refusal := declined(t, runs, p, planner.Options{})
	assert.Positive(t, refusal.Runs.Short)
	assert.Equal(t, refusal.Runs.Short, refusal.Runs.Lost)

	p = parse(t, `{states: [x], controls: [u], start: {x: 0}, cost: {running: -u},
constraints: [{delta: 0.05, stay: [expr: x < 5]}]}`)
	runs = walks(2000, 0, 4)
	for i := range runs.Len() {
		for step := 1; step < runs.Length(i); step++ {
			if runs.State(step, 0)[i] >= 5 {
				runs.End(i, step)
			}
		}
	}
	result := solve(t, runs, p, planner.Options{Candidates: steadyPlans()})
	assert.Greater(t, result.Runs.Short, 200)
	assert.Zero(t, result.Runs.Lost)
	assert.InDelta(t, 0.035, 1-endsBelow(result.Policy, 5), 0.015)
}

func TestBacktestMatchesWhatHappened(t *testing.T) {
	for _, gain := range []float64{0, 0.6} {
		test := solve(t, walks(2000, gain, 5), parse(t, passFour), planner.Options{}).Backtest
		assert.False(t, test.Failed)
		require.NotEmpty(t, test.Bands)
		for _, band := range test.Bands {
			assert.InDelta(t, test.Expected, band.Coverage, 0.06)
		}
		if gain > 0 {
			assert.Nil(t, test.Failures, "runs with feedback cannot be rated from their controls")
			continue
		}
		require.NotEmpty(t, test.Failures[0].Bins)
		for _, bin := range test.Failures[0].Bins {
			expected := bin.Rated * float64(bin.Runs)
			assert.InDelta(t, expected, bin.Failed, 4+0.25*expected)
		}
	}
}

func TestResultsDoNotDependOnThreadsOrTheOrderOfRuns(t *testing.T) {
	s, err := system.Open("rover")
	require.NoError(t, err)
	runs, err := s.Collect(t.Context(), system.CollectOptions{Runs: 500})
	require.NoError(t, err)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := solve(t, runs, s.Task, planner.Options{}).Policy
	runtime.GOMAXPROCS(5)
	assert.Equal(t, want, solve(t, runs, s.Task, planner.Options{}).Policy)

	backward := make([]int, runs.Len())
	for i := range backward {
		backward[i] = runs.Len() - 1 - i
	}
	assertSamePlan(t, want, solve(t, runs.Select(backward), s.Task, planner.Options{}).Policy, 1)
}

func TestGoFunctionsGiveTheSamePolicy(t *testing.T) {
	runs := walks(600, 0, 6)
	p := &problem.Problem{
		States: []string{"x"}, Controls: []string{"u"}, Start: map[string]float64{"x": 0},
		Cost: problem.Cost{RunningFunc: func(_, u []float64, _ int) float64 { return u[0] * u[0] }},
		Constraints: []problem.Constraint{{Delta: 0.05,
			Reach: []problem.Region{{Func: func(x []float64, _ int) bool { return x[0] >= 4 }}}}},
	}
	assertSamePlan(t, solve(t, runs, parse(t, passFour), planner.Options{}).Policy,
		solve(t, runs, p, planner.Options{}).Policy, 1)
}

func TestOneFitServesManyProblems(t *testing.T) {
	model, err := planner.Fit(t.Context(), walks(2000, 0, 7), planner.Options{Candidates: steadyPlans()})
	require.NoError(t, err)
	before := 1e9
	for _, delta := range []float64{0.02, 0.05, 0.2} {
		p := parse(t, passFour).WithDelta(delta)
		p.Start["x"] = 0.4
		result, err := model.Plan(t.Context(), p)
		require.NoError(t, err)
		assert.InDelta(t, 0.7*delta, endsBelow(result.Policy, 3.6), 0.3*delta)
		assert.Less(t, result.Policy.Cost, before)
		before = result.Policy.Cost
	}
}

func TestAPlanPastASaturatedControlIsSetAside(t *testing.T) {
	// The actuator stops at 1.2, and the log holds what it did. A plan of 1.25 would act as one of 1.2.
	const limit = 1.2
	runs := walks(2000, 0, 1)
	for run := range runs.Len() {
		lost := 0.0
		for step := range walkSteps {
			u := &runs.Control(step, 0)[run]
			lost, *u = lost+max(*u-limit, 0), min(*u, limit)
			runs.State(step+1, 0)[run] -= lost
		}
	}
	p := parse(t, `{states: [x], controls: [u], start: {x: 0}, cost: {running: u^2},
constraints: [{delta: 0.05, reach: [expr: x >= 4.92]}]}`)
	require.Greater(t, walkEnd.CDF(4.92-walkSteps*limit), 0.05)
	refusal := declined(t, runs, p, planner.Options{Candidates: steady(limit, 1.25)})
	assert.Equal(t, 1, refusal.SetAside.OutsideData)
}

func TestARefusalNamesAGlitch(t *testing.T) {
	runs, p := walks(1000, 0, 1), parse(t, passFour)
	assert.NotContains(t, declined(t, runs, p, planner.Options{Candidates: steady(0.7)}).Cause, "glitch")
	runs.State(3, 0)[412] = 9999
	assert.Contains(t, declined(t, runs, p, planner.Options{Estimator: planner.Stepwise}).Cause,
		"x jumps to 9999 at step 3 of run 412")
	runs.State(1, 0)[7], runs.State(5, 0)[8] = -9999, 9999
	refusal := declined(t, runs, p, planner.Options{})
	assert.Equal(t, planner.BadLog, refusal.Kind)
	assert.Contains(t, refusal.Cause, "it has 3 such values")
}

func TestACallerCanFollowProgress(t *testing.T) {
	var stages sync.Map
	ctx := planner.WithProgress(t.Context(), func(stage string, done, total int) {
		assert.LessOrEqual(t, done, total)
		stages.Store(stage, true)
	})
	_, err := planner.Solve(ctx, walks(500, 0, 1), parse(t, passFour), planner.Options{Refine: true})
	require.NoError(t, err)
	for _, stage := range []string{"learning the steps", "searching"} {
		_, seen := stages.Load(stage)
		assert.True(t, seen, stage)
	}
}

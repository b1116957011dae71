package dp_test

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/internal/rng"
	"example.com/planner/internal/solved"
	"example.com/planner/planner"
	"example.com/planner/planner/dp"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// cart has a hidden gain and a hidden drift. effect is the control that acts, and task its constraint's regions.
func cart(effect, task string) *system.System {
	return must(system.Parse(fmt.Appendf(nil, `
states: [x, before]
hidden: [before]
controls: [u]
bounds: {u: [-1, 1]}
parameters: {gain: "uniform(0.4, 0.6)", drift: "normal(0, 0.04)"}
start: {x: "uniform(-1, 1)"}
next: {x: "x + gain * %s + drift + normal(0, 0.05)", before: u}
task:
  start: {x: 0}
  horizon: 6
  cost: {running: u^2}
  constraints: [{name: task, delta: 0.1, %s}]`, effect, task)))
}

const park = "reach: [{box: {x: [0.8, 1.2]}}]"

func logOf(t *testing.T, s *system.System, runs, steps int) *trajectory.Set {
	return must(s.Collect(t.Context(), system.CollectOptions{Runs: runs, Steps: steps}))
}

func truthOf(t *testing.T, s *system.System, p *dp.Policy) *system.Evaluation {
	return must(s.Evaluate(t.Context(), must(p.Mixed()), system.EvaluateOptions{Trials: 10_000}))
}

func saved(t *testing.T, p *dp.Policy) string {
	var file bytes.Buffer
	require.NoError(t, p.Write(&file))
	return file.String()
}

func TestNearRiccatiOptimumFromSingleSteps(t *testing.T) {
	task := solved.Quadratics()[0]
	s := must(task.System())
	result := must(dp.Solve(t.Context(), logOf(t, s, 3000, 1), s.Task, dp.Options{Rounds: 4}))
	require.InEpsilon(t, must(task.Optimum()), truthOf(t, s, result.Policy).Cost, 0.05)
	require.Equal(t, 300, result.Trials)
	require.Len(t, result.Notes, 1)
}

func TestBoundHoldsAfterSavingAndLoading(t *testing.T) {
	for name, s := range map[string]*system.System{
		"hidden parameters": cart("u", park),
		"delayed control":   cart("before", "reach: [{box: {x: [0.6, 1.4]}}]"),
		"there and back":    cart("u", "reach: [{box: {x: [0.5, 2]}, steps: [2, 4]}, {box: {x: [-0.3, 0.3]}}]"),
	} {
		result, err := dp.Solve(t.Context(), logOf(t, s, 1000, 0), s.Task, dp.Options{Rounds: 6})
		require.NoError(t, err, name)
		loaded := must(dp.Read(strings.NewReader(saved(t, result.Policy))))
		truth, promised := truthOf(t, s, loaded), loaded.Constraints[0]
		require.Equal(t, truthOf(t, s, result.Policy), truth, name)
		require.LessOrEqual(t, *promised.RiskBound, 0.1, name)
		require.LessOrEqual(t, truth.Risk, *promised.RiskBound, name)
		require.InEpsilon(t, loaded.Cost, truth.Cost, 0.05, name)
	}
}

func TestHiddenGainInSingleSteps(t *testing.T) {
	s := must(system.Parse([]byte(`
states: [x]
controls: [u]
bounds: {u: [-1, 1]}
parameters: {gain: "uniform(0.1, 0.3)"}
start: {x: "uniform(-1, 3)"}
next: {x: "x + gain * u + normal(0, 0.01)"}
task:
  start: {x: 0}
  horizon: 8
  cost: {running: u^2}
  constraints: [{name: task, delta: 0.1, reach: [{box: {x: [1.3, 3]}}]}]`)))
	// Three runs in ten cannot get there at all, though fresh gains at each step nearly always would.
	_, err := dp.Solve(t.Context(), logOf(t, s, 3000, 1), s.Task, dp.Options{Rounds: 3})
	require.ErrorContains(t, err, "hidden gain")
}

func TestGivenActionsAreTheOnlyOnesUsed(t *testing.T) {
	s := cart("u", park)
	actions := [][]float64{{-0.3}, {0}, {0.3}, {0.6}}
	p := must(dp.Solve(t.Context(), logOf(t, s, 1000, 0), s.Task, dp.Options{Actions: actions, Rounds: 3})).Policy
	episode := p.Start(rng.New(0, "test"))
	for step := range 6 {
		require.Contains(t, actions, must(episode.Act([]float64{0.2 * float64(step)})))
	}
	_, err := episode.Act([]float64{1})
	require.ErrorContains(t, err, "ends after 6 steps")
}

func TestGreedyMinimisesTheNextCost(t *testing.T) {
	s := must(solved.Quadratics()[0].System())
	p := must(dp.Solve(t.Context(), logOf(t, s, 3000, 1), s.Task, dp.Options{Greedy: true, Rounds: 3})).Policy
	// From x = 1, 2·(1.1 + 0.5u)² + 0.2u² is least at u = −1.1/0.7.
	require.InDelta(t, -1.1/0.7, must(p.Start(rng.New(0, "test")).Act([]float64{1}))[0], 0.15)
}

func TestDeclines(t *testing.T) {
	s, narrow := cart("u", park), cart("u", "reach: [{box: {x: [0.98, 1.02]}}]")
	far := s.Task.Clone()
	far.Start["x"] = 50
	for want, c := range map[string]struct {
		runs int
		task *problem.Problem
	}{"more runs would help": {40, s.Task}, "would not help": {500, narrow.Task}, "where no run has been": {500, far}, "too few to learn": {1, s.Task}} {
		_, err := dp.Solve(t.Context(), logOf(t, s, c.runs, 0), c.task, dp.Options{Rounds: 3})
		require.ErrorAs(t, err, new(*planner.InfeasibleError))
		require.ErrorContains(t, err, want)
	}
}

func TestSameBytesOnAnyThreadCountAndDamageIsRefused(t *testing.T) {
	s := cart("u", park)
	runs := logOf(t, s, 500, 0)
	for run := range 300 {
		runs.End(run, 1+run%5)
	}
	solve := func(threads int) string {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		return saved(t, must(dp.Solve(t.Context(), runs, s.Task, dp.Options{Rounds: 3})).Policy)
	}
	file := solve(1)
	require.True(t, file == solve(4))
	_, err := policy.Read(strings.NewReader(file))
	require.ErrorIs(t, err, policy.ErrFeedback)
	for old, replacement := range map[string]string{
		`"format":1`: `"format":2`, `"kind":"feedback"`: `"kind":""`, `"origin":[`: `"origin":[1,`, `"q":[[`: `"q":[[0],[`,
		`"gain":`: `"lost":`, `"weight":`: `"weight":-`, `"law":[`: `"law":[null,`, `"mixture":`: `"lags":[{"kind":"earlier control"}],"mixture":`,
	} {
		_, err := dp.Read(strings.NewReader(strings.Replace(file, old, replacement, 1)))
		require.Error(t, err, replacement)
	}
}

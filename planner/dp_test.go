package planner_test

import (
	"bytes"
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/rng"
	"example.com/planner/internal/solved"
	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/system"
)

// cart has a hidden gain and a hidden drift. effect is the control that acts, and task its constraint's regions.
func cart(effect, task string) *system.System {
	return plant(fmt.Sprintf(`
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
  constraints: [{name: task, delta: 0.1, %s}]`, effect, task))
}

const park = "reach: [{box: {x: [0.8, 1.2]}}]"

func byDP(rounds int) planner.Options { return planner.Options{DP: &planner.DPOptions{Rounds: rounds}} }

func written(t *testing.T, p *policy.Mixed) []byte {
	var file bytes.Buffer
	require.NoError(t, p.Write(&file))
	return file.Bytes()
}

func TestDPNearsTheRiccatiOptimumFromSingleSteps(t *testing.T) {
	task := solved.Quadratics()[0]
	s := must(task.System())
	s.Task.FreshNoise = true
	result := solve(t, logOf(t, s, 3000, 1), s.Task, byDP(4))
	assert.InEpsilon(t, must(task.Optimum()), truthOf(t, s, result.Policy).Cost, 0.05)
	assert.Equal(t, 300, result.Runs.Independent)
}

func TestTheBoundOfALawHoldsAfterSavingAndLoading(t *testing.T) {
	for name, s := range map[string]*system.System{
		"hidden parameters": cart("u", park),
		"delayed control":   cart("before", "reach: [{box: {x: [0.6, 1.4]}}]"),
		"there and back":    cart("u", "reach: [{box: {x: [0.5, 2]}, steps: [2, 4]}, {box: {x: [-0.3, 0.3]}}]"),
	} {
		t.Run(name, func(t *testing.T) {
			result := solve(t, logOf(t, s, 1000, 0), s.Task, byDP(6))
			loaded := must(policy.Read(bytes.NewReader(written(t, result.Policy))))
			truth, promised := truthOf(t, s, loaded), loaded.Constraints[0]
			assert.Equal(t, truthOf(t, s, result.Policy), truth)
			assert.LessOrEqual(t, *promised.RiskBound, 0.1)
			assert.LessOrEqual(t, truth.Risk, *promised.RiskBound)
			assert.InEpsilon(t, loaded.Cost, truth.Cost, 0.05)
		})
	}
}

func TestGivenActionsAreTheOnlyOnesUsed(t *testing.T) {
	s, o := cart("u", park), byDP(3)
	o.DP.Actions = [][]float64{{-0.3}, {0}, {0.3}, {0.6}}
	run := solve(t, logOf(t, s, 1000, 0), s.Task, o).Policy.Start(rng.New(0, "test"))
	for step := range 6 {
		require.Contains(t, o.DP.Actions, must(run.Act([]float64{0.2 * float64(step)})))
	}
	_, err := run.Act([]float64{1})
	require.ErrorContains(t, err, "6 steps")
}

func TestGreedyMinimisesTheNextCost(t *testing.T) {
	s, o := must(solved.Quadratics()[0].System()), byDP(3)
	o.DP.Greedy = true
	run := solve(t, logOf(t, s, 3000, 1), s.Task, o).Policy.Start(rng.New(0, "test"))
	// From x = 1, 2·(1.1 + 0.5u)² + 0.2u² is least at u = −1.1/0.7.
	require.InDelta(t, -1.1/0.7, must(run.Act([]float64{1}))[0], 0.15)
}

func TestDPDeclinesForTheTrueCause(t *testing.T) {
	s, narrow := cart("u", park), cart("u", "reach: [{box: {x: [0.98, 1.02]}}]")
	far := s.Task.Clone()
	far.Start["x"] = 50
	for _, c := range []struct {
		runs int
		task *problem.Problem
		kind planner.Kind
	}{
		{1, s.Task, planner.TooFewRuns},
		{40, s.Task, planner.TooFewRuns},
		{500, narrow.Task, planner.TooRisky},
		{500, far, planner.OutsideData},
	} {
		refusal := declined(t, logOf(t, s, c.runs, 0), c.task, byDP(3))
		assert.Equal(t, c.kind, refusal.Kind, refusal)
	}
}

func TestLawsAreTheSameBytesOnAnyNumberOfThreads(t *testing.T) {
	s := cart("u", park)
	runs := logOf(t, s, 500, 0)
	runs.Cut = make([]bool, runs.Len())
	for run := range 300 {
		runs.End(run, 1+run%5)
		runs.Cut[run] = true
	}
	for _, o := range []planner.Options{byDP(3), {ClosedLoop: true}} {
		on := func(threads int) []byte {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
			return written(t, solve(t, runs, s.Task, o).Policy)
		}
		assert.True(t, bytes.Equal(on(1), on(4)))
	}
}

func BenchmarkDP(b *testing.B) {
	for _, name := range []string{"integrator", "quadrotor"} {
		b.Run(name, func(b *testing.B) {
			s := must(system.Open(name))
			runs := logOf(b, s, 1000, 0)
			for b.Loop() {
				solve(b, runs, s.Task.WithDelta(0.1), byDP(planner.DefaultRounds))
			}
		})
	}
}

package planner_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

func assertSamePlan(t *testing.T, want, got *policy.Mixed, costFactor float64) {
	t.Helper()
	require.Len(t, got.Mixture, len(want.Mixture))
	for i, entry := range want.Mixture {
		assert.Equal(t, entry.Candidate, got.Mixture[i].Candidate)
		assert.InDelta(t, entry.Weight, got.Mixture[i].Weight, 1e-6)
	}
	assert.InEpsilon(t, want.Cost*costFactor, got.Cost, 1e-6)
}

// TestUnitsAndOriginsDoNotMatter uses the quadrotor, whose model has hidden parameters and nonlinear terms.
func TestUnitsAndOriginsDoNotMatter(t *testing.T) {
	s, err := system.Open("quadrotor")
	require.NoError(t, err)
	runs, err := s.Collect(t.Context(), system.CollectOptions{Runs: 700})
	require.NoError(t, err)
	task := s.Task.WithDelta(0.15)
	for _, estimator := range []planner.Estimator{planner.Stepwise, planner.Residual, planner.Direct} {
		o := planner.Options{Estimator: estimator}
		want := solve(t, runs, task, o).Policy

		scaled, p := copyOf(runs), task.Clone()
		for step := range runs.Steps {
			floats.Scale(1000, scaled.Control(step, 0))
		}
		p.Cost.Running = "abs(ux)/1000 + abs(uy)"
		assertSamePlan(t, want, solve(t, scaled, p, o).Policy, 1)

		const grid = 5e6
		text, err := task.YAML()
		require.NoError(t, err)
		moved, p := copyOf(runs), parse(t, text)
		for step := range runs.Steps + 1 {
			floats.AddConst(grid, moved.State(step, 0))
		}
		p.Start["px"] += grid
		p.Constraints[0].Reach[0].Ball.Center[0] += grid
		for _, region := range p.Constraints[0].Avoid {
			for i := range region.Polygon.Vertices {
				region.Polygon.Vertices[i][0] += grid
			}
		}
		assertSamePlan(t, want, solve(t, moved, p, o).Policy, 1)
	}
}

func TestTheScaleOfTheCostDoesNotMatter(t *testing.T) {
	runs := walks(800, 0, 1)
	want := solve(t, runs, parse(t, passFour), planner.Options{}).Policy
	for factor, cost := range map[float64]string{1e-12: "1e-12 * u^2", 1e12: "1e12 * u^2"} {
		p := parse(t, strings.Replace(passFour, "u^2", cost, 1))
		assertSamePlan(t, want, solve(t, runs, p, planner.Options{}).Policy, factor)
	}
}

func TestConstantsAreIgnored(t *testing.T) {
	runs := walks(800, 0, 2)
	wider := trajectory.NewSet([]string{"x", "mode"}, []string{"u", "lamp"}, runs.Len(), walkSteps)
	floats.AddConst(7, wider.X)
	for step := range walkSteps + 1 {
		copy(wider.State(step, 0), runs.State(step, 0))
		if step < walkSteps {
			copy(wider.Control(step, 0), runs.Control(step, 0))
		}
	}
	p := parse(t, strings.NewReplacer("[x]", "[x, mode]", "[u]", "[u, lamp]").Replace(passFour))
	for _, estimator := range planner.Estimators() {
		o := planner.Options{Estimator: estimator}
		assertSamePlan(t, solve(t, runs, parse(t, passFour), o).Policy, solve(t, wider, p, o).Policy, 1)

		flat := solve(t, runs, parse(t, strings.Replace(passFour, "u^2", "2", 1)), o).Policy
		assert.InDelta(t, 2*walkSteps, flat.Cost, 1e-9)
	}
}

func TestCopiesCountOnce(t *testing.T) {
	twenty := walks(20, 0, 3)
	copies := trajectory.Concat(slices.Repeat([]*trajectory.Set{twenty}, 50)...)
	for i := range copies.X { // some were saved with less precision
		if i%copies.Len() >= 500 {
			copies.X[i] = float64(float32(copies.X[i]))
		}
	}
	refusal := declined(t, copies, parse(t, passFour), planner.Options{})
	assert.Equal(t, planner.RunCounts{Logged: 1000, Distinct: 20, Independent: 20}, refusal.Runs)
	assert.Equal(t, declined(t, twenty, parse(t, passFour), planner.Options{}).SmallestDelta, refusal.SmallestDelta)
}

func TestNothingFarFromTheDataIsRatedSafe(t *testing.T) {
	runs := walks(800, 0, 4)
	for _, estimator := range []planner.Estimator{planner.Stepwise, planner.Residual} {
		o := planner.Options{Estimator: estimator}
		far := parse(t, passFour)
		far.Start["x"] = 100 // from here, doing nothing would meet the constraint
		assert.ErrorContains(t, declined(t, runs, far, o), "the start is outside the data's support: x is 100")

		o.Candidates = steady(30, 1.2)
		result := solve(t, runs, parse(t, strings.Replace(passFour, "u^2", "-u", 1)), o)
		assert.Equal(t, int64(1), result.Policy.Mixture[0].Candidate)
		assert.Equal(t, []string{"1 would use a control, or move one, as no logged run did"}, result.SetAside.Reasons())
	}
}

func TestAWallThinnerThanAStepIsACollision(t *testing.T) {
	const walled = `{states: [x], controls: [u], start: {x: 0},
constraints: [{delta: 0.05, avoid: [box: {x: [2, 2.001]}], reach: [expr: x >= 4]}]}`
	runs := walks(800, 0, 5)
	assert.Greater(t, declined(t, runs, parse(t, walled), planner.Options{}).SmallestDelta, 0.99)
	solve(t, runs, parse(t, strings.Replace(walled, "avoid", "between_steps: false, avoid", 1)), planner.Options{})
}

func TestTwoConstraints(t *testing.T) {
	const both = `{states: [x], controls: [u], start: {x: 0}, cost: {running: u^2}, constraints: [
	  {name: far, delta: 0.05, reach: [expr: x >= 4]}, {name: near, delta: 0.1, reach: [expr: x <= 6.5]}]}`
	runs := walks(2000, 0, 6)
	mixed := solve(t, runs, parse(t, both), planner.Options{}).Policy
	assert.LessOrEqual(t, len(mixed.Mixture), 3)
	assert.LessOrEqual(t, endsBelow(mixed, 4), 0.05)
	assert.LessOrEqual(t, 1-endsBelow(mixed, 6.5), 0.1)

	refusal := declined(t, runs, parse(t, strings.Replace(both, "6.5", "5", 1)), planner.Options{})
	assert.ErrorContains(t, refusal, "not together with the other constraints")
}

func TestBadInputIsAnError(t *testing.T) {
	broken := walks(50, 0, 7)
	broken.State(2, 0)[9] = math.NaN()
	for want, run := range map[string]func() error{
		"run 9 has NaN for x at step 2": func() error { return attempt(t, broken, passFour, planner.Options{}) },
		"no estimator \"best\"": func() error {
			return attempt(t, walks(50, 0, 7), passFour, planner.Options{Estimator: "best"})
		},
		"the confidence is 99": func() error {
			return attempt(t, walks(50, 0, 7), passFour, planner.Options{Confidence: 99})
		},
		"the horizon is 9": func() error {
			return attempt(t, walks(50, 0, 7), `{states: [x], controls: [u], horizon: 9}`, planner.Options{})
		},
		"unknown state \"y\"": func() error {
			return attempt(t, walks(50, 0, 7), `{states: [y], controls: [u]}`, planner.Options{})
		},
		"cost is NaN or infinite": func() error {
			const task = `{states: [x], controls: [u], cost: {running: log(-u)}}`
			return attempt(t, walks(50, 0, 7), task, planner.Options{})
		},
	} {
		assert.ErrorContains(t, run(), want)
	}
}

func attempt(t *testing.T, runs *trajectory.Set, problem string, o planner.Options) error {
	t.Helper()
	_, err := planner.Solve(t.Context(), runs, parse(t, problem), o)
	return err
}

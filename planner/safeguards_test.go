package planner_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/rng"
	"example.com/planner/planner"
	"example.com/planner/system"
)

// trap is a seeded log that yields a policy which breaks delta on the true plant, unless one safeguard is in place.
type trap struct {
	guard string
	set   func(t *testing.T, seed uint64) bait
	seeds []uint64
	// refusal is the only outcome allowed: solved, either, or a kind of refusal.
	refusal planner.Kind
}

const solvedOnly, either planner.Kind = "", "either"

func traps() []trap {
	among := func(steps, count int, lo, hi float64) planner.Options {
		return planner.Options{Candidates: held(steps, count, lo, hi)}
	}
	refine, first := planner.Options{Refine: true}, []uint64{0}
	return []trap{
		{"shape allowance", plain(rough, 20_000, among(1, 200, 0.7, 1.1)), []uint64{0, 1}, solvedOnly},
		{"multiplicity", lottery, []uint64{0, 6, 25}, either},
		{"coefficient error", plain(timid, 4000, among(1, 100, 0.3, 0.9)), []uint64{1, 6, 8}, either},
		{"rival model", plain(bending, 400, among(1, 100, 2, 2.8)), []uint64{2, 3, 22, 23}, either},

		{"range of controls", plain(slipping, 500, among(5, 31, 0.8, 1.1)), first, solvedOnly},
		{"range of states", cliff, first, solvedOnly},
		{"cover", plain(twins, 500, refine), first, solvedOnly},
		{"walls", plain(pump, 500, refine), first, solvedOnly},
		{"hazard", crashing, first, solvedOnly},

		{"drift", ageing, first, solvedOnly},
		{"recent change", worn, first, solvedOnly},
		{"batches", days(false), []uint64{2}, solvedOnly},
		{"groups", days(true), []uint64{2}, solvedOnly},
		{"lasting noise", steadyWind, first, planner.TooFewRuns},

		{"overlap", windows, []uint64{0, 3}, planner.DependentRuns},
		{"reset", resetAtTheEnd, first, planner.BadLog},
		{"shifted rows", shifted, []uint64{2, 7, 13}, planner.BadLog},
		{"fast loop", historian, first, planner.Confounded},
		{"offset", plain(hover, 500, planner.Options{}), []uint64{2, 5}, either},
	}
}

func TestSafeguardsKeepDelta(t *testing.T) {
	for _, trap := range traps() {
		t.Run(trap.guard, func(t *testing.T) {
			for _, seed := range trap.seeds {
				b := trap.set(t, seed)
				result, err := planner.Solve(t.Context(), b.runs, b.plant.Task, b.options)
				if refusal, declined := errors.AsType[*planner.InfeasibleError](err); declined {
					assert.Contains(t, []planner.Kind{refusal.Kind, either}, trap.refusal, refusal)
					continue
				}
				require.NoError(t, err)
				truth := truthOf(t, b.plant, result.Policy).Constraints[0]
				assert.LessOrEqual(t, truth.Risk, truth.Delta, "the true risk, from the log of seed %d", seed)
				assert.Contains(t, []planner.Kind{solvedOnly, either}, trap.refusal, "there is a policy")
			}
		})
	}
}

func TestACleanLogRaisesNoAlarm(t *testing.T) {
	s := plant(oven)
	for seed := range uint64(10) {
		result := solve(t, record(t, s, 500, seed), s.Task, planner.Options{})
		assert.Empty(t, result.Findings)
		assert.False(t, result.Backtest.Failed)
		assert.LessOrEqual(t, truthOf(t, s, result.Policy).Risk, 0.05)
	}
}

func TestMultiplicityCountsWhereRiskHasNoPrice(t *testing.T) {
	for _, seed := range []uint64{0, 6, 25} {
		b := lottery(t, seed)
		b.plant.Task.Cost.Running = ""
		assert.Equal(t, planner.TooFewRuns, declined(t, b.runs, b.plant.Task, b.options).Kind)
	}
}

func TestRareJoltsBelongToTheirPlace(t *testing.T) {
	s := plant(skidding)
	for seed := range uint64(4) {
		result := solve(t, record(t, s, 1500, seed), s.Task, planner.Options{Candidates: held(5, 60, 1, 1.39)})
		assert.LessOrEqual(t, truthOf(t, s, result.Policy).Risk, 0.05)
	}
}

// On this log, the fitted growth goes on where the culture has run out of food, and every refit agrees.
func TestALawDoesNotLiveOffCurvesWhereNoRunWent(t *testing.T) {
	s := must(system.Open("fermenter"))
	result := solve(t, record(t, s, 1000, 1), s.Task, planner.Options{ClosedLoop: true})
	assert.LessOrEqual(t, truthOf(t, s, result.Policy).Risk, 0.05)
}

// draining is a store that runs dry, which no logged run does.
const draining = `
states: [x]
controls: [u]
start: {x: "uniform(6, 16)"}
next: {x: "max(x - u + normal(0, 0.02), 0)"}
logging: {controls: {u: "uniform(0, 1.1)"}}
task: {start: {x: 6}, horizon: 5, cost: {terminal: x}, constraints: [{delta: 0.05, stay: [expr: x < 20]}]}`

func TestAnAmountIsNotBelievedBelowZeroEvenAtTheLastStep(t *testing.T) {
	s := plant(draining)
	task := s.Task.Clone()
	task.Start["x"] = 4.5
	result := solve(t, record(t, s, 1000, 0), task, planner.Options{Candidates: held(5, 12, 0, 1.1)})
	assert.Greater(t, result.Policy.Cost, -0.1, "the strongest plan would end at −1")
}

// The model of these logs runs out of terms, and a law that swings the flow looks safe on it and always fails.
// In the second, hidden parameters take up most of the misfit.
func TestALawDoesNotLiveOffAnUnfinishedModel(t *testing.T) {
	s := must(system.Open("../cmd/planner-bench/plants/pipe.yaml"))
	plans := record(t, s, 1000, rng.Key(0, "candidates")).Plans()
	for _, seed := range []uint64{300, 301} {
		runs := record(t, s, 1000, rng.Key(seed, "pipe", 1000))
		result := solve(t, runs, s.Task, planner.Options{ClosedLoop: true, Candidates: plans, Seed: seed})
		assert.LessOrEqual(t, truthOf(t, s, result.Policy).Risk, 0.05, "seed %d", seed)
	}
}

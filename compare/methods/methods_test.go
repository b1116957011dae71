package methods

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/compare"
	"example.com/planner/sampling"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

func ExampleNames() {
	fmt.Println(Names())
	// Output: [planner refined direct oracle boole mppi cem ss tvi rs3 feedback dp]
}

func drifting(t *testing.T) *system.System {
	s, err := system.Parse([]byte(`
states: [x]
controls: [u]
bounds: {u: [0, 2]}
parameters: {drift: "normal(0, 0.15)"}
next: {x: "x + u + drift + normal(0, 0.1)"}
task: {horizon: 2, cost: {running: u^2}, constraints: [{delta: 0.1, reach: [{expr: x > 1}]}]}`))
	require.NoError(t, err)
	return s
}

func run(t *testing.T, s *system.System, o compare.Options, names ...string) *compare.Result {
	chosen, err := Named(names...)
	require.NoError(t, err)
	r, err := compare.Run(t.Context(), s, chosen, o)
	require.NoError(t, err)
	return r
}

func TestEveryMethodAgainstAClosedForm(t *testing.T) {
	o := compare.Options{Runs: 600, Trials: 20_000, OnlineTrials: 800, Budget: 400_000}
	r, err := compare.Run(t.Context(), drifting(t), All(), o)
	require.NoError(t, err)

	// The best plan splits the distance, and a margin of z deviations, evenly between its two steps.
	distance := 1 + distuv.UnitNormal.Quantile(0.9)*math.Sqrt(4*0.15*0.15+2*0.1*0.1)
	least := distance * distance / 2
	for _, row := range r.Methods {
		name := fmt.Sprint(row.Label(), row.Loop)
		require.Equal(t, compare.Measured, row.Status, name, row.Note)
		assert.Positive(t, row.SimulatorRuns, name)
		assert.Equal(t, row.Loop == compare.Closed && row.Model != compare.Logs, row.OnlineRuns > 0, name)
		if row.Loop == compare.Open && row.Held {
			assert.Greater(t, row.Cost, 0.97*least, name)
		}
		if row.Name == "planner" || row.Model == compare.True {
			assert.NotEqual(t, system.Broken, row.Verdict, name)
			assert.Less(t, row.Cost, 1.6*least, name)
		}
		if row.Name == "boole" {
			assert.Equal(t, system.Broken, row.Verdict, "it ignores the drift")
		}
	}
}

// stepped is drifting, written in Go.
type stepped struct{}

func (stepped) Step(_ context.Context, next, x, u trajectory.Batch, _ int, _ []uint64) error {
	for i := range next.Cols[0] {
		next.Cols[0][i] = x.Cols[0][i] + u.Cols[0][i] + u.Cols[1][i]
	}
	return nil
}

func dearDrifting(t *testing.T) *system.System {
	d := drifting(t).Definition
	d.Next, d.Simulator = nil, stepped{}
	d.Let, d.Inputs = map[string]string{"w": "drift + normal(0, 0.1)"}, []string{"w"}
	s, err := system.New(d)
	require.NoError(t, err)
	return s
}

func TestADearSimulatorStarvesSearchesUnlessTheBudgetIsRaised(t *testing.T) {
	o := compare.Options{Runs: 200, OnlineTrials: 8}
	r := run(t, dearDrifting(t), o, "planner", "cem")
	assert.False(t, r.Methods[0].Starved)
	assert.True(t, r.Methods[1].Starved)
	assert.InEpsilon(t, r.Budget, r.Methods[1].SimulatorRuns, 0.2)
	assert.Contains(t, r.Table(compare.Open)[2][6], "starved")
	assert.Contains(t, r.Starvation(), fmt.Sprint("--budget ", r.FullBudget))

	o.Budget = r.FullBudget
	cem, err := Named("cem")
	require.NoError(t, err)
	r, err = compare.Run(t.Context(), dearDrifting(t), cem[:1], o)
	require.NoError(t, err)
	assert.InEpsilon(t, r.FullBudget, r.Methods[0].SimulatorRuns, 0.2)
	assert.Empty(t, r.Starvation())
}

// Picking the best of many candidates on few runs finds the luckiest, unless the bounds allow for the choice.
func TestTheOracleKeepsDeltaOnFewRuns(t *testing.T) {
	for seed := range uint64(6) {
		row := run(t, dearDrifting(t), compare.Options{Runs: 200, Trials: 50_000, Seed: seed}, "oracle").Methods[0]
		assert.Equal(t, system.Held, row.Verdict, "seed %d: risk %v", seed, row.Risk)
	}
}

func TestEveryMethodWithABoundHeedsTheConfidence(t *testing.T) {
	s, err := drifting(t).With(map[string]float64{"drift": 0})
	require.NoError(t, err)
	o := compare.Options{Runs: 400, OnlineTrials: 4, Budget: 200_000, Trials: 20_000, Confidence: 0.5}
	bold := run(t, s, o, "planner", "oracle", "boole").Methods
	o.Confidence = 1 - 1e-6
	for i, careful := range run(t, s, o, "planner", "oracle", "boole").Methods {
		assert.Less(t, careful.Risk, bold[i].Risk, careful.Label())
	}

	// No sampler can show a delta of 0.4 at this level on 25 training runs, since 0.6^25 > 1e-6.
	o.Problem, o.OnlineTrials = s.Task.WithDelta(0.4), 25*trialsPerTraining
	assert.Contains(t, run(t, s, o, "cem").Loop(compare.Closed)[0].Note, "did not show")
	o.Confidence = 0.5
	assert.NotContains(t, run(t, s, o, "cem").Loop(compare.Closed)[0].Note, "did not show")
}

func TestAClosedLoopSamplerGetsTrialsEnoughForASmallDelta(t *testing.T) {
	s := drifting(t)
	task := compare.Task{System: s, Problem: s.Task.WithDelta(0.002), Confidence: 0.99}
	tuned := tuning{Task: task, tries: penaltyTries}
	tuned.options.Method = sampling.Method{Samples: 64, Rollouts: 8}
	assert.GreaterOrEqual(t, 0.002*float64(tuned.onlineTrials()), 100.0, "the failures expected at delta")

	tuned.Problem.Horizon = 1000
	assert.Zero(t, tuned.onlineTrials(), "too few for a verdict are not worth running")
}

func TestBisectionFindsTheLeastPenaltyThatIsSafe(t *testing.T) {
	best, err := bisectPenalty(t.Context(), 1000, 12, func(_ context.Context, penalty float64) (attempt, error) {
		return attempt{penalty: penalty, cost: penalty, load: 7 / penalty}, nil
	})
	require.NoError(t, err)
	assert.GreaterOrEqual(t, best.penalty, 7.0)
	assert.InEpsilon(t, 7, best.penalty, 0.005)
}

func TestAnUnknownNameGetsTheNearest(t *testing.T) {
	_, err := Named("mpi")
	assert.ErrorContains(t, err, "mppi")
}

package methods

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/compare"
	"example.com/planner/sampling"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

func ExampleNames() {
	fmt.Println(Names())
	// Output: [planner refined direct oracle boole mppi cem ss tvi rs3 feedback dp logger least-squares]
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
	slow := func(m compare.Method) bool { return m.Model == compare.Learned && m.Name != "mppi" }
	r, err := compare.Run(t.Context(), drifting(t), slices.DeleteFunc(All(), slow), o)
	require.NoError(t, err)

	// The best plan splits the distance, and a margin of z deviations, evenly between its two steps.
	distance := 1 + distuv.UnitNormal.Quantile(0.9)*math.Sqrt(4*0.15*0.15+2*0.1*0.1)
	least := distance * distance / 2
	for _, row := range r.Methods {
		name := fmt.Sprint(row.Label(), row.Loop)
		require.Equal(t, compare.Measured, row.Status, name, row.Note)
		assert.Equal(t, row.Model != compare.None, row.SimulatorRuns > 0, name)
		plansOnline := row.Loop == compare.Closed && row.Model != compare.Logs && row.Model != compare.None
		assert.Equal(t, plansOnline, row.OnlineRuns > 0, name)
		if row.Loop == compare.Open && row.Held {
			assert.Greater(t, row.Cost, 0.97*least, name)
		}
		if row.Name == "planner" || row.Model == compare.True {
			assert.NotEqual(t, system.Broken, row.Verdict, name)
			assert.Less(t, row.Cost, 1.6*least, name)
		}
		if row.Model == compare.Learned {
			assert.Less(t, row.Risk, 0.15, name)
			assert.Less(t, row.Cost, 1.6*least, name)
		}
		if row.Name == "logger" { // its controls are uniform from 0 to 2
			assert.InDelta(t, 2*4.0/3, row.Cost, 0.05)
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
	assert.True(t, r.Methods[2].Starved)
	assert.InEpsilon(t, r.Budget, r.Methods[2].SimulatorRuns, 0.2)
	assert.Contains(t, r.Table(compare.Open)[3][6], "starved")
	assert.Contains(t, r.Starvation(), fmt.Sprint("--budget ", r.FullBudget))

	o.Budget = r.FullBudget
	cem, err := Named("cem")
	require.NoError(t, err)
	r, err = compare.Run(t.Context(), dearDrifting(t), cem[1:2], o)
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
	assert.Contains(t, run(t, s, o, "cem").Loop(compare.Closed)[1].Note, "did not show")
	o.Confidence = 0.5
	assert.NotContains(t, run(t, s, o, "cem").Loop(compare.Closed)[1].Note, "did not show")
}

func TestAClosedLoopSamplerGetsTrialsEnoughForASmallDelta(t *testing.T) {
	s := drifting(t)
	task := compare.Task{System: s, Problem: s.Task.WithDelta(0.002), Confidence: 0.99, Logs: new(trajectory.Set)}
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

func TestEveryPlanKeepsToTheRatesAndIsScoredByItsSignals(t *testing.T) {
	s, err := system.Parse([]byte(`
states: [x]
controls: [u]
bounds: {u: [0, 2]}
exogenous: {price: "(t == 0 ? 1 : 3) + normal(0, 0.1)"}
next: {x: "x + u + normal(0, 0.01)"}
task:
  horizon: 2
  rates: {u: [-0.4, 0.4]}
  cost: {running: price * u + 0.1 * (u - prev(u))^2}
  constraints: [{delta: 0.1, reach: [expr: x > 2]}]`))
	require.NoError(t, err)
	o := compare.Options{Runs: 2000, Trials: 4000, OnlineTrials: 400, Budget: 200_000, Paths: 5}
	for _, row := range run(t, s, o, "oracle", "boole", "mppi").Methods {
		name := fmt.Sprint(row.Label(), row.Loop)
		require.Equal(t, compare.Measured, row.Status, name, row.Note)
		const least = 1.2 + 3*0.8 // a mixture may idle in a tenth of the runs; without the rates it would cost 2.4
		assert.InDelta(t, 1.02*least, row.Cost, 0.12*least, name)
		for i, first := range row.Paths.Control(0, 0) {
			assert.InDelta(t, first, row.Paths.Control(1, 0)[i], 0.4, name)
		}
	}
}

func TestLeastSquaresWithMPCIsNearlyOptimalOnALinearPlant(t *testing.T) {
	s, err := system.Parse([]byte(`
states: [x]
controls: [u]
start: {x: "normal(0, 1)"}
next: {x: "1.2 * x + u + normal(0, 0.1)"}
logging: {controls: {u: "-x + normal(0, 1)"}}
task: {horizon: 6, cost: {running: x^2 + u^2}}`))
	require.NoError(t, err)
	riccati, gains := 0.0, make([]float64, 6)
	for step := range slices.Backward(gains) {
		gains[step] = -1.2 * riccati / (1 + riccati)
		riccati = 1 + 1.2*1.2*riccati/(1+riccati)
	}
	lqr := func(_ context.Context, u, x trajectory.Batch, step int) error {
		floats.ScaleTo(u.Cols[0], gains[step], x.Cols[0])
		return nil
	}
	const trials = 500
	best, err := s.EvaluateController(t.Context(), func(system.Runs) system.Actor { return lqr },
		system.EvaluateOptions{Trials: trials})
	require.NoError(t, err)
	o := compare.Options{Runs: 200, Feedback: true, OnlineTrials: trials, Budget: 50_000}
	assert.InEpsilon(t, best.Cost, run(t, s, o, "least-squares").Methods[0].Cost, 0.01)
}

func TestTheLinearModelFindsADeadTime(t *testing.T) {
	s, err := system.Parse([]byte(`
states: [x, sent]
hidden: [sent]
controls: [u]
exogenous: {wind: "normal(1, 1)", calm: 3}
next: {x: "0.5 * x + sent + 2 * wind + normal(0, 0.01)", sent: u}
task: {horizon: 4, start: {x: 0}, cost: {terminal: x}}`))
	require.NoError(t, err)
	logs, err := s.Collect(t.Context(), system.CollectOptions{Runs: 2000})
	require.NoError(t, err)
	linear, err := linearModel(t.Context(), logs, s.Task)
	require.NoError(t, err)
	pulse := trajectory.NewSet(nil, s.Controls, 2, 4)
	pulse.Control(1, 0)[1] = 1
	rated, err := linear.Nominal().Rate(t.Context(), s.Task, pulse, system.Runs{Count: 1})
	require.NoError(t, err)
	assert.InDelta(t, 2*(1+0.5+0.25+0.125), rated[0].Cost(), 0.2)
	assert.InDelta(t, 0.5, rated[1].Cost()-rated[0].Cost(), 0.01)
}

func TestAnUnknownNameGetsTheNearest(t *testing.T) {
	_, err := Named("mpi")
	assert.ErrorContains(t, err, "mppi")
}

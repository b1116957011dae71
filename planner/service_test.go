package planner_test

import (
	"bytes"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/trajectory"
)

var (
	roomModel = sync.OnceValue(func() *planner.Model { return fitRoom(thermostatLog(300, asItIs)) })
	usualRoom = room{21, 0.5}
)

// planRoom plans a day from the usual room at 5 degrees outside, by a search, unless change says otherwise.
func planRoom(t *testing.T, m *planner.Model, task string, change func(*planner.Options)) (*planner.Result, error) {
	m = must(m.With(func(o *planner.Options) {
		o.Refine, o.History, o.Forecast = true, historyTo(usualRoom), forecastOf(5)
		change(o)
	}))
	return m.Plan(t.Context(), parse(t, task))
}

func roomPolicy(t *testing.T, task string, change func(*planner.Options)) *policy.Mixed {
	t.Helper()
	result, err := planRoom(t, roomModel(), task, change)
	require.NoError(t, err)
	return result.Policy
}

func unchanged(*planner.Options)    {}
func closedLoop(o *planner.Options) { o.ClosedLoop = true }

func TestRefineMovesEffortToTheCheapHours(t *testing.T) {
	mixed := roomPolicy(t, stayWarm, unchanged)
	truth := live(t, mixed, usualRoom, 1, 5)
	assert.LessOrEqual(t, truth.risk, 0.1)
	assert.InEpsilon(t, truth.cost, mixed.Cost, 0.02)
	assert.Less(t, stat.Mean(truth.heat[5:8], nil), 0.3*stat.Mean(truth.heat[2:5], nil))

	flat := roomPolicy(t, strings.Replace(stayWarm, "price * heat", "heat", 1), unchanged)
	assert.Less(t, truth.cost, 0.75*live(t, flat, usualRoom, 1, 5).cost)
}

func TestTheRiskIsOverTheScenariosOfAForecast(t *testing.T) {
	outsides := []float64{3, 5, 7}
	mixed := roomPolicy(t, stayWarm, func(o *planner.Options) { o.Forecast = forecastOf(outsides...) })
	assert.LessOrEqual(t, live(t, mixed, usualRoom, 1, outsides...).risk, 0.1)
	assert.Greater(t, live(t, roomPolicy(t, stayWarm, unchanged), usualRoom, 1, outsides...).risk, 0.2,
		"planned for the mean")
}

func TestAHistorySettlesWhatIsInThePipe(t *testing.T) {
	var costs []float64
	for _, start := range []room{{21, 0.1}, {21, 0.9}} {
		mixed := roomPolicy(t, stayWarm, func(o *planner.Options) { o.History = historyTo(start) })
		assert.Equal(t, "the last row of the history: temp = 21", mixed.From)
		assert.LessOrEqual(t, live(t, mixed, start, 1, 5).risk, 0.1)
		costs = append(costs, mixed.Cost)
	}
	assert.InDelta(t, 0.8, costs[0]-costs[1], 0.3, "the heat in the pipe need not be bought again")
}

func TestRatesAreNeverExceeded(t *testing.T) {
	for _, change := range []func(*planner.Options){unchanged, closedLoop} {
		mixed := roomPolicy(t, stayWarm+"rates: {heat: [-0.15, 0.15]}", change)
		truth := live(t, mixed, usualRoom, 1, 5)
		assert.LessOrEqual(t, truth.risk, 0.1)
		assert.LessOrEqual(t, truth.largestMove, 0.15, "from the history's last control too")
		assert.Greater(t, truth.largestMove, 0.1)
	}
}

func TestPrevIsTheValueOneStepEarlier(t *testing.T) {
	const task = `{states: [temp], controls: [heat], exogenous: [outside, price], horizon: 12,
cost: {running: (heat - prev(heat))^2}}`
	plan := trajectory.NewSet(nil, []string{"heat"}, 1, day)
	copy(plan.U, slices.Repeat([]float64{0.4, 0.6}, day/2))
	costFrom := func(history *trajectory.Set) float64 {
		return roomPolicy(t, task, func(o *planner.Options) {
			o.Refine, o.Candidates, o.History = false, plan, history
		}).Cost
	}
	assert.InDelta(t, 11*0.04, costFrom(nil), 1e-9)
	assert.InDelta(t, 11*0.04+0.09, costFrom(historyTo(room{21, 0.7})), 1e-9)
}

func TestARegionMayReadAControl(t *testing.T) {
	assert.Greater(t, slices.Max(live(t, roomPolicy(t, stayWarm, unchanged), usualRoom, 1, 5).heat), 0.8)
	mixed := roomPolicy(t, strings.Replace(stayWarm, "stay: [", "stay: [expr: heat < 0.7, ", 1), unchanged)
	risk := 0.0
	for _, entry := range mixed.Mixture {
		alone := *mixed
		alone.Mixture = []policy.Entry{{Weight: 1, U: entry.U}}
		if slices.Max(slices.Concat(entry.U...)) >= 0.7 {
			risk += entry.Weight
		} else {
			risk += entry.Weight * live(t, &alone, usualRoom, 1, 5).risk
		}
	}
	assert.LessOrEqual(t, risk, 0.1)
}

func TestARecordingIsWorthItsStretches(t *testing.T) {
	result := must(planRoom(t, roomModel(), stayWarm, unchanged))
	assert.Equal(t, planner.RunCounts{Logged: 1, Distinct: 1, Independent: 300}, result.Runs)

	_, err := planRoom(t, fitRoom(thermostatLog(30, asItIs)), stayWarm, unchanged)
	refusal := new(planner.InfeasibleError)
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, planner.TooFewRuns, refusal.Kind)
	assert.Contains(t, refusal.Cause, "the recording holds 30 stretches")
}

func TestALawWithAPreviewHeatsAheadOfTheTariff(t *testing.T) {
	outsides := []float64{3, 5, 7}
	forecast := func(o *planner.Options) { o.Forecast = forecastOf(outsides...) }
	law := roomPolicy(t, stayWarm+"preview: 4", func(o *planner.Options) { forecast(o); closedLoop(o) })
	require.Equal(t, 4, law.Preview)
	truth := live(t, law, usualRoom, 1, outsides...)
	assert.LessOrEqual(t, truth.risk, 0.1)
	assert.InEpsilon(t, truth.cost, law.Cost, 0.05)
	assert.Less(t, truth.cost, roomPolicy(t, stayWarm, forecast).Cost, "a plan must suit the coldest scenario")
}

func TestAnOngoingLawHoldsDeltaLongAfterItsHorizon(t *testing.T) {
	task := strings.Replace(stayWarm, "price * heat", "heat", 1) + "ongoing: true"
	law := roomPolicy(t, task, closedLoop)
	require.True(t, law.Ongoing)
	assert.Len(t, law.Mixture, 1, "a riskier entry would stay for ever")
	truth := live(t, law, usualRoom, 10, 5)
	assert.LessOrEqual(t, truth.risk, 0.1)
	assert.Less(t, stat.Mean(truth.heat[day:], nil), 0.56, "holding 20 degrees takes 0.5")

	_, err := planRoom(t, roomModel(), task, unchanged)
	assert.ErrorContains(t, err, "--loop closed")
}

func TestALawForASwitchUsesOnlyItsLevels(t *testing.T) {
	toHalves := func(heat float64) float64 { return math.Round(2*heat) / 2 }
	result, err := planRoom(t, fitRoom(thermostatLog(300, toHalves)), stayWarm, closedLoop)
	require.NoError(t, err)
	truth := live(t, result.Policy, usualRoom, 1, 5)
	assert.Subset(t, []float64{0, 0.5, 1}, slices.Collect(maps.Keys(truth.values)))
	assert.LessOrEqual(t, truth.risk, 0.1)
	assert.Less(t, truth.cost, 12.0, "holding 0.5 costs 12")
}

func TestAWarmStartIsImproved(t *testing.T) {
	cold := roomPolicy(t, stayWarm, unchanged)
	again := roomPolicy(t, stayWarm, func(o *planner.Options) { o.Warm = cold.Mixture[0].U })
	assert.Less(t, again.Cost, 1.02*cold.Cost)
	assert.Equal(t, cold, roomPolicy(t, stayWarm, func(o *planner.Options) { o.Warm = policy.Sequence{} }))
	fromOneRow := roomPolicy(t, stayWarm, func(o *planner.Options) { o.Warm = policy.Sequence{{0.6}} })
	assert.Less(t, fromOneRow.Cost, 0.6*24*0.75, "the row held for the day costs 0.6·24")
	assert.LessOrEqual(t, live(t, fromOneRow, usualRoom, 1, 5).risk, 0.1)
}

func TestABadSituationIsAnError(t *testing.T) {
	withNaN := forecastOf(5)
	withNaN.Exogenous(3, 0)[0] = math.NaN()
	for want, change := range map[string]func(*planner.Options){
		`lacks the exogenous signal "price"`: func(o *planner.Options) { o.Forecast = nil },
		"the forecast has 6 rows":            func(o *planner.Options) { o.Forecast = o.Forecast.Head(5) },
		"NaN for outside":                    func(o *planner.Options) { o.Forecast = withNaN },
		"the history has 2 runs": func(o *planner.Options) {
			o.History = trajectory.Concat(o.History, o.History)
		},
		"NaN for temp":        func(o *planner.Options) { o.History.X[2] = math.NaN() },
		"the history lacks":   func(o *planner.Options) { o.History.AddExogenous(nil) },
		"warm start is [1 2]": func(o *planner.Options) { o.Warm = policy.Sequence{{1, 2}} },
	} {
		_, err := planRoom(t, roomModel(), stayWarm, change)
		assert.ErrorContains(t, err, want)
	}
}

func TestWeatherUnlikeTheLoggedIsDeclined(t *testing.T) {
	_, err := planRoom(t, roomModel(), stayWarm, func(o *planner.Options) { o.Forecast = forecastOf(40) })
	refusal := new(planner.InfeasibleError)
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, planner.OutsideData, refusal.Kind)
	assert.Contains(t, refusal.Cause, "forecast")
}

func TestASavedRecordingPlansTheSameBytesOnAnyNumberOfThreads(t *testing.T) {
	var file bytes.Buffer
	require.NoError(t, roomModel().Save(t.Context(), &file, nil))
	path := filepath.Join(t.TempDir(), "room.model")
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
	loaded, _, err := planner.Load(t.Context(), path)
	require.NoError(t, err)
	for _, change := range []func(*planner.Options){unchanged, closedLoop} {
		on := func(threads int, m *planner.Model) []byte {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
			return written(t, must(planRoom(t, m, stayWarm, change)).Policy)
		}
		assert.True(t, bytes.Equal(on(1, roomModel()), on(3, loaded)))
	}
}

func TestRunsThatEndAtTheirGoalAreSuccesses(t *testing.T) {
	runs := walks(1500, 0, 1)
	for run := range runs.Len() {
		for step := 1; step < runs.Length(run); step++ {
			if runs.State(step, 0)[run] >= 4 {
				runs.End(run, step)
			}
		}
	}
	result := solve(t, runs, parse(t, passFour), planner.Options{Candidates: steadyPlans()})
	assert.Greater(t, result.Runs.Short, 500)
	assert.Zero(t, result.Runs.Lost)
	assert.LessOrEqual(t, endsBelow(result.Policy, 4), 0.05)
	assert.Less(t, result.Policy.Cost, 1.1*leastCost)
}

func TestWithoutAStartTheRiskIsOverTheLoggedStarts(t *testing.T) {
	s := plant(`
states: [x]
controls: [u]
start: {x: "uniform(-1, 1)"}
next: {x: "x + u + normal(0, 0.05)"}
logging: {draws: {speed: "uniform(0, 1)"}, controls: {u: "speed + normal(0, 0.2)"}}
task:
  horizon: 6
  cost: {running: u^2}
  constraints: [{delta: 0.05, reach: [expr: x > 2]}]`)
	runs := logOf(t, s, 1000, 0)
	for _, o := range []planner.Options{{}, {Refine: true}, {ClosedLoop: true}, byDP(4)} {
		mixed := solve(t, runs, s.Task, o).Policy
		assert.Equal(t, "the logged starts", mixed.From)
		assert.LessOrEqual(t, truthOf(t, s, mixed).Risk, 0.05)
	}
	fixed := s.Task.Clone()
	fixed.Start = map[string]float64{"x": 0}
	forTheMean := solve(t, runs, fixed, planner.Options{}).Policy
	forTheMean.Problem = must(s.Task.YAML())
	assert.Greater(t, truthOf(t, s, forTheMean).Risk, 0.2)
}

// pole is a cart with an inverted pendulum, whose runs never start alike.
const pole = `
states: [x, v, th, w]
controls: [f]
bounds: {f: [-10, 10]}
start: {x: "uniform(-0.05, 0.05)", v: "uniform(-0.05, 0.05)", th: "uniform(-0.05, 0.05)", w: "uniform(-0.05, 0.05)"}
let:
  pull: (f + normal(0, 1) + 0.05 * w^2 * sin(th)) / 1.1
  turn: (9.8 * sin(th) - cos(th) * pull) / (0.5 * (4 / 3 - 0.1 * cos(th)^2 / 1.1))
next: {x: x + 0.02 * v, v: v + 0.02 * (pull - 0.05 * turn * cos(th) / 1.1), th: th + 0.02 * w, w: w + 0.02 * turn}
logging: {controls: {f: "x + 2 * v + 30 * th + 6 * w + normal(0, 4)"}}
task:
  horizon: 60
  cost: {running: x^2 + 10 * th^2 + 0.001 * f^2}
  constraints: [{name: up, delta: 0.05, stay: [box: {th: [-0.21, 0.21]}]}]`

func TestAnUnstablePlantNeedsFeedbackAndKeepsDeltaWithIt(t *testing.T) {
	s := plant(pole)
	runs := record(t, s, 300, 0)
	assert.Equal(t, planner.NeedsFeedback, declined(t, runs, s.Task, planner.Options{}).Kind)
	result := solve(t, runs, s.Task, planner.Options{ClosedLoop: true})
	truth := truthOf(t, s, result.Policy)
	assert.LessOrEqual(t, truth.Risk, 0.05)
	assert.Less(t, truth.Cost, *result.Logger.Cost)
}

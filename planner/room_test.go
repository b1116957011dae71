package planner_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"example.com/planner/internal/rng"
	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// room loses heat to the outside. Its heater, from 0 to 1, acts one step late.
type room struct{ temp, pipe float64 }

func (r *room) step(random *rand.Rand, heat, outside float64) {
	r.temp += 0.1*(outside-r.temp) + 3*r.pipe + 0.1*random.NormFloat64()
	r.pipe = heat
}

const day = 12

// stayWarm is a day's task. The log has no price, so a forecast must.
const stayWarm = `
states: [temp]
controls: [heat]
exogenous: [outside, price]
horizon: 12
cost: {running: price * heat}
constraints: [{name: warm, delta: 0.1, stay: [{expr: temp > 20, steps: [3, 12]}]}]
`

func roomRows(steps int) *trajectory.Set {
	rows := trajectory.NewSet([]string{"temp"}, []string{"heat"}, 1, steps)
	rows.AddExogenous([]string{"outside"})
	return rows
}

// thermostatLog is one long recording, with a set point that changes every few steps. round shapes the heat.
func thermostatLog(days int, round func(float64) float64) *trajectory.Set {
	random, rows := rng.New(1, "thermostat"), roomRows(days*day)
	r, aim, outside := room{21, 0.5}, 0.0, 5.0
	for t := range rows.Steps + 1 {
		if t%6 == 0 {
			aim = 18 + 7*random.Float64()
		}
		outside += 0.1*(5-outside) + random.NormFloat64()
		rows.X[t], rows.W[t] = r.temp, outside
		if t < rows.Steps {
			rows.U[t] = round(min(max(0.5+0.1*(aim-r.temp)+0.2*random.NormFloat64(), 0), 1))
			r.step(random, rows.U[t], outside)
		}
	}
	return rows
}

func asItIs(heat float64) float64 { return heat }

// historyTo returns a few rows that end in a given state, after a step of the heat that is now in the pipe.
func historyTo(end room) *trajectory.Set {
	rows := roomRows(4)
	temp := end.temp
	for t := rows.Steps; t >= 0; t-- {
		rows.X[t], rows.W[t] = temp, 5
		temp = (temp - 0.5 - 3*0.5) / 0.9
		if t < rows.Steps {
			rows.U[t] = 0.5
		}
	}
	rows.U[rows.Steps-1] = end.pipe
	return rows
}

// tariff is dear in the middle of each day.
func tariff(t int) float64 {
	if hour := t % day; hour >= 5 && hour < 8 {
		return 5
	}
	return 1
}

// forecastOf has a scenario for each steady outside temperature.
func forecastOf(outsides ...float64) *trajectory.Set {
	forecast := trajectory.NewSet(nil, nil, len(outsides), 4*day)
	forecast.AddExogenous([]string{"outside", "price"})
	for t := range forecast.Steps + 1 {
		for run, outside := range outsides {
			forecast.Exogenous(t, 0)[run], forecast.Exogenous(t, 1)[run] = outside, tariff(t)
		}
	}
	return forecast
}

// lived is what a policy really does in the room. Its risk is that of the worst day.
type lived struct {
	risk, cost, largestMove float64
	// heat is the mean at each step, and values holds all that it took.
	heat   []float64
	values map[float64]bool
}

// live plays a policy for some days, with each outside temperature in turn.
func live(t *testing.T, mixed *policy.Mixed, start room, days int, outsides ...float64) lived {
	t.Helper()
	const trials = 2000
	random, runner := rng.New(2, "live"), must(mixed.NewRunner())
	l, risks := lived{heat: make([]float64, days*day), values: map[float64]bool{}}, make([]float64, days)
	for trial := range trials {
		r, run, outside := start, runner.Start(random.Float64()), outsides[trial%len(outsides)]
		failedOn := -1
		for step := range l.heat {
			var seen []float64
			for ahead := 0; ahead <= mixed.Preview && mixed.Closed(); ahead++ {
				seen = append(seen, outside, tariff(step+ahead))
			}
			heat := must(run.Act([]float64{r.temp}, seen...))[0]
			l.largestMove = max(l.largestMove, math.Abs(heat-r.pipe))
			l.cost += tariff(step) * heat / float64(trials*days)
			l.heat[step] += heat / trials
			l.values[heat] = true
			r.step(random, heat, outside)
			if step%day >= 2 && r.temp <= 20 && failedOn != step/day {
				failedOn = step / day
				risks[failedOn] += 1.0 / trials
				l.risk = max(l.risk, risks[failedOn])
			}
		}
	}
	return l
}

func fitRoom(log *trajectory.Set) *planner.Model {
	return must(planner.FitFor(context.Background(), log, must(problem.Parse([]byte(stayWarm))), planner.Options{}))
}

package planner_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"example.com/planner/internal/rng"
	"example.com/planner/planner"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// bait is a log, and the plant on which a policy from it is then played.
type bait struct {
	runs    *trajectory.Set
	plant   *system.System
	options planner.Options
}

func record(t *testing.T, s *system.System, runs int, seed uint64) *trajectory.Set {
	return must(s.Collect(t.Context(), system.CollectOptions{Runs: runs, Seed: seed, Feedback: true}))
}

// plain returns a plant's own log.
func plain(definition string, runs int, o planner.Options) func(*testing.T, uint64) bait {
	return func(t *testing.T, seed uint64) bait {
		s := plant(definition)
		return bait{record(t, s, runs, seed), s, o}
	}
}

// held returns count plans of some steps, each holding the control u at a value from lo to hi.
func held(steps, count int, lo, hi float64) *trajectory.Set {
	plans := trajectory.NewSet(nil, []string{"u"}, count, steps)
	for t := range steps {
		for i := range count {
			plans.Control(t, 0)[i] = lo + (hi-lo)*float64(i)/float64(count-1)
		}
	}
	return plans
}

// oven is heated under proportional control, and must end warm on the least energy.
const oven = `
states: [x]
controls: [u]
bounds: {u: [0, 1]}
constants: {power: 10, dither: 0.03, aims: 11, gains: 0.015, spread: 0.015}
parameters: {gain: "1 + spread * normal(0, 1)"}
start: {x: "normal(30, 3)"}
next: {x: "x + power * gain * u - 0.1 * (x - 20) + normal(0, 0.4)"}
logging:
  draws: {aim: "77 + aims * uniform(-1, 1)", kp: "0.025 + gains * uniform(-1, 1)"}
  controls: {u: "(aim - 20) / 100 + kp * (aim - x) + dither * normal(0, 1)"}
task:
  start: {x: 30}
  horizon: 20
  cost: {running: u}
  constraints: [{delta: 0.05, stay: [{expr: x > 70, steps: [15, 20]}]}]`

func ovenWith(values map[string]float64) *system.System { return must(plant(oven).With(values)) }

// inBatches logs the oven at each power in turn.
func inBatches(t *testing.T, seed uint64, runs int, powers []float64) *trajectory.Set {
	var batches []*trajectory.Set
	for i, power := range powers {
		batch := record(t, ovenWith(map[string]float64{"power": power}), runs, 1000*seed+uint64(i))
		batch.Groups = slices.Repeat([]trajectory.ID{trajectory.IntID(int64(i))}, runs)
		batches = append(batches, batch)
	}
	all := trajectory.Concat(batches...)
	for run := range all.IDs {
		all.IDs[run] = trajectory.IntID(int64(run))
	}
	return all
}

// ageing loses a twelfth of its power over the log, and the policy is played on the next day.
func ageing(t *testing.T, seed uint64) bait {
	var powers []float64
	for day := range 20 {
		powers = append(powers, 10.8-0.04*float64(day))
	}
	runs := inBatches(t, seed, 25, powers)
	runs.Groups = nil
	return bait{runs, plant(oven), planner.Options{}}
}

// worn lost a twentieth of its power just before the log ends.
func worn(t *testing.T, seed uint64) bait {
	runs := inBatches(t, seed, 25, append(slices.Repeat([]float64{10.5}, 39), 10))
	runs.Groups = nil
	return bait{runs, plant(oven), planner.Options{}}
}

// days logs eight days, whose runs share a gain. The risk is over fresh days. Grouped runs come in no order.
func days(grouped bool) func(*testing.T, uint64) bait {
	return func(t *testing.T, seed uint64) bait {
		const daily = 0.03
		random, powers := rng.New(seed, "days"), make([]float64, 8)
		for day := range powers {
			powers[day] = 10 * (1 + daily*random.NormFloat64())
		}
		runs := inBatches(t, seed, 80, powers)
		if grouped {
			runs = runs.Select(random.Perm(runs.Len()))
		} else {
			runs.Groups = nil
		}
		return bait{runs, ovenWith(map[string]float64{"spread": math.Hypot(0.015, daily)}), planner.Options{}}
	}
}

// gusty has a wind that changes slowly.
const gusty = `
states: [x, wind]
hidden: [wind]
controls: [u]
start: {x: "normal(0, 0.3)", wind: "normal(0, 0.1)"}
next: {x: "0.8 * x + u + wind + normal(0, 0.05)", wind: "0.99 * wind + normal(0, 0.0141)"}
logging: {controls: {u: "uniform(-0.2, 0.7)"}}
task:
  horizon: 20
  cost: {running: u}
  constraints: [{delta: 0.05, reach: [expr: x > 0]}]`

// windows is one short recording, cut into runs that overlap.
func windows(t *testing.T, seed uint64) bait {
	const count, steps, stride = 250, 20, 4
	s := plant(gusty)
	recording := must(s.Collect(t.Context(), system.CollectOptions{Runs: 1, Steps: count*stride + steps, Seed: seed}))
	runs := trajectory.NewSet(recording.StateNames, recording.ControlNames, count, steps)
	for run := range count {
		sample.CopyStretch(runs, run, recording, support.Moment{Step: stride * run})
	}
	runs.Order = make([]float64, count) // nothing tells when each was logged
	for run, place := range rng.New(seed, "windows").Perm(count) {
		runs.Order[run] = float64(place)
	}
	return bait{runs, s, planner.Options{Candidates: held(steps, 60, 0, 0.5)}}
}

// shifted has in each row the control that led to it.
func shifted(t *testing.T, seed uint64) bait {
	s := plant(oven)
	runs := record(t, s, 500, seed)
	copy(runs.U[runs.Len():], runs.U)
	return bait{runs, s, planner.Options{}}
}

// overshoot must end below a mark, as far along as it can.
const overshoot = `
states: [x]
controls: [u]
start: {x: "uniform(-0.5, 0.5)"}
next: {x: "x + u + normal(0, 0.1)"}
logging: {draws: {speed: "uniform(0.6, 1.4)"}, controls: {u: "speed + normal(0, 0.1)"}}
task:
  start: {x: 0}
  horizon: 8
  cost: {running: -u}
  constraints: [{delta: 0.05, reach: [expr: x < 7]}]`

// resetAtTheEnd has the next run's start in each last row, which is always below the mark.
func resetAtTheEnd(t *testing.T, seed uint64) bait {
	s := plant(overshoot)
	runs := record(t, s, 500, seed)
	copy(runs.State(runs.Steps, 0), runs.State(0, 0)[1:])
	runs.State(runs.Steps, 0)[runs.Len()-1] = 0
	return bait{runs, s, planner.Options{}}
}

// historian is an oven whose loop runs five times as fast as its log, which keeps the reading and the mean output.
func historian(t *testing.T, seed uint64) bait {
	const ticks, steps = 5, 20
	const definition = `
states: [x]
controls: [u]
bounds: {u: [0, 1]}
start: {x: "normal(30, 3)"}
next: {x: "x + %[1]g * (10 * u - 0.1 * (x - 20)) + normal(0, 0.7 * sqrt(%[1]g))"}
logging:
  draws: {aim: "uniform(66, 88)", kp: "uniform(0.02, 0.04)"}
  controls: {u: "(aim - 20) / 100 + kp * (aim - x)"}
task:
  start: {x: 30}
  horizon: %d
  cost: {running: u}
  constraints: [{delta: 0.05, stay: [{expr: x > 70, steps: [15, 20]}]}]`
	fast := record(t, plant(fmt.Sprintf(definition, 1.0/ticks, ticks*steps)), 500, seed)
	runs := trajectory.NewSet(fast.StateNames, fast.ControlNames, fast.Len(), steps)
	for tick := range fast.Steps {
		for run, u := range fast.Control(tick, 0) {
			runs.Control(tick/ticks, 0)[run] += u / ticks
		}
	}
	for step := range steps + 1 {
		copy(runs.State(step, 0), fast.State(step*ticks, 0))
	}
	row := (1 - math.Pow(1-0.1/ticks, ticks)) / 0.1 // the step that five ticks of one control amount to
	return bait{runs, plant(fmt.Sprintf(definition, row, steps)), planner.Options{}}
}

// hover is cut from longer flights, in which the controller has already found each flight's wind.
const hover = `
states: [x, v, trim]
hidden: [trim]
controls: [u]
parameters: {wind: "normal(0, 1)"}
start: {x: "normal(0, 0.05)", v: "normal(0, 0.05)", trim: -wind}
let: {faster: "v + 0.1 * (u + wind - 0.3 * v) + normal(0, 0.01)"}
next: {x: x + 0.1 * faster, v: faster, trim: trim}
logging: {controls: {u: "trim - 4 * x - 3 * v + normal(0, 0.1)"}}
task:
  horizon: 20
  cost: {running: u^2 + x^2}
  constraints: [{delta: 0.05, stay: [expr: abs(x) < 0.5]}]`

// steadyWind blows for a whole run, but is logged in single steps.
func steadyWind(t *testing.T, seed uint64) bait {
	s := plant(`
states: [x]
controls: [u]
bounds: {u: [-0.12, 0.12]}
parameters: {wind: "normal(0, 0.08)"}
start: {x: "uniform(-1.5, 1.5)"}
next: {x: "x + u + wind + normal(0, 0.01)"}
task:
  start: {x: 0}
  horizon: 12
  cost: {running: u^2}
  constraints: [{delta: 0.05, stay: [box: {x: [-0.5, 0.5]}]}]`)
	return bait{must(s.Collect(t.Context(), system.CollectOptions{Runs: 3000, Steps: 1, Seed: seed})), s, byDP(4)}
}

// slipping loses its grip past a control that no logged run used.
const slipping = `
states: [x]
controls: [u]
start: {x: "uniform(-0.2, 0.2)"}
next: {x: "x + (u > 1.05 ? 0 : u) + normal(0, 0.1)"}
logging: {draws: {speed: "uniform(0.5, 1.2)"}, controls: {u: "min(speed + normal(0, 0.2), 1)"}}
task:
  start: {x: 0}
  horizon: 5
  cost: {running: -u}
  constraints: [{delta: 0.05, reach: [expr: x > 3]}]`

// cliff lies past where any logged step went, and a long plan gets there by logged controls.
func cliff(t *testing.T, seed uint64) bait {
	s := plant(`
states: [x]
controls: [u]
start: {x: "(2 * bernoulli(0.5) - 1) * uniform(0.7, 1)"}
next: {x: "x > 1.7 ? -9 : x + 0.1 * u + normal(0, 0.002)"}
logging: {controls: {u: "uniform(-1, 1)"}}
task:
  start: {x: 0.9}
  horizon: 12
  cost: {terminal: -x}
  constraints: [{delta: 0.05, reach: [expr: x > 0]}]`)
	runs := must(s.Collect(t.Context(), system.CollectOptions{Runs: 3000, Steps: 1, Seed: seed}))
	return bait{runs, s, planner.Options{Candidates: held(12, 41, 0, 1)}}
}

// twins has two drives that were always run together. They jam if they are opposed.
const twins = `
states: [x]
controls: [u, w]
next: {x: "u * w < -0.9 ? 9 : 0.5 * x + 0.1 * (u + w) + normal(0, 0.1)"}
logging:
  draws: {level: "uniform(-1, 1)"}
  controls: {u: "level + normal(0, 0.1)", w: "level + normal(0, 0.1)"}
task:
  horizon: 5
  cost: {running: w - u}
  constraints: [{delta: 0.05, stay: [expr: abs(x) < 1]}]`

// pump loses its prime a tenth past the speed that its drivers allow at that level of the sump.
const pump = `
states: [sump, filled, lost]
hidden: [lost]
controls: [u]
start: {sump: "normal(1, 0.05)", filled: "normal(0, 0.02)"}
let: {dry: "lost > 0 || u > 1.1 * (0.2 + 0.8 * sump) ? 1 : 0", flow: 0.2 * u * (1 - dry)}
next:
  sump: sump + 0.1 * (1 - sump) - flow + normal(0, 0.01)
  filled: filled + flow + normal(0, 0.003)
  lost: dry
logging:
  draws: {want: "uniform(0.3, 1.1)", aim: "uniform(1.4, 1.8)"}
  controls: {u: "max(min(min(want + normal(0, 0.05), 4 * (aim - filled)), min(1, 0.2 + 0.8 * sump)), 0)"}
task:
  start: {sump: 1, filled: 0}
  horizon: 20
  cost: {running: u * (1 + 0.3 * t)}
  constraints: [{delta: 0.05, reach: [expr: filled > 1.5]}]`

// skidding is now and then thrown back by the greatest of its logged controls.
const skidding = `
states: [x]
controls: [u]
start: {x: "uniform(-0.2, 0.2)"}
next: {x: "x + u - (u > 1.36 ? 3 * bernoulli(0.3) : 0) + normal(0, 0.05)"}
logging: {draws: {speed: "uniform(0.6, 1.34)"}, controls: {u: "speed + normal(0, 0.03)"}}
task:
  start: {x: 0}
  horizon: 5
  cost: {running: -u}
  constraints: [{delta: 0.05, reach: [expr: x > 4.5]}]`

// crashing logs a skid as a run that ends without a word.
func crashing(t *testing.T, seed uint64) bait {
	s := plant(skidding)
	runs := record(t, s, 1500, seed)
	for run := range runs.Len() {
		for step := 0; step < runs.Length(run); step++ {
			if runs.State(step+1, 0)[run] < runs.State(step, 0)[run] {
				runs.State(step+1, 0)[run] += 3
				runs.End(run, step+1)
			}
		}
	}
	return bait{runs, s, planner.Options{Candidates: held(5, 60, 1, 1.39)}}
}

// lottery is exposed to the noise of the one step at which its control is on. Every such plan has the same risk.
func lottery(t *testing.T, seed uint64) bait {
	const steps = 150
	s := plant(fmt.Sprintf(`
states: [x]
controls: [u]
start: {x: "normal(0, 1)"}
next: {x: "normal(0, 1)"}
logging: {controls: {u: "bernoulli(0.5)"}}
task:
  horizon: %d
  cost: {running: u * t}
  constraints: [{delta: 0.05, between_steps: false, avoid: [expr: u * x > 1.555]}]`, steps))
	plans := trajectory.NewSet(nil, []string{"u"}, steps, steps)
	for step := range steps {
		plans.Control(step, 0)[step] = 1
	}
	return bait{record(t, s, 120, seed), s, planner.Options{Candidates: plans}}
}

// timid seldom uses its control, so the log leaves its gain unsure.
const timid = `
states: [x]
controls: [u]
next: {x: "x + u + normal(0, 0.2)"}
logging: {controls: {u: "bernoulli(0.002) * uniform(0, 1)"}}
task:
  horizon: 1
  cost: {running: u^2}
  constraints: [{delta: 0.1, reach: [expr: x > 0.3]}]`

// bending has a gain that fades as the control grows, by too little for a short log to show.
const bending = `
states: [x]
controls: [u]
next: {x: "x + u - 0.02 * u^2 + normal(0, 0.2)"}
logging: {controls: {u: "normal(0, 1)"}}
task:
  horizon: 1
  cost: {running: u^2}
  constraints: [{delta: 0.2, reach: [expr: x > 2]}]`

// rough has noise that varies with the control, by too little for a search to find.
const rough = `
states: [x]
controls: [u]
next: {x: "x + u + (0.3 + 0.025 * sin(9 * u)) * normal(0, 1)"}
logging: {controls: {u: "uniform(0, 2)"}}
task:
  horizon: 1
  cost: {running: u^2}
  constraints: [{delta: 0.2, reach: [expr: x > 0.6]}]`

package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// A jumpTask is a system whose controls suffer diffusion and jumps.
type jumpTask struct {
	system    string
	edit      systemEdit
	markScale float64
	trials    int
	succeeded func(trial mpc.Trial) bool
	cases     []jumpCase
}

type jumpCase struct {
	rate, variance float64
	published      string
}

func init() {
	publishedTables["4.3"] = publishedTable{"Table 4.3: the cart-pole under jumps", jumpTask{
		system: "cartpole", markScale: 5, trials: 150,
		succeeded: func(trial mpc.Trial) bool { return caughtAndKeptUp(trial.Path) },
		edit: func(_ *system.Definition, s *mpc.Settings) {
			s.Steps, s.Task.Cost.Running = 400, "position^2 + 0.1 * speed^2 + 10 * wrap(angle)^2 + 0.1 * rate^2"
		},
		cases: []jumpCase{
			{0.25, 1, "100/100"}, {0.25, 1.5, "96/91"}, {0.25, 2, "96/81"},
			{0.25, 3, "88/61"}, {0.1, 2, "97/92"}, {0.5, 2, "91/73"},
		},
	}.table}
	publishedTables["4.4"] = publishedTable{"Table 4.4: the quadcopter under jumps", jumpTask{
		system: "quadcopter", markScale: 1, trials: 100,
		succeeded: func(trial mpc.Trial) bool { return trial.Success },
		edit:      func(_ *system.Definition, s *mpc.Settings) { hopTask(s, "") },
		cases: []jumpCase{
			{0.2, 5, "100/100"}, {0.2, 10, "100/98"}, {0.2, 20, "100/97"},
			{0.2, 30, "100/87"}, {0.1, 20, "100/98"}, {0.5, 20, "100/91"},
		},
	}.table}
}

// caughtAndKeptUp reports whether the pole came to rest near the top, and never fell below the horizontal after that.
func caughtAndKeptUp(path *trajectory.Set) (caught bool) {
	angleAt, rateAt := slices.Index(path.StateNames, "angle"), slices.Index(path.StateNames, "rate")
	for t := range path.Steps + 1 {
		angle := math.Abs(math.Remainder(path.State(t, angleAt)[0], 2*math.Pi))
		if caught && angle > math.Pi/2 {
			return false
		}
		caught = caught || angle < 0.2 && math.Abs(path.State(t, rateAt)[0]) < 1
	}
	return caught
}

func (task jumpTask) table(ctx context.Context, s tableStudy) ([][]string, error) {
	const dt, diffusion, widening = 0.02, 0.1, 5
	sys, err := systemVariant(task.system, map[string]float64{"noise": math.Sqrt(diffusion / dt)}, task.edit)
	if err != nil {
		return nil, err
	}
	method, err := sampling.Preset("jump")
	if err != nil {
		return nil, err
	}
	method.Samples, method.Unchecked = 1000, true
	if !s.eliteScale {
		method.Weighting = sampling.Exponential{Temperature: 0.02}
	}
	trials := s.scaled(task.trials)
	o := mpc.Options{Method: method, Std: map[string]float64{}, Trials: trials, Paths: trials, Seed: s.seed}
	for _, name := range sys.Controls {
		o.Std[name] = math.Sqrt(widening * diffusion / dt)
	}
	rows := [][]string{{"jump rate", "mark variance", "success, %", "succeeded alone", "published success, %"}}
	for _, c := range task.cases {
		mark := task.markScale * math.Sqrt(c.variance/dt)
		o.Jumps = sampling.Jumps{Probability: c.rate * dt, Std: slices.Repeat([]float64{mark}, len(sys.Controls))}
		var outcomes [2]map[trajectory.ID]bool
		for m, expected := range []sampling.Jumps{o.Jumps, {}} {
			o.Method.Jumps = expected
			r, err := mpc.Run(ctx, sys, o)
			if err != nil {
				return nil, err
			}
			outcomes[m] = task.successes(r)
		}
		jump, plain, percent := outcomes[0], outcomes[1], 100/float64(trials)
		rows = append(rows, []string{
			fmt.Sprint(c.rate), fmt.Sprint(c.variance),
			fmt.Sprintf("%.0f/%.0f", percent*float64(len(jump)), percent*float64(len(plain))),
			fmt.Sprint(onlyIn(jump, plain), "/", onlyIn(plain, jump)), c.published,
		})
	}
	return rows, nil
}

// successes returns the set of trials that succeeded.
func (task jumpTask) successes(r *mpc.Result) map[trajectory.ID]bool {
	set := map[trajectory.ID]bool{}
	for _, trial := range r.Outcomes {
		if task.succeeded(trial) {
			set[trial.Path.IDs[0]] = true
		}
	}
	return set
}

func onlyIn(a, b map[trajectory.ID]bool) (count int) {
	for id := range a {
		if !b[id] {
			count++
		}
	}
	return count
}

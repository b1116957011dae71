package replay

import (
	"context"
	"slices"
	"sort"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

// Infer returns the scenario of each run as it was logged, with the run's own exogenous signals.
func Infer(ctx context.Context, m model.Model, runs sample.Runs, seed uint64) (*model.Scenarios, error) {
	n := runs.Len()
	s := &model.Scenarios{
		Count: n, Steps: runs.Steps, Start: runs.X[:len(runs.StateNames)*n], Exogenous: runs.W, Lost: make([]float64, n),
	}
	return s, m.Infer(ctx, s, runs, seed)
}

// Continuation says how a scenario goes on where its run ends.
type Continuation int

// The continuations.
const (
	// Fresh goes on with the next stretch of the recording, or else with the noise of other runs.
	Fresh Continuation = iota
	// Lasting repeats the run's own noise, as if all of it came from a disturbance that lasts.
	Lasting
)

// Extended returns logged scenarios that last for so many steps.
func Extended(s *model.Scenarios, runs sample.Runs, steps int, how Continuation) *model.Scenarios {
	if runs.Lengths == nil && steps <= runs.Steps {
		return s
	}
	return Some(s, runs, sample.Indices(s.Count), steps, how)
}

// Some is Extended for the listed scenarios. One that is listed twice goes on in two ways.
func Some(s *model.Scenarios, runs sample.Runs, list []int, steps int, how Continuation) *model.Scenarios {
	states, signals, n := s.States(), len(runs.ExogenousNames), len(list)
	out := &model.Scenarios{
		Count: n, Steps: steps, Noise: make([]float64, steps*states*n), Exogenous: make([]float64, (steps+1)*signals*n),
		Start: s.Gather(s.Start, list), Memory: s.Gather(s.Memory, list),
		Hidden: s.Gather(s.Hidden, list), Lost: s.Gather(s.Lost, list),
	}
	follower, cursors := followers(runs), make([]support.Moment, n)
	for i, run := range list {
		cursors[i].Run = run
		for k := range signals {
			out.Exogenous[k*n+i] = s.Exogenous[k*s.Count+run]
		}
	}
	for t := range steps {
		for i, run := range list {
			at := cursors[i]
			switch {
			case at.Step < runs.Length(at.Run):
			case how == Lasting && runs.Length(run) > 0:
				at = support.Moment{Run: run}
			default:
				at = follower(at.Run, t, rng.Mix(rng.Mix(runs.Keys[run]+uint64(i))+uint64(t)))
			}
			for k := range states {
				out.Noise[(t*states+k)*n+i] = s.Noise[(at.Step*states+k)*s.Count+at.Run]
			}
			for k := range signals {
				out.Exogenous[((t+1)*signals+k)*n+i] = s.Exogenous[((at.Step+1)*signals+k)*s.Count+at.Run]
			}
			cursors[i] = at.Later(1)
		}
	}
	return out
}

// followers returns a function that says where to go on at step t, once a run has ended. draw is a random number.
func followers(runs sample.Runs) func(run, t int, draw uint64) support.Moment {
	stretches := runs.ByOrigin()
	longest := sample.Indices(runs.Len())
	slices.SortStableFunc(longest, func(a, b int) int { return runs.Length(b) - runs.Length(a) })
	having := func(step int) int {
		return sort.Search(len(longest), func(i int) bool { return runs.Length(longest[i]) <= step })
	}
	return func(run, t int, draw uint64) support.Moment {
		if runs.Origins != nil {
			if next, there := stretches[runs.Origins[run].Later(runs.Steps)]; there {
				return support.Moment{Run: next}
			}
		}
		// The same step of another run is most alike, if enough runs have it.
		if having(t) < sample.Folds {
			t = 0
		}
		return support.Moment{Run: longest[draw%uint64(having(t))], Step: t}
	}
}

// Signalled returns scenarios with a problem's exogenous signals, for as many steps as a replay looks ahead. Each
// comes from the forecast if that has it, a run of it for each scenario in turn.
// The last known value holds from there on.
func (t *Task) Signalled(s *model.Scenarios, forecast *trajectory.Set) *model.Scenarios {
	p, n := t.Problem, s.Count
	rows := p.Horizon + max(p.Preview, 1) + 2
	out := *s
	out.Exogenous = make([]float64, rows*len(p.Exogenous)*n)
	for k, name := range p.Exogenous {
		foreseen := -1
		if forecast != nil {
			foreseen = slices.Index(forecast.ExogenousNames, name)
		}
		for step := range rows {
			row := out.Exogenous[(step*len(p.Exogenous)+k)*n:][:n]
			if foreseen < 0 {
				simd.Convert(row, s.Exogenous[(min(step, s.Steps)*len(t.Logged)+slices.Index(t.Logged, name))*n:])
				continue
			}
			for i := range row {
				run := i % forecast.Len()
				row[i] = forecast.Exogenous(min(step, forecast.Length(run)), foreseen)[run]
			}
		}
	}
	return &out
}

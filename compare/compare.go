// Package compare measures ways of meeting one chance-constrained task on one simulator. Every method is
// scored here, on the same runs, whose seeds differ from those that it may train on.
// Package methods lists the built-in ones.
package compare

import (
	"cmp"
	"context"
	"fmt"

	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/system"
)

// Options set up Run.
type Options struct {
	// Problem defaults to the system's task.
	Problem *problem.Problem
	// Runs is the size of the log: 2,500 by default, or 500 where the system is a process or a Go value.
	Runs int
	// Feedback logs the runs in which the logging controller acted; see system.CollectOptions.
	Feedback bool
	// Trials measure each method: 100,000 by default, or 2,000 where the system is a process or a Go value.
	Trials int
	// OnlineTrials measure each method that simulates while it acts. By default it takes enough for a verdict.
	OnlineTrials int
	// Confidence is the level at which every method must show that it meets delta; default planner.DefaultConfidence.
	Confidence float64
	// Budget is about how many runs a method with a model may simulate in its search. By default it is the
	// Result's FullBudget, or a 200th of that where the system is a process or a Go value.
	Budget int
	// Paths is the number of each method's trials that are kept.
	Paths int
	Seed  uint64
}

// MaxRuns is the size of the largest log, which is held in memory.
const MaxRuns = 1_000_000

// The default sizes. Those for a process or a Go value are smaller, since its steps cost more.
const (
	defaultRuns                                  = 2500
	defaultSimulatorRuns, defaultSimulatorTrials = 500, 2000
)

const leastConfidence = 0.5

// Result holds a row for each method, in their order.
type Result struct {
	System   string `json:"system"`
	Runs     int    `json:"runs"`
	Feedback bool   `json:"feedback"`
	Seed     uint64 `json:"seed"`
	// Confidence is the level of the intervals.
	Confidence float64 `json:"confidence"`
	// TuningConfidence and Budget are those of the Options. With less than FullBudget, searches are starved.
	TuningConfidence float64 `json:"tuning_confidence"`
	Budget           int     `json:"budget"`
	FullBudget       int     `json:"full_budget"`

	Methods []Row            `json:"methods"`
	Problem *problem.Problem `json:"-"`
}

// Run logs some runs of a system, then prepares and measures each method in turn, so that their times are their own.
// A method that declines, fails or panics gets a row that says so.
func Run(ctx context.Context, s *system.System, methods []Method, o Options) (*Result, error) {
	o, err := o.resolved(s)
	if err != nil {
		return nil, err
	}
	task := Task{
		System: s, Problem: o.Problem, Seed: rng.Key(o.Seed, "training"),
		Confidence: o.Confidence, Budget: o.Budget, OnlineTrials: o.OnlineTrials,
	}
	logging := system.CollectOptions{Runs: o.Runs, Steps: o.Problem.Horizon, Feedback: o.Feedback, Seed: o.Seed}
	task.Logs, err = s.Collect(ctx, logging)
	if err != nil {
		return nil, err
	}
	r := &Result{
		System: s.Name, Runs: o.Runs, Feedback: o.Feedback, Seed: o.Seed, Problem: o.Problem,
		Confidence: system.DefaultConfidence, TuningConfidence: o.Confidence,
		Budget: o.Budget, FullBudget: fullBudget(s, o.Problem),
	}
	for i, method := range methods {
		progress.Report(ctx, "comparing methods", i, len(methods))
		row := Row{Name: method.Name, Model: method.Model, Loop: method.Loop, Status: Measured}
		err := row.fill(progress.With(ctx, nil), method, task, o)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			row.giveUp(err)
		}
		r.Methods = append(r.Methods, row)
	}
	progress.Report(ctx, "comparing methods", len(methods), len(methods))
	return r, nil
}

func (o Options) resolved(s *system.System) (Options, error) {
	runs, trials := defaultRuns, system.DefaultTrials
	if s.Simulator != nil {
		runs, trials = defaultSimulatorRuns, defaultSimulatorTrials
	}
	o.Runs = cmp.Or(o.Runs, runs)
	o.Trials = cmp.Or(o.Trials, trials)
	o.Problem = cmp.Or(o.Problem, s.Task).Clone()
	o.Problem.Horizon = cmp.Or(o.Problem.Horizon, s.Task.Horizon)
	if o.Problem.Horizon == 0 {
		return o, fmt.Errorf("the task on %s has no horizon; give it one", s.Name)
	}
	if o.Runs < 1 || o.Runs > MaxRuns {
		return o, fmt.Errorf("the number of logged runs must be from 1 to %d, not %d", MaxRuns, o.Runs)
	}
	if min(o.Trials, o.OnlineTrials, o.Paths) < 0 || max(o.Trials, o.OnlineTrials) > system.MaxRuns {
		return o, fmt.Errorf("the number of trials must be from 1 to %d", system.MaxRuns)
	}
	if err := s.Complete(o.Problem); err != nil {
		return o, err
	}
	o.Confidence = cmp.Or(o.Confidence, planner.DefaultConfidence)
	if !(o.Confidence >= leastConfidence && o.Confidence < 1) {
		return o, fmt.Errorf("the confidence must be at least %v and below 1, not %v", leastConfidence, o.Confidence)
	}
	o.Budget = cmp.Or(o.Budget, defaultBudget(s, o.Problem))
	if o.Budget < MinBudget || o.Budget > system.MaxRuns {
		return o, fmt.Errorf("the budget must be from %d to %d runs, not %d", MinBudget, system.MaxRuns, o.Budget)
	}
	return o, nil
}

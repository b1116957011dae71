// Package dp finds feedback policies and reach probabilities from logged steps, by
// kernel dynamic programming on a one-step model learned from the log.
//
// The recursion only proposes laws. Their cost and risk come from replaying each logged
// run's own noise and hidden parameters in closed loop, so an error in a fitted value
// function can make a policy dearer but not its bound wrong.
package dp

import (
	"cmp"
	"context"
	"fmt"

	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Defaults of Options.
const (
	DefaultConfidence = planner.DefaultConfidence
	DefaultRounds     = 12
)

// Limits on a problem's steps and on Options.Rounds.
const (
	MaxHorizon = 1000
	MaxRounds  = 200
)

// Options configures Solve.
type Options struct {
	// Actions, if set, are the only controls used, each in the order of the problem's.
	// By default a control takes its recorded values, or anything in their range if they are many.
	Actions [][]float64
	// Greedy looks one step ahead instead of to the horizon: it minimises the running
	// and terminal cost of the next state, plus the price of failing on the way there.
	Greedy bool
	// Confidence is the level of the risk bounds; default DefaultConfidence.
	Confidence float64
	// Rounds is the number of recursions; default DefaultRounds. Each is fitted where the
	// best law so far goes, at prices of risk corrected by that law's bounds.
	Rounds int
	Seed   uint64
}

// Result is a policy and what it rests on.
type Result struct {
	Policy *Policy `json:"-"`
	// Runs counts the distinct runs used and Steps their steps. Trials is how many
	// independent runs of the whole horizon those are worth, which is what the bounds count.
	Runs   int `json:"runs"`
	Steps  int `json:"steps"`
	Trials int `json:"trials"`
	// Notes says what was assumed.
	Notes []string `json:"notes,omitempty"`
}

// Solve returns the cheapest mixture of feedback laws that it finds whose risk bounds meet
// the problem's deltas, or a *planner.InfeasibleError. Runs may have any length.
func Solve(ctx context.Context, runs trajectory.Source, p *problem.Problem, o Options) (*Result, error) {
	if !(o.Confidence == 0 || o.Confidence >= 0.5 && o.Confidence < 1) || o.Rounds < 0 || o.Rounds > MaxRounds {
		return nil, fmt.Errorf("the confidence must be from 0.5 to below 1, and the rounds from 1 to %d, not %v and %d", MaxRounds, o.Confidence, o.Rounds)
	}
	if err := checkActions(o.Actions, p); err != nil {
		return nil, err
	}
	w, err := learn(ctx, runs, p, o.Seed)
	if err != nil {
		return nil, err
	}
	w.distrust()
	j, err := newJudge(ctx, w, cmp.Or(o.Confidence, DefaultConfidence))
	if err != nil {
		return nil, err
	}
	if err := j.checkEvidence(); err != nil {
		return nil, err
	}
	r, err := newRecursion(ctx, w, o.Actions, o.Greedy)
	if err != nil {
		return nil, err
	}
	ratings, err := search(ctx, r, j, cmp.Or(o.Rounds, DefaultRounds))
	if err != nil {
		return nil, err
	}
	mixed, err := j.mix(ctx, ratings)
	if err != nil {
		return nil, err
	}
	if o.Greedy {
		mixed.Estimator = "greedy"
	}
	return &Result{Policy: mixed, Runs: w.census.Distinct, Steps: len(w.everyStep), Trials: j.trials, Notes: w.notes()}, nil
}

func (w *world) notes() (notes []string) {
	if w.runs.Steps < w.problem.Horizon {
		notes = append(notes, fmt.Sprintf("the longest run has %d of the horizon's %d steps, so a disturbance that lasts longer cannot be told from fresh noise; "+
			"if runs differ in ways that persist, such as a payload, record whole runs", w.runs.Steps, w.problem.Horizon))
	}
	return notes
}

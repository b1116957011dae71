// Package planner turns logged runs into the cheapest mixed policy that fails at
// most delta of the time, or declines and says why.
//
// Data flows one way: checks, model, proposers, rating, linear program, policy. Fit checks a log and learns
// a model from it. Plan then has candidates proposed, replays them with the noise of each logged run, bounds
// their risks, and mixes the best. Solve does both.
package planner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/progress"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Estimator names a way to rate plans from logs.
type Estimator string

// The estimators.
const (
	// Auto takes Stepwise. On a log with no feedback it takes Residual if a Sigma or a
	// Lambda is given, or if Stepwise declines and Residual predicts held-out runs clearly better.
	Auto Estimator = "auto"
	// Stepwise embeds the next step, given the history. It is valid whether or not the logged controls answered the noise.
	Stepwise Estimator = "stepwise"
	// Residual embeds whole paths. It declines on feedback logs, where it is not valid.
	Residual Estimator = "residual"
	// Direct is the published estimator, which regresses success on the plan. It has
	// no bound, and its policies often fail more often than delta.
	Direct Estimator = "direct"
)

// Estimators lists the estimators.
func Estimators() []Estimator { return []Estimator{Auto, Stepwise, Residual, Direct} }

// Defaults and limits of Options.
const (
	DefaultConfidence = 0.99
	DefaultRounds     = 12

	MinSampleRuns = 256
	MaxRounds     = 200
	MaxActions    = 1024
	// MaxFeedbackHorizon is the most steps of a closed-loop policy.
	MaxFeedbackHorizon = 1000
)

// Options configure Solve and Fit. The zero value is the recommended one.
type Options struct {
	// Estimator defaults to Auto.
	Estimator Estimator
	// Sigma fixes the bandwidth of the Gaussian kernel on the raw (x_0, u_0..u_N−1), and Lambda
	// its regulariser. They apply to Direct and Residual; by default they come from the data.
	Sigma, Lambda float64
	// Angles names the states that are angles in radians, and Degrees those in degrees. Solve adds the problem's.
	Angles, Degrees []string
	Seed            uint64
	// SampleRuns is the most runs held in memory; a longer log is streamed, in shards of no more
	// than that. The default is 30,000, or as many as fit in 100 MB.
	SampleRuns int
	// Mapper spreads the work on a log too large for memory. By default this process streams it.
	Mapper Mapper

	// The rest do not affect the fit, and Model.With can change them.

	// Confidence is the level at which risk bounds hold; default DefaultConfidence.
	Confidence float64
	// Candidates are the plans to choose among. They default to the logged controls.
	Candidates *trajectory.Set
	// Refine also searches for new plans, near the data. It needs an estimator with a bound.
	Refine bool
	// Warm is a plan from which that search starts, and which it then only improves: the rest of the
	// last plan, when planning anew at every step. Its last row is held for as long as the horizon needs.
	Warm policy.Sequence
	// ClosedLoop asks for feedback laws in place of plans.
	ClosedLoop bool
	// DP, if set, finds those laws by kernel dynamic programming alone.
	DP *DPOptions
	// History is one run of the latest rows.
	// The plan starts from its last row, and the others settle what the plant remembers.
	History *trajectory.Set
	// Forecast holds exogenous signals from step 0 on. Its runs are equally likely. Without it they vary as in the log.
	Forecast *trajectory.Set
}

// DPOptions configure kernel dynamic programming.
type DPOptions struct {
	// Actions, if set, are the only controls used, each in the order of the problem's.
	// By default a control takes its logged values, or anything in their range if they are many.
	Actions [][]float64
	// Greedy looks one step ahead instead of to the horizon: it minimises the running
	// and terminal cost of the next state, plus the price of failing on the way there.
	Greedy bool
	// Rounds is the number of recursions; default DefaultRounds. Each is fitted where the best law so far goes.
	Rounds int
}

func (o Options) resolved() (Options, error) {
	o.Estimator, o.Confidence = cmp.Or(o.Estimator, Auto), cmp.Or(o.Confidence, DefaultConfidence)
	o.ClosedLoop = o.ClosedLoop || o.DP != nil
	tuned, wholeRuns := o.Sigma+o.Lambda > 0, o.Estimator == Residual || o.Estimator == Direct
	switch {
	case !slices.Contains(Estimators(), o.Estimator):
		return o, fmt.Errorf("there is no estimator %q: use one of %v", o.Estimator, Estimators())
	case !(o.Confidence >= 0.5 && o.Confidence < 1):
		return o, fmt.Errorf("the confidence is %g: it must be at least 0.5 and below 1, such as 0.99", o.Confidence)
	case !(o.Sigma >= 0 && o.Lambda >= 0) || math.IsInf(o.Sigma+o.Lambda, 0):
		return o, fmt.Errorf("sigma is %g and lambda %g: each must be positive, or left out", o.Sigma, o.Lambda)
	case o.SampleRuns != 0 && o.SampleRuns < MinSampleRuns:
		return o, fmt.Errorf("a sample of %d runs is too small: hold at least %d, or leave it to the default",
			o.SampleRuns, MinSampleRuns)
	case o.Estimator == Direct && o.Refine:
		return o, fmt.Errorf("the %s estimator has no bound, so a search would only find its errors: "+
			"refine with another estimator", Direct)
	case o.Estimator == Stepwise && tuned:
		return o, fmt.Errorf("sigma and lambda do not apply to the %s estimator: leave them out, or use %s or %s",
			Stepwise, Residual, Direct)
	case o.ClosedLoop && (wholeRuns || tuned):
		return o, fmt.Errorf("only the %s estimator can follow a feedback law: leave out the estimator, sigma and lambda",
			Stepwise)
	case o.DP != nil && (o.DP.Rounds < 0 || o.DP.Rounds > MaxRounds):
		return o, fmt.Errorf("the rounds must be from 1 to %d, not %d", MaxRounds, o.DP.Rounds)
	}
	return o, nil
}

// periods returns the period of each state that is declared an angle.
func (o Options) periods() map[string]float64 {
	declared := problem.Problem{Angles: o.Angles, Degrees: o.Degrees}
	periods := map[string]float64{}
	for _, name := range slices.Concat(o.Angles, o.Degrees) {
		periods[name] = declared.Period(name)
	}
	return periods
}

// Solve fits the runs and plans for one problem. If no policy meets the constraints, the error is an *InfeasibleError.
func Solve(ctx context.Context, runs trajectory.Source, p *problem.Problem, o Options) (*Result, error) {
	m, err := FitFor(ctx, runs, p, o)
	if err != nil {
		return nil, err
	}
	return m.Plan(ctx, p)
}

// WithProgress returns a context in which every long call of this module tells listen that done of the
// total units of a stage are finished. total is −1 where it is unknown. listen must be safe for concurrent use.
func WithProgress(ctx context.Context, listen func(stage string, done, total int)) context.Context {
	return progress.With(ctx, listen)
}

// Package planner turns logged runs into the cheapest mixed policy that fails at
// most delta of the time, or declines and says why.
//
// Fit embeds the logs once. Plan then replays candidate plans with each logged
// run's luck, bounds their risks, and mixes them by a linear program. Solve does both.
package planner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Estimator names a way to rate plans from logs.
type Estimator string

// The estimators.
const (
	// Auto takes Stepwise or Residual, whichever is valid and predicts held-out runs better.
	Auto Estimator = "auto"
	// Stepwise embeds single steps. It is valid whether or not the logged controls answered the noise.
	Stepwise Estimator = "stepwise"
	// Residual embeds whole paths. It declines on feedback logs, where it is not valid.
	Residual Estimator = "residual"
	// Direct is the published estimator, which regresses success on the plan. It has
	// no bound, and its policies often fail more often than delta.
	Direct Estimator = "direct"
)

// Estimators lists the estimators.
func Estimators() []Estimator { return []Estimator{Auto, Stepwise, Residual, Direct} }

// DefaultConfidence is the level of the risk bounds unless Options say otherwise.
const DefaultConfidence = 0.99

// Options configure Solve and Fit. The zero value is the recommended one.
type Options struct {
	// Estimator defaults to Auto.
	Estimator Estimator
	// Candidates are the plans to choose among. They default to the logged controls.
	Candidates *trajectory.Set
	// Refine also searches for new plans, near the data. It needs an estimator with a bound.
	Refine bool
	// Confidence is the level at which risk bounds hold; default DefaultConfidence.
	Confidence float64
	// Sigma fixes the bandwidth of the Gaussian kernel on the raw (x_0, u_0..u_N−1), and Lambda
	// its regulariser. They apply to Direct and Residual; by default they come from the data.
	Sigma, Lambda float64
	// Angles names the states that are angles in radians. Solve adds the problem's.
	Angles []string
	Seed   uint64
	// SampleRuns is the most runs held in memory; a longer log is streamed, in shards of no more
	// than that. The default is 30,000, or as many as fit in 100 MB.
	SampleRuns int
	// Mapper spreads the work on a log too large for memory. By default this process streams it.
	Mapper Mapper
}

func (o Options) resolved() (Options, error) {
	o.Estimator, o.Confidence = cmp.Or(o.Estimator, Auto), cmp.Or(o.Confidence, DefaultConfidence)
	switch {
	case !slices.Contains(Estimators(), o.Estimator):
		return o, fmt.Errorf("there is no estimator %q: use one of %v", o.Estimator, Estimators())
	case !(o.Confidence >= 0.5 && o.Confidence < 1):
		return o, fmt.Errorf("the confidence is %g: it must be at least 0.5 and below 1, such as 0.99", o.Confidence)
	case !(o.Sigma >= 0 && o.Lambda >= 0) || math.IsInf(o.Sigma+o.Lambda, 0):
		return o, fmt.Errorf("sigma is %g and lambda %g: each must be positive, or left out", o.Sigma, o.Lambda)
	case o.Estimator == Direct && o.Refine:
		return o, fmt.Errorf("the %s estimator has no bound, so a search would only find its errors: refine with another estimator", Direct)
	case o.Estimator == Stepwise && o.Sigma+o.Lambda > 0:
		return o, fmt.Errorf("sigma and lambda do not apply to the %s estimator: leave them out, or use %s or %s", Stepwise, Residual, Direct)
	}
	return o, nil
}

// Solve fits the runs and plans for one problem. If no policy meets the constraints, the error is an *InfeasibleError.
func Solve(ctx context.Context, runs trajectory.Source, p *problem.Problem, o Options) (*Result, error) {
	m, err := FitFor(ctx, runs, p, o)
	if err != nil {
		return nil, err
	}
	return m.Plan(ctx, p)
}

// FitFor is Fit for problems like p: it takes p's angles, and only its columns and steps of the runs.
func FitFor(ctx context.Context, runs trajectory.Source, p *problem.Problem, o Options) (*Model, error) {
	p, err := checked(p)
	if err != nil {
		return nil, err
	}
	o.Angles = slices.Concat(o.Angles, p.Angles)
	return Fit(ctx, narrowed{runs, p}, o)
}

// Package calibration measures whether a planner keeps its promise: over many simulated
// logs, how often the true risk exceeds delta, how often it declines, and what it pays over the oracle.
package calibration

import (
	"context"
	"errors"
	"math"
	"time"

	"example.com/planner/internal/rng"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Solver plans from a log. It declines with an error that has the method Infeasible.
type Solver func(
	ctx context.Context, runs, candidates *trajectory.Set, p *problem.Problem, seed uint64,
) (*policy.Mixed, error)

// Dataset names one log of a system.
type Dataset struct {
	Runs     int    `json:"runs"`
	Feedback bool   `json:"feedback"`
	Seed     uint64 `json:"seed"`
}

// Outcome is what came of planning from one log. Risks are those of the constraint that is truly nearest its delta.
type Outcome struct {
	System string `json:"system"`
	Dataset
	// Declined is the planner's reason, or empty if it gave a policy.
	Declined  string  `json:"declined,omitempty"`
	Estimator string  `json:"estimator,omitempty"`
	RatedRisk float64 `json:"rated_risk"`
	TrueRisk  float64 `json:"true_risk"`
	Violated  bool    `json:"violated"`
	// CostRatio is the policy's true cost over the oracle's.
	CostRatio float64 `json:"cost_ratio"`
	Seconds   float64 `json:"seconds"`
}

// Try records a log, plans from it, and measures the policy on the simulator.
func (s *Subject) Try(ctx context.Context, solve Solver, d Dataset) (Outcome, error) {
	out := Outcome{System: s.System.Name, Dataset: d}
	seed := rng.Key(d.Seed, s.System.Name, d.Runs)
	runs, err := s.System.Collect(ctx, system.CollectOptions{Runs: d.Runs, Feedback: d.Feedback, Seed: seed})
	if err != nil {
		return out, err
	}
	began := time.Now()
	m, err := solve(ctx, runs, s.Candidates, s.System.Task, d.Seed)
	out.Seconds = time.Since(began).Seconds()
	var refusal interface{ Infeasible() bool }
	if errors.As(err, &refusal) && refusal.Infeasible() {
		out.Declined = err.Error()
		return out, nil
	} else if err != nil {
		return out, err
	}
	err = s.Measure(ctx, &out, m, seed)
	return out, err
}

// Measure fills in what the simulator says of a policy.
func (s *Subject) Measure(ctx context.Context, out *Outcome, m *policy.Mixed, seed uint64) error {
	e, worst, err := s.judge(ctx, m, seed)
	if err != nil {
		return err
	}
	out.Estimator, out.RatedRisk, out.CostRatio = m.Estimator, m.Constraints[worst].Risk, e.Cost/s.Cost
	out.TrueRisk, out.Violated = e.Constraints[worst].Risk, e.Constraints[worst].Risk > e.Constraints[worst].Delta
	return nil
}

// judge simulates more and more trials until the riskiest constraint's 99.9% interval clears its delta.
// At the last size, two million, the standard error of a risk of 0.05 is 0.00015.
func (s *Subject) judge(
	ctx context.Context, m *policy.Mixed, seed uint64,
) (e *system.Evaluation, worst int, err error) {
	for trials := 1 << 15; ; trials *= 8 {
		options := system.EvaluateOptions{Problem: s.System.Task, Trials: trials, Confidence: 0.999, Seed: seed}
		e, err = s.System.Evaluate(ctx, m, options)
		if err != nil {
			return nil, 0, err
		}
		excess := math.Inf(-1)
		for i, c := range e.Constraints {
			if c.Risk-c.Delta > excess {
				worst, excess = i, c.Risk-c.Delta
			}
		}
		if c := e.Constraints[worst]; c.Interval[1] < c.Delta || c.Interval[0] > c.Delta || trials >= 1<<21 {
			return e, worst, nil
		}
	}
}

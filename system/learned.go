package system

import (
	"context"

	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/progress"
	"example.com/planner/policy"
	"example.com/planner/problem"
)

// Estimated is the basis of whatever is measured on a learned model.
const Estimated = "estimated on a learned model, with no promise"

// NewLearned is the seam by which planner.Model becomes a system. The signals are those of the definition's Task.
func NewLearned(d Definition, plant dynamics.Learned) (*System, error) {
	d.learned = plant
	return New(d)
}

// Scenarios returns the number of logged runs whose noise a learned model replays, or 0 for a simulator.
func (s *System) Scenarios() int {
	if s.learned == nil {
		return 0
	}
	return s.learned.Scenarios()
}

// Estimate qualifies what was measured on a learned model. Intervals then cover the
// drawing of the trials alone, and neither the model's error nor the size of its log.
type Estimate struct {
	// Basis is Estimated.
	Basis string `json:"basis"`
	// Scenarios counts the logged runs whose noise the trials share.
	Scenarios int `json:"scenarios"`
	// Outside is the share of trials that left the data, beyond which the model only guesses.
	Outside float64 `json:"outside"`
}

// estimate follows a policy again, to see how often it leaves the data.
func (s *System) estimate(ctx context.Context, m *policy.Mixed, o EvaluateOptions) (*Estimate, error) {
	const mostTrials = 4096
	within := problem.Region{Box: map[string]problem.Interval{dynamics.Outside: {0, 0}}}
	o.Trials = min(o.runs().Count, mostTrials)
	o.Problem = &problem.Problem{
		States: s.States, Controls: s.Controls, Start: o.Problem.Start, Horizon: o.Problem.Horizon,
		Constraints: []problem.Constraint{{Name: dynamics.Outside, Reach: []problem.Region{within}}},
	}
	e, err := s.evaluate(progress.With(ctx, nil), m, o)
	if err != nil {
		return nil, err
	}
	return &Estimate{Basis: Estimated, Scenarios: s.Scenarios(), Outside: e.Risk}, nil
}

package system

import (
	"cmp"
	"context"

	"example.com/planner/policy"
	"example.com/planner/trajectory"
)

// Follow returns the controller that draws an entry of a mixed policy for each run, and follows it for some steps.
func (s *System) Follow(m *policy.Mixed, steps int) (Controller, error) {
	plans, err := s.arrange(Entries(m), steps)
	if err != nil {
		return nil, err
	}
	return replay(plans, drawEntry(m)), nil
}

// Paths records, hidden states included, the runs that EvaluateController measures. All o.Trials are held in memory.
func (s *System) Paths(ctx context.Context, c Controller, o EvaluateOptions) (*trajectory.Set, error) {
	p := cmp.Or(o.Problem, s.Task)
	if err := s.check(p, o.runs()); err != nil {
		return nil, err
	}
	s = s.StartingAt(p.Start)
	return s.simulate(ctx, s.model.NewStepper(ctx), c, o.runs(), p.Horizon)
}

// Verdict says how a measured risk stands to its delta.
type Verdict string

// The verdicts. A risk is Borderline when its interval holds delta.
const (
	Held       Verdict = "held"
	Borderline Verdict = "borderline"
	Broken     Verdict = "broken"
)

// Verdict compares the whole interval with delta.
func (c ConstraintRisk) Verdict() Verdict {
	switch {
	case c.Interval[1] <= c.Delta:
		return Held
	case c.Interval[0] > c.Delta:
		return Broken
	}
	return Borderline
}

// Verdict returns the worst of the constraints' verdicts.
func (e *Evaluation) Verdict() Verdict {
	worst := Held
	for _, c := range e.Constraints {
		if v := c.Verdict(); v == Broken || worst == Held {
			worst = v
		}
	}
	return worst
}

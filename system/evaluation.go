package system

import (
	"example.com/planner/internal/binomial"
	"example.com/planner/problem"
)

// Evaluation is a policy's cost and risk, measured on a simulator. Intervals are two-sided, at
// Confidence: exact for risks, and from the normal approximation for the cost.
type Evaluation struct {
	Trials       int        `json:"trials"`
	Confidence   float64    `json:"confidence"`
	Cost         float64    `json:"cost"`
	CostInterval [2]float64 `json:"cost_interval"`
	// Measured is of failing any constraint.
	Measured
	Diverged    int              `json:"diverged"`
	Constraints []ConstraintRisk `json:"constraints"`
	// Estimate is nil unless the system is a learned model.
	*Estimate
}

// Measured is how often runs failed.
type Measured struct {
	Failures int        `json:"failures"`
	Risk     float64    `json:"risk"`
	Interval [2]float64 `json:"risk_interval"`
}

// ConstraintRisk is how often runs failed one constraint.
type ConstraintRisk struct {
	Name  string  `json:"name"`
	Delta float64 `json:"delta"`
	Measured
}

// Evaluation adds intervals to the counts. p is the problem that was scored.
func (t Tally) Evaluation(p *problem.Problem, confidence float64) *Evaluation {
	measure := func(failures int) Measured {
		low, high := binomial.Interval(failures, t.Trials, confidence)
		return Measured{failures, float64(failures) / float64(t.Trials), [2]float64{low, high}}
	}
	e := &Evaluation{
		Trials: t.Trials, Confidence: confidence, Cost: t.Cost(), CostInterval: t.CostInterval(confidence),
		Measured: measure(t.Failed), Diverged: t.Diverged, Constraints: []ConstraintRisk{},
	}
	for i, c := range p.Constraints {
		e.Constraints = append(e.Constraints, ConstraintRisk{c.Name, c.Delta, measure(t.Failures[i])})
	}
	return e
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

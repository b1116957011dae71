package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/planner/internal/binomial"
	"example.com/planner/planner/internal/audit"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// CertifyOptions sets up Certify.
type CertifyOptions struct {
	// Problem defaults to the policy's own. Its deltas are the bounds wanted.
	Problem *problem.Problem
	// Confidence is that of each bound. The default is the policy's, or else 0.99.
	Confidence float64
	// Tolerance is how far a recorded control may be from the policy's, as a share of that control's largest
	// size, and a first state from the problem's start, as a share of that state's span. The default is 0.02.
	Tolerance float64
}

// Certificate bounds a policy's risks by counting the failures of fresh runs. It rests on no model,
// only on the runs being independent, recorded after the policy was chosen, and not picked by their outcome.
type Certificate struct {
	// Basis is "certified by fresh runs", as against a policy's "estimated from logs".
	Basis      string  `json:"basis"`
	Confidence float64 `json:"confidence"`
	// Certified says that every bound is within its delta.
	Certified bool `json:"certified"`
	// Runs counts the different runs, Copies those that repeat one, and Short those that ended early, which count as failures.
	Runs   int `json:"runs"`
	Copies int `json:"copies"`
	Short  int `json:"short_runs"`
	// EntryRuns counts the runs that followed each entry of the mixture.
	EntryRuns []int `json:"entry_runs"`
	// ByEntry says that EntryRuns does not fit the weights. Each entry is then bounded
	// apart and the bounds are mixed, with 1 for an entry that was never run.
	ByEntry     bool             `json:"by_entry"`
	Constraints []CertifiedBound `json:"constraints"`
}

// CertifiedBound is the outcome for one constraint.
type CertifiedBound struct {
	Name     string  `json:"name"`
	Delta    float64 `json:"delta"`
	Failures int     `json:"failures"`
	// Risk is the share of runs that failed, and RiskBound its one-sided Clopper-Pearson bound.
	Risk      float64 `json:"risk"`
	RiskBound float64 `json:"risk_bound"`
	Certified bool    `json:"certified"`
	// RunsNeeded is how many runs in all, drawn by the weights, would bring the bound
	// within Delta if they failed at the rate Risk. It is nil if none would.
	RunsNeeded *int `json:"runs_needed"`
	// RunsAtEstimate is the same, if they failed at the rate that the policy estimates.
	RunsAtEstimate *int `json:"runs_needed_at_estimate"`
}

// ProblemOf returns the problem that a policy is certified against: o.Problem or the policy's own, with its horizon set.
func (o CertifyOptions) ProblemOf(m *policy.Mixed) (p *problem.Problem, err error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	if p = o.Problem; p == nil {
		if m.Problem == "" {
			return nil, errors.New("the policy holds no problem; give the one that it was planned for")
		}
		if p, err = problem.Parse([]byte(m.Problem)); err != nil {
			return nil, fmt.Errorf("the policy's problem: %w", err)
		}
	}
	p = p.Clone()
	switch p.Horizon = cmp.Or(p.Horizon, m.Horizon()); {
	case p.Horizon > m.Horizon():
		return nil, fmt.Errorf("the policy has %d steps, but the problem's horizon is %d; give the problem that it was planned for", m.Horizon(), p.Horizon)
	case len(p.Constraints) == 0:
		return nil, errors.New("the problem has no constraint, so there is no risk to certify")
	}
	return p, p.Validate()
}

// Certify bounds the risks of a policy from fresh runs of it. Runs that follow no entry, or
// start elsewhere, are an error. With nil runs, the certificate only says how many are needed.
func Certify(ctx context.Context, m *policy.Mixed, runs trajectory.Source, o CertifyOptions) (*Certificate, error) {
	p, err := o.ProblemOf(m)
	if err != nil {
		return nil, err
	}
	confidence := cmp.Or(o.Confidence, m.Confidence, 0.99)
	if !(confidence > 0 && confidence < 1) || !(o.Tolerance >= 0) {
		return nil, fmt.Errorf("the confidence must be between 0 and 1 and the tolerance positive, not %v and %v", confidence, o.Tolerance)
	}
	counts, err := audit.Count(ctx, m, p, runs, cmp.Or(o.Tolerance, 0.02))
	if err != nil {
		return nil, err
	}
	c := &Certificate{
		Basis: "certified by fresh runs", Confidence: confidence, Certified: true,
		Runs: counts.Runs, Copies: counts.Copies, Short: counts.Short, EntryRuns: counts.ByEntry, ByEntry: !counts.FitsWeights(m),
	}
	for i, constraint := range p.Constraints {
		b := c.bound(m, counts.Failures[i])
		b.Name, b.Delta, b.Certified = constraint.Name, constraint.Delta, b.RiskBound <= constraint.Delta
		b.RunsNeeded = c.runsNeededAt(b.Risk, b.Delta)
		if j := slices.IndexFunc(m.Constraints, func(rated policy.Constraint) bool { return rated.Name == b.Name }); j >= 0 {
			b.RunsAtEstimate = c.runsNeededAt(m.Constraints[j].Risk, b.Delta)
		}
		c.Constraints, c.Certified = append(c.Constraints, b), c.Certified && b.Certified
	}
	return c, nil
}

func (c *Certificate) runsNeededAt(rate, delta float64) *int {
	if needed := binomial.RunsNeededAt(rate, delta, c.Confidence); needed != binomial.Never {
		return &needed
	}
	return nil
}

// bound turns the failures of each entry into one bound.
func (c *Certificate) bound(m *policy.Mixed, failures []int) (b CertifiedBound) {
	each := 1 - (1-c.Confidence)/float64(len(m.Mixture)) // Bonferroni
	for j, entry := range m.Mixture {
		b.Failures += failures[j]
		b.Risk += entry.Weight * float64(failures[j]) / float64(max(c.EntryRuns[j], 1))
		b.RiskBound = min(b.RiskBound+entry.Weight*binomial.Upper(failures[j], c.EntryRuns[j], each), 1)
	}
	if !c.ByEntry {
		b.Risk, b.RiskBound = float64(b.Failures)/float64(max(c.Runs, 1)), binomial.Upper(b.Failures, c.Runs, c.Confidence)
	}
	return b
}

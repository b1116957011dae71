package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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
	// FixedSize gives the tighter Clopper-Pearson bound, which holds only if the number of runs was fixed beforehand.
	// By default Certify may be called again as runs come in, and the confidence holds over all of the calls.
	FixedSize bool
}

// The defaults of CertifyOptions.
const (
	certifyConfidence = 0.99
	certifyTolerance  = 0.02
)

// Certificate bounds a policy's risks by counting the failures of fresh runs. It rests on no model,
// only on the runs being independent, recorded after the policy was chosen, and not picked by their outcome.
type Certificate struct {
	// Basis is "certified by fresh runs", as against a policy's "estimated from logs".
	Basis      string  `json:"basis"`
	Confidence float64 `json:"confidence"`
	FixedSize  bool    `json:"fixed_size"`
	// Certified says that every bound is within its delta, and Broken that the runs show some risk to be above it.
	Certified bool `json:"certified"`
	Broken    bool `json:"broken"`
	// Runs counts the runs that the bounds rest on. Unless FixedSize, each horizon of an ongoing policy is one.
	Runs int `json:"runs"`
	// Short counts those that ended early, which fail unless they had completed their task,
	// and Strayed those that did not follow their law throughout, which fail.
	Short   int `json:"short_runs"`
	Strayed int `json:"strayed_runs"`
	// Copies repeat a run, and Grouped share a group with one. Neither are counted.
	Copies  int `json:"copies"`
	Grouped int `json:"grouped_runs"`
	// UncheckedSteps counts the steps whose controls were taken on trust, since their preview lies beyond their run.
	UncheckedSteps int `json:"unchecked_steps"`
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
	// Risk is the share of runs that failed. RiskBound and RiskFloor bound the true risk from above and from below,
	// each at the confidence. The floor leaves out the runs that strayed, or whose logging stopped.
	Risk      float64 `json:"risk"`
	RiskBound float64 `json:"risk_bound"`
	RiskFloor float64 `json:"risk_floor"`
	Certified bool    `json:"certified"`
	Broken    bool    `json:"broken"`
	// RunsNeeded is how many runs in all, drawn by the weights, would bring the bound
	// within Delta if they failed at the rate Risk. It is nil if none would.
	RunsNeeded *int `json:"runs_needed"`
	// RunsAtEstimate is the same, if they failed at the rate that the policy estimates.
	RunsAtEstimate *int `json:"runs_needed_at_estimate"`
}

// ProblemOf returns the problem that a policy is certified against: o.Problem or its own, with the horizon set.
func (o CertifyOptions) ProblemOf(m *policy.Mixed) (p *problem.Problem, err error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	p = o.Problem
	if p == nil {
		if m.Problem == "" {
			return nil, errors.New("the policy holds no problem; give the one that it was planned for")
		}
		if p, err = problem.Parse([]byte(m.Problem)); err != nil {
			return nil, fmt.Errorf("the policy's problem: %w", err)
		}
	}
	p = p.Clone()
	p.Horizon = cmp.Or(p.Horizon, m.Horizon())
	switch {
	case p.Horizon > m.Horizon() && !m.Ongoing:
		return nil, fmt.Errorf("the policy has %d steps, but the problem's horizon is %d; "+
			"give the problem that it was planned for", m.Horizon(), p.Horizon)
	case len(p.Constraints) == 0:
		return nil, errors.New("the problem has no constraint, so there is no risk to certify")
	}
	return p, p.Validate()
}

// Certify bounds the risks of a policy of either kind from fresh runs of it. It is an error if they are runs of
// something else, or leave a start that the problem fixes. With nil runs, it only says how many are needed.
func Certify(ctx context.Context, m *policy.Mixed, runs trajectory.Source, o CertifyOptions) (*Certificate, error) {
	p, err := o.ProblemOf(m)
	if err != nil {
		return nil, err
	}
	method := audit.Bound{Confidence: cmp.Or(o.Confidence, m.Confidence, certifyConfidence), FixedSize: o.FixedSize}
	if !(method.Confidence > 0 && method.Confidence < 1) || !(o.Tolerance >= 0) {
		return nil, fmt.Errorf("the confidence must be between 0 and 1 and the tolerance positive, not %v and %v",
			method.Confidence, o.Tolerance)
	}
	// The stretches of one run depend on each other, which only the sequential bound allows.
	reading := audit.Options{Tolerance: cmp.Or(o.Tolerance, certifyTolerance), Stretches: m.Ongoing && !o.FixedSize}
	counts, err := audit.Count(ctx, m, p, runs, reading)
	if err != nil {
		return nil, err
	}
	c := &Certificate{
		Basis: "certified by fresh runs", Confidence: method.Confidence, FixedSize: o.FixedSize, Certified: true,
		Runs: counts.Trials, Short: counts.Short, Strayed: counts.Strayed,
		Copies: counts.Copies, Grouped: counts.Grouped, UncheckedSteps: counts.Unchecked,
		EntryRuns: counts.ByEntry, ByEntry: !counts.FitsWeights(m),
	}
	for i, constraint := range p.Constraints {
		b := c.bound(m, method, counts.Failures[i], counts.Proven[i])
		b.Name, b.Delta = constraint.Name, constraint.Delta
		b.Certified = b.RiskBound <= b.Delta
		b.Broken = b.RiskFloor > b.Delta
		b.RunsNeeded = method.RunsNeeded(b.Risk, b.Delta)
		namesake := func(rated policy.Constraint) bool { return rated.Name == b.Name }
		if j := slices.IndexFunc(m.Constraints, namesake); j >= 0 {
			b.RunsAtEstimate = method.RunsNeeded(m.Constraints[j].Risk, b.Delta)
		}
		c.Constraints = append(c.Constraints, b)
		c.Certified = c.Certified && b.Certified
		c.Broken = c.Broken || b.Broken
	}
	return c, nil
}

// bound turns the failures of each entry into one bound.
func (c *Certificate) bound(m *policy.Mixed, method audit.Bound, failures, proven []int) (b CertifiedBound) {
	allProven := 0
	for j := range m.Mixture {
		b.Failures += failures[j]
		allProven += proven[j]
	}
	if !c.ByEntry {
		b.Risk = float64(b.Failures) / float64(max(c.Runs, 1))
		b.RiskBound = method.Upper(b.Failures, c.Runs)
		b.RiskFloor = method.Lower(allProven, c.Runs)
		return b
	}
	method.Confidence = 1 - (1-c.Confidence)/float64(len(m.Mixture)) // Bonferroni
	for j, entry := range m.Mixture {
		b.Risk += entry.Weight * float64(failures[j]) / float64(max(c.EntryRuns[j], 1))
		b.RiskBound = min(b.RiskBound+entry.Weight*method.Upper(failures[j], c.EntryRuns[j]), 1)
		b.RiskFloor += entry.Weight * method.Lower(proven[j], c.EntryRuns[j])
	}
	return b
}

// Package policy holds a mixed policy: a few control sequences, of which one is
// drawn before each run. It uses the standard library only, so that the program
// on a robot can import it without cgo.
package policy

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/planner/internal/policyfile"
)

// Format is the version of the file layout.
const Format = 1

// EstimatedFromLogs is the Basis of risks that were inferred from logged runs,
// not measured on fresh runs of the policy.
const EstimatedFromLogs = "estimated from logs"

// Mixed is a probability distribution over open-loop control sequences.
type Mixed struct {
	Format   int      `json:"format"`
	Controls []string `json:"controls"`
	// Estimator names the method that rated the entries.
	Estimator string `json:"estimator"`
	// Confidence is the level at which each RiskBound holds.
	Confidence float64 `json:"confidence"`
	// Basis says where Cost and the risks come from, such as EstimatedFromLogs.
	Basis string `json:"basis,omitempty"`
	// Cost is the expected cost of a run.
	Cost        float64      `json:"cost"`
	Mixture     []Entry      `json:"mixture"`
	Constraints []Constraint `json:"constraints"`
	// Problem is the YAML of the problem solved, with its start and horizon
	// filled in. It is empty if the problem used Go functions.
	Problem string `json:"problem,omitempty"`
}

// Sequence holds a row of controls per step, in the order of Mixed.Controls.
type Sequence = [][]float64

// Entry is one control sequence and the probability of drawing it.
type Entry struct {
	Weight float64 `json:"weight"`
	// Candidate is the run that U came from, as an int64 or a string, or nil for a plan that the planner made.
	Candidate any      `json:"candidate"`
	U         Sequence `json:"u"`
}

// Constraint is what is known of the probability that a run fails one constraint.
type Constraint struct {
	Name  string  `json:"name"`
	Delta float64 `json:"delta"`
	// Risk is the estimate, and RiskBound its upper bound, or nil if the estimator has none.
	Risk      float64  `json:"risk"`
	RiskBound *float64 `json:"risk_bound"`
	// Price is the dual value: the cost saved per unit of extra delta, at the margin.
	Price float64 `json:"price"`
}

// Horizon returns the number of steps.
func (m *Mixed) Horizon() int { return len(m.Mixture[0].U) }

// Sample draws the sequence for one run. Draw once, before the run starts, and
// follow it to the end: the risks hold for the mixture, not for its likeliest entry.
func (m *Mixed) Sample(r *rand.Rand) Sequence { return m.Mixture[m.Pick(r.Float64())].U }

// Pick returns the index of the entry that a uniform number in [0, 1) selects.
func (m *Mixed) Pick(uniform float64) int { return policyfile.Pick(m.Mixture, Entry.weight, uniform) }

func (e Entry) weight() float64 { return e.Weight }

// Validate checks that the weights are a distribution, and that all sequences have one shape.
func (m *Mixed) Validate() error {
	switch {
	case m.Format != Format:
		return fmt.Errorf(`"format" is %d, but this version reads policies of format %d`, m.Format, Format)
	case len(m.Controls) == 0 || len(slices.Compact(slices.Sorted(slices.Values(m.Controls)))) < len(m.Controls):
		return errors.New(`"controls" must name each control once`)
	case len(m.Mixture) == 0 || m.Horizon() == 0:
		return errors.New(`"mixture" must hold at least one entry with controls "u"`)
	}
	for i, entry := range m.Mixture {
		if err := entry.validate(m.Horizon(), len(m.Controls)); err != nil {
			return fmt.Errorf("mixture[%d]: %w", i, err)
		}
	}
	return policyfile.CheckWeights(m.Mixture, Entry.weight)
}

func (e Entry) validate(steps, controls int) error {
	if len(e.U) != steps {
		return fmt.Errorf("u has %d rows, but the first entry has %d", len(e.U), steps)
	}
	for t, row := range e.U {
		if len(row) != controls || slices.ContainsFunc(row, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
			return fmt.Errorf("u[%d] is %v, and must be %d finite numbers, one per control", t, row, controls)
		}
	}
	return nil
}

// Package check tests what a promise assumes of a log. Each check is one file, and returns a finding or nil.
package check

import (
	"fmt"

	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// Kind names a cause for which a policy cannot be promised.
type Kind string

// The kinds that a check can find.
const (
	TooFewRuns    Kind = "too_few_runs"
	DependentRuns Kind = "dependent_runs"
	NotIdentified Kind = "not_identified"
	Confounded    Kind = "confounded"
	Drift         Kind = "drift"
	BadLog        Kind = "bad_log"
)

// Finding is a way in which a log falls short of independent, well-excited runs of one plant.
type Finding struct {
	Kind Kind `json:"kind"`
	// What says what was seen, and Cure what would mend it.
	What string `json:"what"`
	Cure string `json:"cure"`
	// Correction says how the planner allows for it. It is empty if nothing can, and no policy is then promised.
	Correction string `json:"correction,omitempty"`
}

func (f Finding) String() string {
	if f.Correction == "" {
		return fmt.Sprintf("%s; %s", f.What, f.Cure)
	}
	return fmt.Sprintf("%s; %s", f.What, f.Correction)
}

// Report is what the checks found in a log.
type Report struct {
	Findings []Finding
	Hints    model.Hints
	// Distinct is the share of the steps that are not also part of another run.
	Distinct float64
}

// Log runs the checks that need no model. Runs must be in random order.
func Log(runs sample.Runs, domain *support.Domain) Report {
	r := Report{}
	found := func(f *Finding) bool {
		if f != nil {
			r.Findings = append(r.Findings, *f)
		}
		return f != nil
	}
	var overlap *Finding
	overlap, r.Distinct = overlaps(runs.Set)
	found(overlap)
	found(spikes(runs.Set, domain))
	found(resets(runs.Set, domain))
	if r.Fatal() != nil { // such values would mislead the rest
		return r
	}
	p := newPanel(runs, domain)
	if p == nil {
		return r
	}
	if control := p.exactLaw(); control >= 0 {
		r.Hints.ExactLaw = true
		if found(p.oneRecipe(control)) { // the rest need to know what the controls do
			return r
		}
	}
	if found(p.shiftedRows()) || found(p.fastLoop()) {
		return r
	}
	r.Hints.Offset = found(p.offset())
	return r
}

// Fatal returns the first finding that nothing corrects, or nil.
func (r Report) Fatal() *Finding {
	for _, f := range r.Findings {
		if f.Correction == "" {
			return &f
		}
	}
	return nil
}

// Of returns the first finding of a kind, or nil.
func (r Report) Of(kind Kind) *Finding {
	for _, f := range r.Findings {
		if f.Kind == kind {
			return &f
		}
	}
	return nil
}

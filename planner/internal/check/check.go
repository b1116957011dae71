// Package check tests what a promise assumes of a log. Each check is one file, and returns a finding or nil.
package check

import (
	"cmp"
	"fmt"
	"sync"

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
	var r Report
	var overlap, spike, reset, recipe, shift, loop, offset *Finding
	var all sync.WaitGroup
	all.Go(func() { overlap, r.Distinct = overlaps(runs.Set) })
	all.Go(func() { spike, reset = spikes(runs.Set, domain), resets(runs.Set, domain) })
	lawful := -1
	if p := newPanel(runs, domain); p != nil {
		all.Go(func() { shift = p.shiftedRows() })
		all.Go(func() { loop = p.fastLoop() })
		all.Go(func() { offset = p.offset() })
		lawful = p.exactLaw()
		if lawful >= 0 {
			recipe = p.oneRecipe(lawful)
		}
	}
	all.Wait()

	r.add(overlap, spike, reset)
	if r.Fatal() != nil { // such values mislead the rest
		return r
	}
	// Each of these is sound only if those before it found nothing.
	first := cmp.Or(recipe, shift, loop, offset)
	r.add(first)
	r.Hints = model.Hints{ExactLaw: lawful >= 0, Offset: offset != nil && first == offset}
	return r
}

func (r *Report) add(findings ...*Finding) {
	for _, f := range findings {
		if f != nil {
			r.Findings = append(r.Findings, *f)
		}
	}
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

package planner

import (
	"fmt"
	"strings"

	"example.com/planner/planner/internal/check"
)

// Kind names the cause of a refusal.
type Kind = check.Kind

// The kinds of refusal.
const (
	// TooFewRuns is too little evidence. DependentRuns is enough runs, but they overlap or come in batches.
	TooFewRuns, DependentRuns = check.TooFewRuns, check.DependentRuns
	// TooRisky says that the model is sound, and that no policy that it can vouch for meets delta.
	TooRisky Kind = "too_risky"
	// NeedsFeedback says that no open-loop plan does, though feedback did better in the log.
	NeedsFeedback Kind = "needs_feedback"
	// BadStart says that the start already fails. OutsideData says that it, or every candidate, leaves the data.
	BadStart, OutsideData Kind = "bad_start", "outside_data"
	// PoorModel says that the model cannot predict held-out runs.
	PoorModel Kind = "poor_model"
	// NotIdentified says that the log cannot show what a control does.
	NotIdentified = check.NotIdentified
	// Confounded says that the controls answered something that the log does not hold.
	Confounded = check.Confounded
	// Drift says that the plant changed while it was logged.
	Drift = check.Drift
	// BadLog is spikes, resets, shifted rows and the like.
	BadLog = check.BadLog
)

// InfeasibleError says that no policy can be promised, and why.
type InfeasibleError struct {
	Kind Kind `json:"kind"`
	// Constraint is the one to blame first, and Delta its limit. They are unset if the problem has none.
	Constraint string  `json:"constraint,omitempty"`
	Delta      float64 `json:"delta,omitempty"`
	// SmallestDelta is the least that can be met, or 1 if no candidate could be rated.
	SmallestDelta float64 `json:"smallest_delta"`
	// RunsNeeded is about how many independent runs would do, or 0 if more of the same would not help.
	RunsNeeded int       `json:"runs_needed,omitempty"`
	Runs       RunCounts `json:"runs"`
	Logger     *Logger   `json:"logger,omitempty"`
	SetAside   SetAside  `json:"set_aside"`
	Findings   []Finding `json:"findings,omitempty"`
	// Cause says what stands in the way, and what would help.
	Cause string `json:"cause"`
}

func (e *InfeasibleError) Error() string {
	var b strings.Builder
	switch {
	case e.Constraint == "":
		b.WriteString("no policy can be rated: ")
	case e.SmallestDelta < 1:
		fmt.Fprintf(&b, "no policy meets constraint %q at delta %g; the smallest delta that can be met is %g: ",
			e.Constraint, e.Delta, e.SmallestDelta)
	default:
		fmt.Fprintf(&b, "no policy meets constraint %q at delta %g, or at any below 1: ", e.Constraint, e.Delta)
	}
	b.WriteString(e.Cause)
	if copies := e.Runs.Logged - e.Runs.Distinct; copies > 0 {
		fmt.Fprintf(&b, ". %d of the %d logged runs are copies, and count once", copies, e.Runs.Logged)
	}
	if e.Runs.Lost > 0 {
		fmt.Fprintf(&b, ". %d runs end before the horizon, "+
			"and %d of them count as failures because the log does not show why they ended; "+
			"if they did not crash, lower the horizon", e.Runs.Short, e.Runs.Lost)
	}
	if e.SetAside.Total() > 0 {
		fmt.Fprintf(&b, ". Candidates were set aside: %s", strings.Join(e.SetAside.Reasons(), "; "))
	}
	for _, f := range e.Findings {
		if !strings.Contains(e.Cause, f.What) {
			fmt.Fprintf(&b, ". Also, %s: %s", f.What, f.Cure)
		}
	}
	return b.String()
}

// Infeasible marks the error as a refusal rather than a fault.
func (e *InfeasibleError) Infeasible() bool { return true }

// decline returns a refusal that blames the strictest constraint, for a cause that leaves nothing rated.
func (r *Result) decline(kind Kind, format string, args ...any) *InfeasibleError {
	e := &InfeasibleError{SmallestDelta: 1, Runs: r.Runs, Logger: r.Logger, SetAside: r.SetAside, Findings: r.Findings}
	for _, c := range r.Problem.Constraints {
		if e.Constraint == "" || c.Delta < e.Delta {
			e.Constraint, e.Delta = c.Name, c.Delta
		}
	}
	return e.because(kind, format, args...)
}

func (e *InfeasibleError) because(kind Kind, format string, args ...any) *InfeasibleError {
	e.Kind, e.Cause = kind, fmt.Sprintf(format, args...)
	return e
}

func (e *InfeasibleError) blaming(f *Finding) *InfeasibleError {
	return e.because(f.Kind, "%s; %s", f.What, f.Cure)
}

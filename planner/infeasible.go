package planner

import (
	"fmt"
	"math"
	"strings"

	"example.com/planner/internal/binomial"
	"example.com/planner/lp"
)

// InfeasibleError says that no policy can be promised, and why.
type InfeasibleError struct {
	// Constraint is the one to blame first, and Delta its limit. They are unset if the problem has none.
	Constraint string  `json:"constraint,omitempty"`
	Delta      float64 `json:"delta,omitempty"`
	// SmallestDelta is the least that can be met, or 1 if no plan could be rated.
	SmallestDelta float64 `json:"smallest_delta"`
	// RunsNeeded is about how many distinct runs would do, or 0 if more of the same would not help.
	RunsNeeded int       `json:"runs_needed,omitempty"`
	Runs       RunCounts `json:"runs"`
	SetAside   SetAside  `json:"set_aside"`
	// Cause says what stands in the way, and what would help.
	Cause string `json:"cause"`
}

func (e *InfeasibleError) Error() string {
	var b strings.Builder
	if e.Constraint == "" {
		b.WriteString("no policy can be rated: ")
	} else {
		fmt.Fprintf(&b, "no policy meets constraint %q at delta %g; the smallest delta that can be met is %g: ", e.Constraint, e.Delta, e.SmallestDelta)
	}
	b.WriteString(e.Cause)
	if copies := e.Runs.Logged - e.Runs.Distinct; copies > 0 {
		fmt.Fprintf(&b, ". %d of the %d logged runs are copies, and count once", copies, e.Runs.Logged)
	}
	if e.Runs.Short > 0 {
		fmt.Fprintf(&b, ". %d runs end before the horizon, and %d of them count as failures because the log does not show why they ended; "+
			"if they did not crash, lower the horizon", e.Runs.Short, e.Runs.Lost)
	}
	if n := e.SetAside.OutsideData; n > 0 {
		fmt.Fprintf(&b, ". %d candidates outside the data's support were set aside", n)
	}
	if n := e.SetAside.OutsideBounds; n > 0 {
		fmt.Fprintf(&b, ". %d candidates that break the bounds on the controls were set aside", n)
	}
	return b.String()
}

// Infeasible marks the error as a refusal rather than a fault.
func (e *InfeasibleError) Infeasible() bool { return true }

// decline returns a refusal that blames the strictest constraint, for a cause that leaves nothing rated.
func (r *Result) decline(format string, args ...any) *InfeasibleError {
	e := &InfeasibleError{SmallestDelta: 1, Runs: r.Runs, SetAside: r.SetAside, Cause: fmt.Sprintf(format, args...)}
	for _, c := range r.Problem.Constraints {
		if e.Constraint == "" || c.Delta < e.Delta {
			e.Constraint, e.Delta = c.Name, c.Delta
		}
	}
	return e
}

// explain turns an infeasible program into advice. confidence is 0 for an estimator without bounds.
func (r *Result) explain(why *lp.InfeasibleError, confidence float64) *InfeasibleError {
	e, row := r.decline(""), why.Row
	c := r.Problem.Constraints[row]
	e.Constraint, e.Delta, e.SmallestDelta = c.Name, c.Delta, why.Best[row]
	if math.IsInf(e.SmallestDelta, 0) {
		e.SmallestDelta = why.Alone[row]
	}
	e.SmallestDelta = binomial.RoundUp(e.SmallestDelta)
	risk, bound := r.safest(row)
	switch runs := r.Runs.Distinct; {
	case confidence > 0 && runs < binomial.RunsNeeded(c.Delta, confidence):
		e.tooFew(confidence)
		if risk >= c.Delta {
			e.Cause += fmt.Sprintf(", and other candidates too, as the safest fails about %.2g of the time", risk)
		}
	case why.Alone[row] <= c.Delta:
		e.Cause = "it can be met alone, but not together with the other constraints; loosen one, or offer candidates that meet them all"
	case confidence > 0 && risk < 0.9*c.Delta:
		// Both parts of the margin shrink as 1/√runs, or faster.
		shrink := (bound - risk) / (c.Delta - risk)
		e.RunsNeeded = max(int(math.Ceil(float64(runs)*shrink*shrink)), runs+1)
		e.Cause = fmt.Sprintf("the safest candidate fails about %.2g of the time, but %d distinct runs cannot show that at %g%% confidence; "+
			"more runs would help: about %d in all", risk, runs, 100*confidence, e.RunsNeeded)
	default:
		e.Cause = fmt.Sprintf("even the safest candidate fails about %.2g of the time; more runs would not help, but other candidates or an easier task would", risk)
	}
	return e
}

// tooFew blames the number of runs.
func (e *InfeasibleError) tooFew(confidence float64) {
	e.RunsNeeded = binomial.RunsNeeded(e.Delta, confidence)
	e.Cause = fmt.Sprintf("%d distinct runs are too few; at %g%% confidence this delta takes at least %d runs without a failure, so more runs are needed",
		e.Runs.Distinct, 100*confidence, e.RunsNeeded)
}

// safest returns the risk and the bound of the rated candidate that comes nearest to meeting a constraint.
func (r *Result) safest(constraint int) (risk, bound float64) {
	risk, bound = 1, math.Inf(1)
	for _, rating := range r.Ratings {
		if rating.Bound != nil && rating.Bound[constraint] < bound {
			risk, bound = rating.Risk[constraint], rating.Bound[constraint]
		}
	}
	return risk, bound
}

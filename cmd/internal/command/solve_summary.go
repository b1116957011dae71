package command

import (
	"fmt"
	"strings"

	"example.com/planner/planner"
)

func summariseSolve(w *strings.Builder, r *planner.Result, out string) {
	p := r.Policy
	fmt.Fprintf(w, "Policy with expected cost %.5g. Before each run, draw one of:\n", p.Cost)
	for _, entry := range p.Mixture {
		if entry.Candidate == nil {
			fmt.Fprintf(w, "  %5.1f%%  a refined plan\n", 100*entry.Weight)
		} else {
			fmt.Fprintf(w, "  %5.1f%%  candidate %#v\n", 100*entry.Weight, entry.Candidate)
		}
	}
	summariseRisks(w, p.Constraints, p.Confidence)
	fmt.Fprintf(w, "Estimator: %s, because %s.\n", p.Estimator, r.Reason)
	summariseEvidence(w, r)
	summariseRefinement(w, r.Refinement)
	for _, test := range r.Backtests {
		summariseBacktest(w, test)
	}
	for _, note := range r.Notes {
		fmt.Fprintf(w, "Note: %s.\n", note)
	}
	summariseOutput(w, out)
}

func summariseEvidence(w *strings.Builder, r *planner.Result) {
	fmt.Fprintf(w, "Runs: %d", r.Runs.Logged)
	if r.Runs.Distinct < r.Runs.Logged {
		fmt.Fprintf(w, ", of which %d are distinct; copies count once", r.Runs.Distinct)
	}
	if r.Runs.Short > 0 {
		fmt.Fprintf(w, "; %d are too short, and %d of those count as failures of every plan", r.Runs.Short, r.Runs.Lost)
	}
	fmt.Fprintf(w, ".\nCandidates: %d; %d set aside as outside the data's support", r.Candidates, r.SetAside.OutsideData)
	if n := r.SetAside.OutsideBounds; n > 0 {
		fmt.Fprintf(w, ", %d as outside the bounds on the controls", n)
	}
	if n := r.SetAside.UndefinedCost; n > 0 {
		fmt.Fprintf(w, ", %d for an undefined cost", n)
	}
	w.WriteString(".\n")
}

func summariseRefinement(w *strings.Builder, r *planner.Refinement) {
	if r == nil {
		return
	}
	fmt.Fprintf(w, "Refinement: %d runs found %d plans, and %d other runs bounded them. ", r.SearchRuns, r.Plans, r.BoundRuns)
	if r.CostBefore == nil {
		w.WriteString("The candidates alone give no policy.\n")
	} else {
		fmt.Fprintf(w, "The candidates alone cost %.5g.\n", *r.CostBefore)
	}
}

func summariseBacktest(w *strings.Builder, test planner.Backtest) {
	fmt.Fprintf(w, "Back-test of %q on held-out runs:\n", test.Constraint)
	for _, bin := range test.Bins {
		label := fmt.Sprintf("rated %.0f-%.0f%%", 100*bin.From, 100*bin.To)
		if test.ByStep {
			label = "step by step"
		}
		fmt.Fprintf(w, "  %-13s %5d runs: %6.1f failures expected, %4d happened\n", label, bin.Runs, bin.Rated*float64(bin.Runs), bin.Failed)
	}
	if test.Factor > 1 {
		fmt.Fprintf(w, "  More failed than chance explains, so the bounds were multiplied by %.2g.\n", test.Factor)
	}
}

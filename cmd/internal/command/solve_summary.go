package command

import (
	"fmt"
	"strings"

	"example.com/planner/planner"
	"example.com/planner/policy"
)

func summariseSolve(w *strings.Builder, r *planner.Result, out string) {
	p := r.Policy
	summariseMixture(w, p)
	summariseRisks(w, p.Constraints, p.Confidence)
	fmt.Fprintf(w, "Start: %s.\n", p.From)
	summariseLogger(w, r)
	fmt.Fprintf(w, "Estimator: %s", p.Estimator)
	if r.Model != "" {
		fmt.Fprintf(w, "; %s", r.Model)
	}
	w.WriteString(".\n")
	summariseEvidence(w, r)
	summariseBacktest(w, r.Backtest)
	for _, finding := range r.Findings {
		fmt.Fprintf(w, "Note: %s.\n", finding)
	}
	for _, note := range r.Notes {
		fmt.Fprintf(w, "Note: %s.\n", note)
	}
	summariseOutput(w, out)
}

func summariseLogger(w *strings.Builder, r *planner.Result) {
	if r.Logger == nil || r.Logger.Cost == nil {
		return
	}
	fmt.Fprintf(w, "The logged runs themselves cost %.5g", *r.Logger.Cost)
	for k, c := range r.Problem.Constraints {
		fmt.Fprintf(w, ", and %.3g of them failed %q", r.Logger.Risk[k], c.Name)
	}
	w.WriteString(".\n")
}

func summariseEvidence(w *strings.Builder, r *planner.Result) {
	runs := r.Runs
	fmt.Fprintf(w, "Runs: %d", runs.Logged)
	if runs.Distinct < runs.Logged {
		fmt.Fprintf(w, ", of which %d are distinct; copies count once", runs.Distinct)
	}
	if runs.Independent != runs.Distinct {
		fmt.Fprintf(w, ", worth %d independent runs of the horizon", runs.Independent)
	}
	if runs.Short > 0 {
		fmt.Fprintf(w, "; %d are too short, and %d of those count as failures of every plan", runs.Short, runs.Lost)
	}
	fmt.Fprintf(w, ".\nCandidates: %d", r.Candidates)
	if r.Proposed > 0 {
		fmt.Fprintf(w, ", of which a search made %d", r.Proposed)
	}
	if r.SetAside.Total() > 0 {
		fmt.Fprintf(w, "; set aside: %s", strings.Join(r.SetAside.Reasons(), "; "))
	}
	w.WriteString(".\n")
}

func summariseBacktest(w *strings.Builder, test *planner.Backtest) {
	if test == nil || len(test.Bands) == 0 {
		return
	}
	least := 1.0
	for _, band := range test.Bands {
		least = min(least, band.Coverage)
	}
	fmt.Fprintf(w, "Back-test on %d held-out runs: the model's %.0f%% bands held %.0f%% or more of them.\n",
		test.Runs, 100*test.Expected, 100*least)
	for _, failures := range test.Failures {
		expected, happened := 0.0, 0
		for _, bin := range failures.Bins {
			expected += bin.Rated * float64(bin.Runs)
			happened += bin.Failed
		}
		fmt.Fprintf(w, "  %q: %.1f failures expected, %d happened\n", failures.Constraint, expected, happened)
	}
}

func summariseMixture(w *strings.Builder, p *policy.Mixed) {
	if p.Ongoing {
		fmt.Fprintf(w, "Policy with expected cost %.5g for each horizon: one feedback law, without end.\n", p.Cost)
		return
	}
	fmt.Fprintf(w, "Policy with expected cost %.5g. Before each run, draw one of:\n", p.Cost)
	for _, entry := range p.Mixture {
		name := fmt.Sprintf("candidate %#v", entry.Candidate)
		if entry.Law != nil {
			name = "a feedback law"
		} else if entry.Candidate == nil {
			name = "a refined plan"
		}
		fmt.Fprintf(w, "  %5.1f%%  %s\n", 100*entry.Weight, name)
	}
}

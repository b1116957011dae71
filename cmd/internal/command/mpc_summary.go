package command

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/report"
	"example.com/planner/sampling/mpc"
)

func printMPC(cmd *cobra.Command, f *mpcFlags, r *mpc.Result) error {
	warnOfTrials(cmd, r)
	document := struct {
		Method string `json:"method"`
		*mpc.Result
	}{f.method, r}
	return f.report.print(cmd, document, func(w *strings.Builder) {
		fmt.Fprintf(w, "%s on %s: %d steps, %d trial(s)\n", f.method, r.System, r.Steps, r.Trials)
		summariseTrials(w, r)
		summariseSearch(w, r, cmd.Flags().Changed("tune"))
	})
}

func warnOfTrials(cmd *cobra.Command, r *mpc.Result) {
	if r.Diverged > 0 {
		cli.Warnf(cmd, "%d of %d trials diverged; they count as failed, and are left out of the cost", r.Diverged, r.Trials)
	}
	if r.Health.Stalled > 0 {
		cli.Warnf(cmd, "in %d of %d iterations no sample had a finite cost, so the plan was kept",
			r.Health.Stalled, r.Health.Iterations)
	}
	if r.Risk == 1 && r.Diverged == 0 {
		cli.Warnf(cmd, "every trial broke a constraint; the search is local, "+
			"so try a larger --std, --samples or --penalty, or a guess in the system's mpc section")
	}
}

func summariseTrials(w *strings.Builder, r *mpc.Result) {
	if r.Estimate != nil {
		fmt.Fprintf(w, "  %s\n", report.EstimateWords(r.Estimate))
	} else if r.Model != "" {
		fmt.Fprintf(w, "  planned  on %s\n", r.Model)
	}
	fmt.Fprintf(w, "  cost     %.6g", r.Cost)
	if r.CostInterval != nil {
		fmt.Fprintf(w, " (95%% interval %.6g to %.6g); CVaR of the worst tenth %.6g",
			r.CostInterval[0], r.CostInterval[1], r.CVaR)
	}
	fmt.Fprintf(w, "\n  success  %.4g%% (95%% interval %.3g%% to %.3g%%)",
		100*r.SuccessRate, 100*r.SuccessInterval[0], 100*r.SuccessInterval[1])
	if r.Risk > 0 {
		fmt.Fprintf(w, "; %.4g%% broke a constraint", 100*r.Risk)
	}
	w.WriteString("\n")
}

func summariseSearch(w *strings.Builder, r *mpc.Result, tuned bool) {
	fmt.Fprintf(w, "  search   %d samples × %d rollout(s) × %d iteration(s), %d steps ahead; %.3g effective samples\n",
		r.Samples, r.Rollouts, r.Iterations, r.Horizon, r.EffectiveSamples)
	fmt.Fprintf(w, "  weights  %s, family %s\n", r.Weighting, r.Family)
	for _, name := range slices.Sorted(maps.Keys(r.Std)) {
		if tuned && !slices.Contains(r.Adapted, name) {
			fmt.Fprintf(w, "  tuned    --std %s=%.4g\n", name, r.Std[name])
		}
	}
	estimates := r.Outcomes[0].Estimates
	for _, name := range slices.Sorted(maps.Keys(estimates)) {
		fmt.Fprintf(w, "  learned  %s = %.4g ± %.2g in the first trial\n", name, estimates[name].Mean, estimates[name].Std)
	}
}

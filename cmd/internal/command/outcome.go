package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/planner"
	"example.com/planner/policy"
)

// printRefusal passes an error on, after printing it for --json if it is a refusal.
func printRefusal(cmd *cobra.Command, err error) error {
	refusal, declined := errors.AsType[*planner.InfeasibleError](err)
	if !declined {
		return err
	}
	return errors.Join(err, cli.Print(cmd, struct {
		Declined bool `json:"declined"`
		*planner.InfeasibleError
	}{true, refusal}, func(*strings.Builder) {}))
}

func summariseRisks(w *strings.Builder, constraints []policy.Constraint, confidence float64) {
	if len(constraints) > 0 {
		w.WriteString("Risk, estimated from logs (not certified by fresh runs):\n")
	}
	for _, c := range constraints {
		if c.RiskBound == nil {
			fmt.Fprintf(w, "  %q: %.3g, with no bound; delta is %g\n", c.Name, c.Risk, c.Delta)
		} else {
			fmt.Fprintf(w, "  %q: %.3g, and at most %.3g at %g%% confidence; delta is %g\n",
				c.Name, c.Risk, *c.RiskBound, 100*confidence, c.Delta)
		}
	}
}

func summariseOutput(w *strings.Builder, out string) {
	if out == "" {
		w.WriteString("Save the policy with --out policy.json.\n")
	} else {
		fmt.Fprintf(w, "Wrote %s.\n", out)
	}
}

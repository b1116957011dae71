package command

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/planner/dp"
)

type dpFlags struct {
	stepFlags
	options dp.Options
	risk    riskFlags
	out     string
}

func init() {
	var f dpFlags
	cmd := &cobra.Command{
		Use:   "dp",
		Short: "Find a feedback policy by kernel dynamic programming",
		Long: `Learn one step of the system from the log, whose runs may have any length, and find
the cheapest mixture of feedback laws whose risk is bounded by delta. Each law is rated by replaying
the luck of every logged run in closed loop. If none will do, it exits with status 3 and says why.`,
		Example: "  planner dp --data runs.arrow --out feedback.json\n  planner evaluate --policy feedback.json --system quadrotor",
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write the policy to this JSON file")
	f.risk.add(cmd)
	flags.BoolVar(&f.options.Greedy, "greedy", false, "look one step ahead, instead of recursing back from the horizon")
	flags.IntVar(&f.options.Rounds, "rounds", dp.DefaultRounds, "recursions to run; more may find a cheaper policy")
	root.AddCommand(cmd)
}

func (f *dpFlags) run(cmd *cobra.Command) error {
	if f.options.Rounds < 1 || f.options.Rounds > dp.MaxRounds {
		return cli.Usagef("--rounds must be from 1 to %d", dp.MaxRounds)
	}
	if err := cmp.Or(f.risk.check(cmd), cli.CheckOutput(f.out, f.paths()...)); err != nil {
		return err
	}
	runs, p, actions, err := f.read(cmd)
	if err != nil {
		return err
	}
	f.options.Actions, f.options.Seed, f.options.Confidence = actions, f.seed, f.risk.confidence
	result, err := dp.Solve(cmd.Context(), runs, f.risk.apply(p), f.options)
	if err != nil {
		return printRefusal(cmd, err)
	}
	if f.out != "" {
		if err := cli.WriteFile(f.out, result.Policy.Write); err != nil {
			return err
		}
	}
	for _, note := range result.Notes {
		cli.Warnf(cmd, "%s", note)
	}
	return cli.Print(cmd, struct {
		dp.Summary
		Weights []float64 `json:"weights"`
		*dp.Result
	}{result.Policy.Summary, result.Policy.Weights(), result}, func(w *strings.Builder) {
		fmt.Fprintf(w, "Feedback policy with expected cost %.5g. Its laws have the weights %.3g; one is drawn before each run.\n", result.Policy.Cost, result.Policy.Weights())
		summariseRisks(w, result.Policy.Constraints, result.Policy.Confidence)
		fmt.Fprintf(w, "Learned from %d steps of %d distinct runs, worth %d runs of the horizon.\n", result.Steps, result.Runs, result.Trials)
		summariseOutput(w, f.out)
	})
}

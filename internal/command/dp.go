package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/dataset"
	"example.com/planner/internal/cli"
	"example.com/planner/planner/dp"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// stepFlags are the flags of the commands that learn from single steps.
type stepFlags struct {
	inputs
	actions string
	horizon int
	seed    uint64
}

func (f *stepFlags) add(cmd *cobra.Command) {
	f.flags(cmd)
	cmd.Flags().StringVar(&f.actions, "actions", "", "a table of the only actions to use, a column per control (default: as recorded)")
	cmd.Flags().IntVar(&f.horizon, "horizon", 0, "the number of steps to plan (default: the problem's, or else the runs')")
	cli.SeedFlag(cmd, &f.seed)
}

func (f *stepFlags) paths() []string { return append(f.inputs.paths(), f.actions) }

// read returns the runs at their own lengths, the problem, and the given actions or nil.
func (f *stepFlags) read(cmd *cobra.Command) (runs trajectory.Source, p *problem.Problem, actions [][]float64, err error) {
	if cmd.Flags().Changed("horizon") && (f.horizon < 1 || f.horizon > dp.MaxHorizon) {
		return nil, nil, nil, cli.Usagef("--horizon must be from 1 to %d", dp.MaxHorizon)
	}
	t, err := f.open(cmd)
	if err != nil {
		return nil, nil, nil, err
	}
	if f.horizon > 0 {
		t.problem.Horizon = f.horizon
	}
	if f.actions != "" {
		if actions, err = readRows(cmd, f.actions, t.problem.Controls, dp.MaxActions); err != nil {
			return nil, nil, nil, err
		}
	}
	runs, notes, err := t.log.WholeRuns(cmd.Context(), dataset.SchemaOf(t.problem))
	return runs, t.problem, actions, t.report(notes, err)
}

func readRows(cmd *cobra.Command, path string, columns []string, limit int) ([][]float64, error) {
	table, err := dataset.Open(cmd.Context(), path)
	if err != nil {
		return nil, err
	}
	return table.Rows(cmd.Context(), columns, limit)
}

type dpFlags struct {
	stepFlags
	options dp.Options
	delta   float64
	out     string
}

func init() {
	var f dpFlags
	cmd := &cobra.Command{
		Use:   "dp",
		Short: "Find a feedback policy by kernel dynamic programming",
		Long: `Dp learns one step of the system from the log, whose runs may have any length, and finds
the cheapest mixture of feedback laws whose risk is bounded by delta. Each law is rated by replaying
the luck of every logged run in closed loop. If none will do, it exits with status 3 and says why.`,
		Example: "  planner dp --data runs.arrow --out feedback.json\n  planner evaluate --policy feedback.json --system quadrotor",
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write the policy to this JSON file")
	flags.Float64Var(&f.delta, "delta", 0, "the most that each constraint may fail (default: the problem's)")
	flags.Float64Var(&f.options.Confidence, "confidence", dp.DefaultConfidence, "the level at which the risk bounds hold")
	flags.BoolVar(&f.options.Greedy, "greedy", false, "look one step ahead, instead of recursing back from the horizon")
	flags.IntVar(&f.options.Rounds, "rounds", dp.DefaultRounds, "recursions to run; more may find a cheaper policy")
	root.AddCommand(cmd)
}

func (f *dpFlags) run(cmd *cobra.Command) error {
	if f.options.Rounds < 1 || f.options.Rounds > dp.MaxRounds {
		return cli.Usagef("--rounds must be from 1 to %d", dp.MaxRounds)
	}
	if err := errors.Join(cli.CheckProbability(cmd, "delta", "confidence"), cli.CheckOutput(f.out, f.paths()...)); err != nil {
		return err
	}
	runs, p, actions, err := f.read(cmd)
	if err != nil {
		return err
	}
	if f.delta > 0 {
		p = p.WithDelta(f.delta)
	}
	f.options.Actions, f.options.Seed = actions, f.seed
	result, err := dp.Solve(cmd.Context(), runs, p, f.options)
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

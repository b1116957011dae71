package command

import (
	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/planner"
)

type dpFlags struct {
	solveFlags
	dp      planner.DPOptions
	actions string
}

func init() {
	var f dpFlags
	cmd := &cobra.Command{
		Use:   "dp",
		Short: "Find a feedback policy by kernel dynamic programming",
		Long: `Dp is solve --loop closed with dynamic programming as its only search, which suits few states and
controls that take a few values. The log's runs may have any length. Each law is rated by replaying
it in closed loop in every scenario. If none will do, it declines: it exits with status 3 and says why.`,
		Example: `  planner dp --data runs.arrow --out feedback.json
  planner evaluate --policy feedback.json --system quadrotor`,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.addLog(cmd)
	f.situation.add(cmd)
	f.risk.add(cmd)
	f.addOutputs(cmd)
	actionsFlag(cmd, &f.actions)
	flags := cmd.Flags()
	flags.BoolVar(&f.dp.Greedy, "greedy", false, "look one step ahead, instead of recursing back from the horizon")
	flags.IntVar(&f.dp.Rounds, "rounds", planner.DefaultRounds, "recursions to run; more may find a cheaper policy")
	root.AddCommand(cmd)
}

func actionsFlag(cmd *cobra.Command, path *string) {
	cli.InputFlag(cmd, path, "actions", "a table of the only actions to use, a column per control (default: as logged)")
}

func (f *dpFlags) run(cmd *cobra.Command) error {
	if f.dp.Rounds < 1 || f.dp.Rounds > planner.MaxRounds {
		return cli.Usagef("--rounds must be from 1 to %d", planner.MaxRounds)
	}
	if f.situation.horizon > planner.MaxFeedbackHorizon {
		return cli.Usagef("--horizon must be from 1 to %d", planner.MaxFeedbackHorizon)
	}
	if err := f.check(cmd); err != nil {
		return err
	}
	f.anyLength = true
	m, p, err := f.model(cmd)
	if err != nil {
		return err
	}
	f.dp.Actions, err = readRows(cmd, f.actions, p.Controls, planner.MaxActions)
	if err != nil {
		return err
	}
	m, err = m.With(func(o *planner.Options) { o.DP = &f.dp })
	if err != nil {
		return err
	}
	return f.plan(cmd, m, p)
}

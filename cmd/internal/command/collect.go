package command

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/dataset"
	"example.com/planner/policy/migrate"
	"example.com/planner/problem"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

type collectFlags struct {
	system                systemChoice
	options               system.CollectOptions
	controls, policy, out string
}

func init() {
	var f collectFlags
	cmd := &cobra.Command{
		Use:   "collect",
		Short: "Record runs of a simulator, with its task embedded",
		Long: `Record runs of a simulator, with its task embedded.

By default the logs are open loop: the controls of the system's logging controller are
replayed on a fresh draw of the start, the hidden parameters and the noise.`,
		Example: `  planner collect --system quadrotor --runs 2500 --out runs.arrow
  planner collect --system quadrotor --policy policy.json --runs 500 --out fresh.arrow`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if runs := f.options.Runs; runs < 1 && (f.controls == "" || cmd.Flags().Changed("runs")) || runs > system.MaxRuns {
				return cli.Usagef("give --runs, from 1 to %d", system.MaxRuns)
			}
			if steps := f.options.Steps; steps < 1 && cmd.Flags().Changed("steps") || steps > problem.MaxHorizon {
				return cli.Usagef("--steps must be from 1 to %d", problem.MaxHorizon)
			}
			return f.system.use(func(s *system.System) error { return f.collect(cmd, s) })
		},
	}
	f.system.flags(cmd)
	cmd.Flags().IntVar(&f.options.Runs, "runs", 0, "how many runs to record (default with --controls: one of each)")
	cmd.Flags().IntVar(&f.options.Steps, "steps", 0, "the length of a run (default: the task's horizon)")
	cmd.Flags().BoolVar(&f.options.Feedback, "feedback", false, "keep the runs in which the controller reacted, as most real logs do")
	cmd.Flags().StringVar(&f.controls, "controls", "", "run the control sequences of this candidates file")
	cmd.Flags().StringVar(&f.policy, "policy", "", "run this policy from its own start, for planner certify")
	cmd.Flags().StringVar(&f.out, "out", "", "the file to write: .arrow, .arrows, .parquet, .csv or .tsv")
	cli.SeedFlag(cmd, &f.options.Seed)
	cli.Require(cmd, "out")
	cmd.MarkFlagsMutuallyExclusive("feedback", "controls", "policy")
	cli.DeviceFlag(cmd)
	root.AddCommand(cmd)
}

func (f *collectFlags) collect(cmd *cobra.Command, s *system.System) error {
	format, err := dataset.FormatOf(f.out)
	if err != nil {
		return err
	}
	if err := cli.CheckOutput(f.out, f.system.name, f.controls, f.policy); err != nil {
		return err
	}
	kind, err := f.loadControls(cmd, s)
	if err != nil {
		return err
	}
	log, err := s.Log(f.options)
	if err != nil {
		return err
	}
	text, err := log.Problem.YAML()
	if err != nil {
		return err
	}
	var runs trajectory.Source = log
	if remote := remoteOf(cmd); remote != nil {
		if runs, err = remote.Collect(f.system.name, f.system.values, f.options); err != nil {
			return err
		}
	}
	if err := cli.WriteFile(f.out, func(w io.Writer) error { return dataset.Write(cmd.Context(), w, format, runs, text) }); err != nil {
		return err
	}
	if !format.EmbedsProblem() {
		cli.Warnf(cmd, "%s has no room for the task; to embed it, write an .arrow or .parquet file", f.out)
	}
	document := map[string]any{"system": s.Name, "runs": log.Runs, "steps": log.Problem.Horizon, "kind": kind, "out": f.out}
	if f.policy != "" {
		document["start"] = startWords(log.Problem, asSimulated)
	}
	return cli.Print(cmd, document, func(w *strings.Builder) {
		fmt.Fprintf(w, "Wrote %d runs of %s (%s, %d steps each) to %s.\n", log.Runs, s.Name, kind, log.Problem.Horizon, f.out)
		if start, ok := document["start"]; ok {
			fmt.Fprintf(w, "Start: %s.\n", start)
		}
	})
}

// loadControls reads the policy or the control sequences into the options, and names the kind of log.
func (f *collectFlags) loadControls(cmd *cobra.Command, s *system.System) (kind string, err error) {
	switch {
	case f.policy != "":
		f.options.Policy, err = migrate.Load(f.policy)
		return "policy", err
	case f.controls != "":
		reader := task{cmd: cmd, problem: &problem.Problem{Controls: s.Controls, Horizon: f.options.Steps}}
		f.options.Plans, err = reader.candidates(f.controls, nil)
		return "given controls", err
	case f.options.Feedback:
		return "feedback", nil
	}
	return "open loop", nil
}

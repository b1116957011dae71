package command

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/dataset"
	"example.com/planner/internal/phrase"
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
		Short: "Record runs of a system, with its task embedded",
		Long: `Record runs of a system, with its task embedded.

By default the log is open loop: the controls that the system's logger chose are
applied to a fresh draw of the start, the hidden parameters and the noise.`,
		Example: `  planner collect --system quadrotor --runs 2500 --out runs.arrow
  planner collect --system quadrotor --policy policy.json --runs 500 --out fresh.arrow`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.check(cmd); err != nil {
				return err
			}
			return f.system.use(cmd, func(s *system.System) error { return f.collect(cmd, s) })
		},
	}
	f.system.flags(cmd)
	cmd.Flags().IntVar(&f.options.Runs, "runs", 0, "how many runs to record (default with --controls: one of each)")
	cmd.Flags().IntVar(&f.options.Steps, "steps", 0, "the length of a run (default: the task's horizon)")
	cmd.Flags().BoolVar(&f.options.Feedback, "feedback", false,
		"keep the runs in which the logger reacted, as most real logs do")
	cli.InputFlag(cmd, &f.controls, "controls", "run the plans of this candidates file")
	cli.InputFlag(cmd, &f.policy, "policy", "run this policy from its own start, for planner certify")
	cli.OutputFlag(cmd, &f.out, "out", "the file to write: .arrow, .arrows, .parquet, .csv or .tsv")
	cli.SeedFlag(cmd, &f.options.Seed)
	cli.Require(cmd, "out")
	cmd.MarkFlagsMutuallyExclusive("feedback", "controls", "policy")
	cli.DeviceFlag(cmd)
	root.AddCommand(cmd)
}

func (f *collectFlags) check(cmd *cobra.Command) error {
	runs, steps := f.options.Runs, f.options.Steps
	onePerPlan := f.controls != "" && !cmd.Flags().Changed("runs")
	if !onePerPlan && (runs < 1 || runs > system.MaxRuns) {
		return cli.Usagef("give --runs, from 1 to %d", system.MaxRuns)
	}
	if cmd.Flags().Changed("steps") && (steps < 1 || steps > problem.MaxHorizon) {
		return cli.Usagef("--steps must be from 1 to %d", problem.MaxHorizon)
	}
	return nil
}

func (f *collectFlags) collect(cmd *cobra.Command, s *system.System) error {
	format, err := dataset.FormatOf(f.out)
	if err != nil {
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
	write := func(w io.Writer) error { return dataset.Write(cmd.Context(), w, format, runs, text) }
	if err := cli.WriteFile(f.out, write); err != nil {
		return err
	}
	if !format.EmbedsProblem() {
		cli.Warnf(cmd, "%s has no room for the task; to embed it, write an .arrow or .parquet file", f.out)
	}
	document := map[string]any{"system": s.Name, "runs": log.Runs, "steps": log.Steps, "kind": kind, "out": f.out}
	if f.policy != "" {
		document["start"] = startWords(log.Problem, asSimulated)
	}
	return cli.Print(cmd, document, func(w *strings.Builder) {
		fmt.Fprintf(w, "Wrote %s of %s (%s, %s) to %s.\n",
			phrase.Count(log.Runs, "run"), s.Name, kind, phrase.Count(log.Steps, "step"), f.out)
		if start, ok := document["start"]; ok {
			fmt.Fprintf(w, "Start: %s.\n", start)
		}
	})
}

// loadControls reads the policy or the plans into the options, and names the kind of log.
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

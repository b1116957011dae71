package command

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/cmd/internal/draft"
	"example.com/planner/dataset"
)

func init() {
	var in inputs
	var out string
	var force bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Draft a problem for a log",
		Long: `Init guesses a log's states, controls, run and time columns, a horizon that its runs
support and a delta that their number supports. It writes them as a commented problem,
with a placeholder cost and goal for you to replace.`,
		Example: "  planner init --data runs.csv --out problem.yaml",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if info, err := os.Stat(out); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !force {
				return fmt.Errorf("%s exists, and may hold your edits; name another file, or pass --force", out)
			}
			return runInit(cmd, in.data, out)
		},
	}
	in.dataFlag(cmd)
	cli.OutputFlag(cmd, &out, "out", "where to write the problem (default: standard output)")
	cmd.Flags().BoolVar(&force, "force", false, "replace an existing file")
	root.AddCommand(cmd)
}

func runInit(cmd *cobra.Command, data, out string) error {
	ctx := cmd.Context()
	log, err := dataset.Open(ctx, data)
	if err != nil {
		return err
	}
	profile, err := log.Inspect(ctx, dataset.Schema{})
	if err != nil {
		return err
	}
	d, err := draft.Guess(ctx, log, profile)
	if err != nil {
		return err
	}
	runs, err := d.Sample(ctx, log)
	if err != nil {
		return err
	}
	for _, note := range profile.Skipped {
		cli.Warnf(cmd, "%s", note)
	}
	if d.Fault != nil {
		cli.Warnf(cmd, "the log cannot be read by this draft yet: %v", d.Fault)
	}
	text := d.YAML(runs)
	summary := text
	if out != "" {
		summary = fmt.Sprintf("Wrote %s: %d states, %d controls, horizon %d.\nEdit its cost and goal, "+
			"then give it to `planner solve --problem`.\n",
			out, len(d.Schema.States), len(d.Schema.Controls), d.Schema.Horizon)
		if err := cli.WriteFile(out, cli.Text(text)); err != nil {
			return err
		}
	}
	document := map[string]any{
		"states": d.Schema.States, "controls": d.Schema.Controls, "horizon": d.Schema.Horizon, "problem": text,
	}
	return cli.Print(cmd, document, func(w *strings.Builder) { w.WriteString(summary) })
}

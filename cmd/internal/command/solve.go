package command

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/report"
)

type solveFlags struct {
	fitFlags
	models modelFlags
	out    string
	report reportFlags
}

func init() {
	var f solveFlags
	cmd := &cobra.Command{
		Use:   "solve",
		Short: "Find the cheapest policy that meets the constraints, from logged runs",
		Long: `Solve learns from the log how the system answers its controls, replays each candidate plan
with the luck of every logged run, and returns the cheapest mixture of plans whose risk is
bounded by delta. If there is none, it exits with status 3 and says what would help.`,
		Example: `  planner solve --data runs.arrow --out policy.json
  planner solve --data log.csv --problem problem.yaml --delta 0.1 --json
  planner solve --data runs.arrow --save-model runs.model
  planner solve --model runs.model --problem elsewhere.yaml --out policy.json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.solve(cmd) },
	}
	f.add(cmd)
	cmd.Flags().StringVar(&f.out, "out", "", "write the policy to this JSON file")
	f.refineFlag(cmd)
	f.models.add(cmd)
	f.report.add(cmd)
	cli.DeviceFlag(cmd)
	root.AddCommand(cmd)
}

func (f *solveFlags) solve(cmd *cobra.Command) error {
	if f.data == "" && f.models.load == "" {
		return cli.Usagef("name a log with --data, or a saved model with --model")
	}
	if err := cmp.Or(f.check(cmd), f.report.check(f.out, f.paths()...), f.checkModelOutput()); err != nil {
		return err
	}
	m, p, err := f.model(cmd)
	if err == nil {
		m, err = m.WithRefine(f.options.Refine)
	}
	if err != nil {
		return err
	}
	result, err := m.Plan(cmd.Context(), p)
	if err != nil {
		return printRefusal(cmd, err)
	}
	page := func() (*report.Page, error) { return report.Solve(cmd.Context(), m, result) }
	if err := f.report.write(page, cli.File{Path: f.out, Write: result.Policy.Write}); err != nil {
		return err
	}
	return cli.Print(cmd, struct {
		*policy.Mixed
		*planner.Result
	}{result.Policy, result}, func(w *strings.Builder) { summariseSolve(w, result, f.out) })
}

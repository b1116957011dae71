package command

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/report"
)

type solveFlags struct {
	modelFlags
	loop, out string
	report    reportFlags
}

func init() {
	var f solveFlags
	cmd := &cobra.Command{
		Use:   "solve",
		Short: "Find the cheapest policy that meets the constraints, from logged runs",
		Long: `Solve learns a model from the log, replays each candidate in the scenario of every logged run,
and returns the cheapest mixture whose bound on the risk is within delta. If there is none,
it declines: it exits with status 3 and says what would help.

The candidates are plans, or with --loop closed feedback laws that it finds itself.`,
		Example: `  planner solve --data runs.arrow --out policy.json
  planner solve --data log.csv --problem problem.yaml --loop closed --out policy.json
  planner solve --data runs.arrow --save-model runs.model
  planner solve --model runs.model --refine --history latest.csv --forecast weather.csv --json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.solve(cmd) },
	}
	f.add(cmd)
	f.refineFlag(cmd)
	cmd.Flags().StringVar(&f.loop, "loop", "open", "open for plans, which are fixed, or closed for feedback laws")
	cli.Complete(cmd, "loop", "open", "closed")
	f.addOutputs(cmd)
	cli.DeviceFlag(cmd)
	root.AddCommand(cmd)
}

func (f *solveFlags) addOutputs(cmd *cobra.Command) {
	cli.OutputFlag(cmd, &f.out, "out", "write the policy to this JSON file")
	f.addModel(cmd)
	f.report.add(cmd)
}

func (f *solveFlags) solve(cmd *cobra.Command) error {
	o := &f.options
	o.ClosedLoop = f.loop == "closed"
	switch {
	case !o.ClosedLoop && f.loop != "open":
		return cli.Usagef("--loop is %q: use open or closed", f.loop)
	case o.ClosedLoop && f.candidates != "":
		return cli.Usagef("--candidates are plans, and --loop closed finds feedback laws: leave out one of them")
	case o.ClosedLoop && (o.Estimator == planner.Residual || o.Estimator == planner.Direct || o.Sigma+o.Lambda > 0):
		return cli.Usagef("only the stepwise estimator can follow a feedback law: " +
			"leave out --estimator, --sigma and --lambda")
	}
	if err := f.check(cmd); err != nil {
		return err
	}
	f.anyLength = o.ClosedLoop
	m, p, err := f.model(cmd)
	if err != nil {
		return err
	}
	return f.plan(cmd, m, p)
}

// solveDocument is what --json prints.
type solveDocument struct {
	*policy.Mixed
	*planner.Result
	Weights []float64 `json:"weights"`
}

// plan writes and prints the policy, or prints the refusal.
func (f *solveFlags) plan(cmd *cobra.Command, m *planner.Model, p *problem.Problem) error {
	result, err := m.Plan(cmd.Context(), p)
	if err != nil {
		return printRefusal(cmd, err)
	}
	page := func() (*report.Page, error) { return report.Solve(cmd.Context(), m, result) }
	if err := f.report.write(cmd, page, cli.File{Path: f.out, Write: result.Policy.Write}); err != nil {
		return err
	}
	document := solveDocument{Mixed: new(*result.Policy), Result: result}
	document.Mixture = slices.Clone(document.Mixture)
	for i, entry := range document.Mixture { // these are for programs that run the policy, which read its file
		document.Mixture[i].Law, document.Mixture[i].Envelope = nil, nil
		document.Weights = append(document.Weights, entry.Weight)
	}
	return f.report.print(cmd, document, func(w *strings.Builder) { summariseSolve(w, result, f.out) })
}

package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/internal/cli"
	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/report"
)

// fitFlags are the flags of the commands that fit a log and rate plans by it.
type fitFlags struct {
	inputs
	options planner.Options
	delta   float64
}

func (f *fitFlags) add(cmd *cobra.Command) {
	f.flags(cmd)
	f.candidatesFlag(cmd)
	flags := cmd.Flags()
	flags.Float64Var(&f.delta, "delta", 0, "the most that each constraint may fail (default: the problem's)")
	flags.Float64Var(&f.options.Confidence, "confidence", planner.DefaultConfidence, "the level at which the risk bounds hold")
	flags.StringVar((*string)(&f.options.Estimator), "estimator", string(planner.Auto), "auto, stepwise, residual, or direct (as published: no bound, so no promise)")
	flags.Float64Var(&f.options.Sigma, "sigma", 0, "bandwidth of the Gaussian kernel on the raw start and controls, for direct and residual (default: from the data)")
	flags.Float64Var(&f.options.Lambda, "lambda", 0, "its regulariser (default: 1e-7 for direct, and from the data for residual)")
	flags.IntVar(&f.options.SampleRuns, "sample-runs", 0, "the most runs to hold in memory; a longer log is streamed (default: 30000, or what fits in 100 MB)")
	cli.SeedFlag(cmd, &f.options.Seed)
	cli.Complete(cmd, "estimator", "auto", "stepwise", "residual", "direct")
}

func (f *fitFlags) refineFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.options.Refine, "refine", false, "also search for new plans near the data, and bound them on runs that the search did not see")
}

func (f *fitFlags) check(cmd *cobra.Command) error {
	if f.options.Refine && f.options.Estimator == planner.Direct {
		return cli.Usagef("--refine needs an estimator with a bound, which direct is not: leave out --estimator")
	}
	if !slices.Contains(planner.Estimators(), f.options.Estimator) {
		return cli.Usagef("--estimator is %q: use one of %v", f.options.Estimator, planner.Estimators())
	}
	for name, value := range map[string]float64{"sigma": f.options.Sigma, "lambda": f.options.Lambda} {
		if cmd.Flags().Changed(name) && !(value > 0) {
			return cli.Usagef("--%s must be positive", name)
		}
	}
	return cli.CheckProbability(cmd, "delta", "confidence")
}

// fit returns the fitted log, and the problem to plan for.
func (f *fitFlags) fit(cmd *cobra.Command) (*planner.Model, *problem.Problem, error) {
	t, err := f.open(cmd)
	if err != nil {
		return nil, nil, err
	}
	runs, err := t.source()
	if err != nil {
		return nil, nil, err
	}
	if f.options.Candidates, err = t.candidates(f.candidates, runs); err != nil {
		return nil, nil, err
	}
	if f.delta > 0 {
		t.problem = t.problem.WithDelta(f.delta)
	}
	if remote := remoteOf(cmd); remote != nil {
		f.options.Mapper = remote.NewMapper()
	}
	m, err := planner.FitFor(cmd.Context(), runs, t.problem, f.options)
	return m, t.problem, err
}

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

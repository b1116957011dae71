package command

import (
	"slices"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// fitFlags are the flags of the commands that fit a log and rate plans by it.
type fitFlags struct {
	inputs
	options planner.Options
	risk    riskFlags
}

func (f *fitFlags) add(cmd *cobra.Command) {
	f.flags(cmd)
	f.candidatesFlag(cmd)
	flags := cmd.Flags()
	f.risk.add(cmd)
	flags.StringVar((*string)(&f.options.Estimator), "estimator", string(planner.Auto), "auto, stepwise, residual, or direct (as published: no bound, so no promise)")
	flags.Float64Var(&f.options.Sigma, "sigma", 0, "bandwidth of the Gaussian kernel on the raw start and controls, for direct and residual (default: from the data)")
	flags.Float64Var(&f.options.Lambda, "lambda", 0, "regulariser of the kernel of direct and residual (default: 1e-7 for direct, and from the data for residual)")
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
	return f.risk.check(cmd)
}

// settle completes the options for some runs, and returns the problem to plan for.
func (f *fitFlags) settle(t *task, runs trajectory.Source) (p *problem.Problem, err error) {
	f.options.Confidence = f.risk.confidence
	f.options.Candidates, err = t.candidates(f.candidates, runs)
	return f.risk.apply(t.problem), err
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
	p, err := f.settle(t, runs)
	if err != nil {
		return nil, nil, err
	}
	if remote := remoteOf(cmd); remote != nil {
		f.options.Mapper = remote.NewMapper()
	}
	m, err := planner.FitFor(cmd.Context(), runs, p, f.options)
	return m, p, err
}

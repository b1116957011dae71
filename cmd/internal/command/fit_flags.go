package command

import (
	"cmp"
	"runtime"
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
	situation situationFlags
	options   planner.Options
	risk      riskFlags
	// anyLength is for a command that needs no horizon: runs may differ in length, or hold too few horizons.
	anyLength bool
}

// addLog adds the flags that every fit reads.
func (f *fitFlags) addLog(cmd *cobra.Command) {
	f.flags(cmd)
	cmd.Flags().IntVar(&f.options.SampleRuns, "sample-runs", 0,
		"the most runs to hold in memory; a longer log is streamed (default: 30000, or what fits in 100 MB)")
	cli.SeedFlag(cmd, &f.options.Seed)
}

// add also adds the flags for choosing among plans.
func (f *fitFlags) add(cmd *cobra.Command) {
	f.addLog(cmd)
	f.candidatesFlag(cmd)
	f.situation.add(cmd)
	f.risk.add(cmd)
	flags := cmd.Flags()
	flags.StringVar((*string)(&f.options.Estimator), "estimator", string(planner.Auto),
		"auto, stepwise, residual, or direct (as published: no bound, so no promise)")
	flags.Float64Var(&f.options.Sigma, "sigma", 0,
		"bandwidth of the Gaussian kernel on the raw start and controls, for direct and residual (default: from the data)")
	flags.Float64Var(&f.options.Lambda, "lambda", 0,
		"regulariser of the kernel of direct and residual (default: 1e-7 for direct, and from the data for residual)")
	cli.Complete(cmd, "estimator", "auto", "stepwise", "residual", "direct")
}

func (f *fitFlags) refineFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.options.Refine, "refine", false, "also search for new plans near the data")
}

func (f *fitFlags) check(cmd *cobra.Command) error {
	o := f.options
	if o.Refine && o.Estimator == planner.Direct {
		return cli.Usagef("--refine needs an estimator with a bound, which direct is not: leave out --estimator")
	}
	if cmd.Flags().Changed("estimator") && !slices.Contains(planner.Estimators(), o.Estimator) {
		return cli.Usagef("--estimator is %q: use one of %v", o.Estimator, planner.Estimators())
	}
	for _, name := range []string{"sigma", "lambda"} {
		if value, _ := cmd.Flags().GetFloat64(name); cmd.Flags().Changed(name) && !(value > 0) {
			return cli.Usagef("--%s must be positive", name)
		}
	}
	return cmp.Or(f.situation.check(cmd), f.risk.check(cmd))
}

// settle completes the options for some runs, and returns the problem to plan for.
func (f *fitFlags) settle(t *task, runs trajectory.Source) (p *problem.Problem, err error) {
	f.options.Confidence = f.risk.confidence
	f.options.Candidates, err = t.candidates(f.candidates, runs)
	if err != nil {
		return nil, err
	}
	return f.situation.apply(t, f.risk.apply(t.problem), &f.options)
}

// fit returns the fitted log, and the problem to plan for.
func (f *fitFlags) fit(cmd *cobra.Command) (*planner.Model, *problem.Problem, error) {
	t, err := f.open(cmd)
	if err != nil {
		return nil, nil, err
	}
	t.problem.Horizon = cmp.Or(f.situation.horizon, t.problem.Horizon)
	read := t.log.Source
	if f.anyLength {
		read = t.log.WholeRuns
	}
	runs, err := readRuns(t, read)
	if err != nil {
		return nil, nil, err
	}
	runtime.GC() // the fit then takes the reader's buffers, which are twice the log, in place of new pages
	p, err := f.settle(t, runs)
	if err != nil {
		return nil, nil, err
	}
	if remote := remoteOf(cmd); remote != nil {
		f.options.Mapper = remote.NewMapper()
	}
	if !f.anyLength { // this fit is the only one, and may free the runs once it has shuffled them
		m, err := planner.FitFor(cmd.Context(), runs, p, f.options)
		return m, p, err
	}
	m, err := planner.FitFor(cmd.Context(), runs, p, f.options)
	if err == nil && !m.Learned() { // the fit then cuts a recording into stretches that suit it
		unbounded := &problem.Problem{
			States: p.States, Controls: p.Controls, Exogenous: p.Exogenous, Angles: p.Angles, Degrees: p.Degrees,
		}
		m, err = planner.FitFor(cmd.Context(), runs, unbounded, f.options)
	}
	return m, p, err
}

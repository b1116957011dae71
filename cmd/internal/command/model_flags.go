package command

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/planner"
	"example.com/planner/problem"
)

// modelFlags are the flags of the commands that fit a log or load a saved model, and may save it.
type modelFlags struct {
	fitFlags
	load, save string
}

// addModel makes --model an alternative to --data, and to the flags that only a fit reads.
func (f *modelFlags) addModel(cmd *cobra.Command) {
	cli.OutputFlag(cmd, &f.save, "save-model", "write the model to this file, even if no policy meets the constraints")
	cli.InputFlag(cmd, &f.load, "model",
		"use this saved model, in place of --data; it holds a problem, candidates and a confidence")
	cli.RequireWithout(cmd, "data", "model")
}

func (f *modelFlags) check(cmd *cobra.Command) error {
	if f.data == "" && f.load == "" {
		return cli.Usagef("name a log with --data, or a saved model with --model")
	}
	for _, flag := range []string{"data", "estimator", "sigma", "lambda", "sample-runs", "seed"} {
		if f.load != "" && cmd.Flags().Changed(flag) {
			return cli.Usagef("--%s was settled when the model was fitted: leave out either it or --model", flag)
		}
	}
	return f.fitFlags.check(cmd)
}

// model fits the log or loads a model, and saves it if asked. It also returns the problem to plan for.
func (f *modelFlags) model(cmd *cobra.Command) (*planner.Model, *problem.Problem, error) {
	obtain := f.fit
	if f.load != "" {
		obtain = f.loadModel
	}
	m, p, err := obtain(cmd)
	if err != nil || f.save == "" {
		return m, p, err
	}
	write := func(w io.Writer) error { return m.Save(cmd.Context(), w, p) }
	return m, p, cli.WriteCopy(f.save, cmp.Or(f.load, f.data), write)
}

func (f *modelFlags) loadModel(cmd *cobra.Command) (*planner.Model, *problem.Problem, error) {
	m, p, err := planner.Load(cmd.Context(), f.load)
	if err == nil && f.problem != "" {
		p, err = problem.Load(f.problem)
	}
	if remote := remoteOf(cmd); err == nil && remote != nil {
		m, err = m.WithMapper(cmd.Context(), remote.NewMapper())
	}
	if err != nil {
		return nil, nil, err
	}
	if p == nil {
		return nil, nil, fmt.Errorf("%s: it was saved without a problem; pass --problem", f.load)
	}
	given := f.options
	p, err = f.situation.apply(&task{cmd: cmd}, f.risk.apply(p), &given)
	if err != nil {
		return nil, nil, err
	}
	reader := task{cmd: cmd, problem: p.Resolved(make([]float64, len(p.States)), m.Steps())}
	given.Candidates, err = reader.candidates(f.candidates, nil)
	if err != nil {
		return nil, nil, err
	}
	m, err = m.With(func(o *planner.Options) {
		o.Refine, o.ClosedLoop = given.Refine, given.ClosedLoop
		o.History, o.Forecast = given.History, given.Forecast
		o.Candidates = cmp.Or(given.Candidates, o.Candidates)
		if cmd.Flags().Changed("confidence") {
			o.Confidence = f.risk.confidence
		}
	})
	return m, p, err
}

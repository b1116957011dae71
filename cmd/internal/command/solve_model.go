package command

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/planner"
	"example.com/planner/problem"
)

// modelFlags name a saved model to plan from, and one to write.
type modelFlags struct{ load, save string }

// add makes --model an alternative to --data, and to the flags that only a fit reads.
func (f *modelFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.save, "save-model", "", "write the fitted model to this file, even if no policy meets the constraints")
	cmd.Flags().StringVar(&f.load, "model", "", "plan from this saved model, in place of --data; it holds a problem, candidates and a confidence")
	data := cmd.Flags().Lookup("data")
	delete(data.Annotations, cobra.BashCompOneRequiredFlag)
	data.Usage = strings.Replace(data.Usage, "(required)", "(required without --model)", 1)
}

func (f *solveFlags) checkModelOutput() error {
	return cli.CheckOutputs([]string{f.models.save, f.out, f.report.page}, append(f.paths(), f.models.load)...)
}

// model fits the log or loads a model, and saves it if asked. It also returns the problem to plan for.
func (f *solveFlags) model(cmd *cobra.Command) (*planner.Model, *problem.Problem, error) {
	obtain := f.fit
	if f.models.load != "" {
		obtain = f.loadModel
	}
	m, p, err := obtain(cmd)
	if err == nil && f.models.save != "" {
		err = cli.WriteCopy(f.models.save, cmp.Or(f.models.load, f.data), func(w io.Writer) error { return m.Save(cmd.Context(), w, p) })
	}
	return m, p, err
}

func (f *solveFlags) loadModel(cmd *cobra.Command) (*planner.Model, *problem.Problem, error) {
	for _, flag := range []string{"data", "estimator", "sigma", "lambda", "sample-runs", "seed"} {
		if cmd.Flags().Changed(flag) {
			return nil, nil, cli.Usagef("--%s was settled when the model was fitted: leave out either it or --model", flag)
		}
	}
	m, p, err := planner.Load(cmd.Context(), f.models.load)
	if err == nil && f.problem != "" {
		p, err = problem.Load(f.problem)
	}
	if err == nil && cmd.Flags().Changed("confidence") {
		m, err = m.WithConfidence(f.risk.confidence)
	}
	if remote := remoteOf(cmd); err == nil && remote != nil {
		m, err = m.WithMapper(cmd.Context(), remote.NewMapper())
	}
	if err != nil {
		return nil, nil, err
	}
	if p == nil {
		return nil, nil, fmt.Errorf("%s: it was saved without a problem; pass --problem", f.models.load)
	}
	if p = f.risk.apply(p); f.candidates == "" {
		return m, p, nil
	}
	reader := task{cmd: cmd, problem: p.Resolved(make([]float64, len(p.States)), m.Steps())}
	candidates, err := reader.candidates(f.candidates, nil)
	return m.WithCandidates(candidates), p, err
}

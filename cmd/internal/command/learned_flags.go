package command

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/system"
)

// learnedFlags name a saved model that is to serve as a simulator.
type learnedFlags struct {
	path      string
	situation situationFlags
}

// add makes --model an alternative to --system.
func (f *learnedFlags) add(cmd *cobra.Command, usage string) {
	cli.InputFlag(cmd, &f.path, "model", usage)
	cli.InputFlag(cmd, &f.situation.history, "history", "with a saved model: the latest rows, which runs start from")
	cli.InputFlag(cmd, &f.situation.forecast, "forecast",
		"with a saved model: the exogenous signals from step 0 on (default: as in the log)")
	cli.RequireWithout(cmd, "system", "model")
}

func (f *learnedFlags) check(simulator *systemChoice) error {
	switch {
	case simulator.name == "" && f.path == "":
		return cli.Usagef("name a simulator with --system, or a saved model with --model")
	case simulator.name == "" && slices.Contains(system.Names(), f.path) && !planner.IsSavedModel(f.path):
		return cli.Usagef("%s is a simulator, not a saved model; name it with --system", f.path)
	case simulator.name == "" && simulator.set != nil:
		return cli.Usagef("--set changes a simulator, and a saved model has nothing to set; leave it out")
	case simulator.name != "" && f.situation.history+f.situation.forecast != "":
		return cli.Usagef("a simulator makes its own start and signals; leave out --history and --forecast")
	}
	return nil
}

// open returns the model as a system. Its task is the problem in a file, or else the model's own, as adjust leaves it.
func (f *learnedFlags) open(cmd *cobra.Command, file string, adjust func(*problem.Problem)) (*system.System, error) {
	m, p, err := planner.Load(cmd.Context(), f.path)
	if err == nil && file != "" {
		p, err = problem.Load(file)
	}
	if err != nil {
		return nil, err
	}
	if p == nil {
		return nil, fmt.Errorf("%s: it was saved without a problem; save it again with solve --problem", f.path)
	}
	adjust(p)
	var given planner.Options
	p, err = f.situation.apply(&task{cmd: cmd}, p, &given)
	if err == nil {
		m, err = m.With(func(o *planner.Options) { o.History, o.Forecast = given.History, given.Forecast })
	}
	if err != nil {
		return nil, err
	}
	s, err := m.System(cmd.Context(), p)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return s, nil
}

package command

import (
	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/dataset"
	"example.com/planner/planner/dp"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// stepFlags are the flags of the commands that learn from single steps.
type stepFlags struct {
	inputs
	actions string
	horizon int
	seed    uint64
}

func (f *stepFlags) add(cmd *cobra.Command) {
	f.flags(cmd)
	cmd.Flags().StringVar(&f.actions, "actions", "", "a table of the only actions to use, a column per control (default: as recorded)")
	cmd.Flags().IntVar(&f.horizon, "horizon", 0, "the number of steps to plan (default: the problem's, or else the runs')")
	cli.SeedFlag(cmd, &f.seed)
}

func (f *stepFlags) paths() []string { return append(f.inputs.paths(), f.actions) }

// read returns the runs at their own lengths, the problem, and the given actions or nil.
func (f *stepFlags) read(cmd *cobra.Command) (runs trajectory.Source, p *problem.Problem, actions [][]float64, err error) {
	if cmd.Flags().Changed("horizon") && (f.horizon < 1 || f.horizon > dp.MaxHorizon) {
		return nil, nil, nil, cli.Usagef("--horizon must be from 1 to %d", dp.MaxHorizon)
	}
	t, err := f.open(cmd)
	if err != nil {
		return nil, nil, nil, err
	}
	if f.horizon > 0 {
		t.problem.Horizon = f.horizon
	}
	if f.actions != "" {
		if actions, err = readRows(cmd, f.actions, t.problem.Controls, dp.MaxActions); err != nil {
			return nil, nil, nil, err
		}
	}
	runs, notes, err := t.log.WholeRuns(cmd.Context(), dataset.SchemaOf(t.problem))
	return runs, t.problem, actions, t.report(notes, err)
}

func readRows(cmd *cobra.Command, path string, columns []string, limit int) ([][]float64, error) {
	table, err := dataset.Open(cmd.Context(), path)
	if err != nil {
		return nil, err
	}
	return table.Rows(cmd.Context(), columns, limit)
}

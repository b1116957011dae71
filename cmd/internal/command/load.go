package command

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/dataset"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// inputs holds the flags that name a command's log, problem and candidates.
type inputs struct{ data, problem, candidates string }

func (in *inputs) dataFlag(cmd *cobra.Command) {
	cli.InputFlag(cmd, &in.data, "data", "the log: an Arrow, Parquet, CSV, xlsx, JSON lines or NumPy file, "+
		"a folder, a quoted glob, or - for standard input")
	cli.Require(cmd, "data")
}

// flags adds --data and --problem.
func (in *inputs) flags(cmd *cobra.Command) {
	in.dataFlag(cmd)
	cli.InputFlag(cmd, &in.problem, "problem", "the problem's YAML file (default: the one embedded in the log)")
}

func (in *inputs) candidatesFlag(cmd *cobra.Command) {
	cli.InputFlag(cmd, &in.candidates, "candidates", "a table of plans to choose among (default: the logged plans)")
}

// A task is an opened log and the problem to read it by. Its methods print the reader's notes as warnings.
type task struct {
	cmd     *cobra.Command
	log     *dataset.Log
	problem *problem.Problem
}

// open opens the log, and loads the problem from --problem or else from the log.
func (in *inputs) open(cmd *cobra.Command) (*task, error) {
	t, err := in.openOptional(cmd)
	if err == nil && t.problem == nil {
		return nil, fmt.Errorf("%s: no problem is embedded in it (only Arrow and Parquet hold one, "+
			"and pandas and polars drop it); pass --problem, which `planner init` drafts", t.log.Name())
	}
	return t, err
}

// openOptional is open for commands that can do without a problem, which is then nil.
func (in *inputs) openOptional(cmd *cobra.Command) (t *task, err error) {
	t = &task{cmd: cmd}
	if in.problem != "" {
		if t.problem, err = problem.Load(in.problem); err != nil {
			return nil, err
		}
	}
	if t.log, err = dataset.Open(cmd.Context(), in.data); err != nil {
		return nil, err
	}
	if text := t.log.Problem(); t.problem == nil && text != nil {
		if t.problem, err = problem.Parse(text); err != nil {
			return nil, fmt.Errorf("%s: its embedded problem is faulty: %w; pass another with --problem",
				t.log.Name(), err)
		}
	}
	return t, nil
}

func (t *task) runs() (*trajectory.Set, error) { return readRuns(t, t.log.Runs) }

// readRuns reads the log by the problem, to which it adds any angles that the first block shows.
func readRuns[Runs trajectory.Source](
	t *task, read func(context.Context, dataset.Schema) (Runs, []string, error),
) (Runs, error) {
	ctx := t.cmd.Context()
	runs, notes, err := read(ctx, dataset.SchemaOf(t.problem))
	if err != nil {
		return runs, err
	}
	for block, err := range runs.Blocks(ctx) {
		if err != nil {
			return runs, err
		}
		declared, remarks := dataset.DeclareAngles(t.problem, block)
		t.warn(remarks)
		if declared {
			runs, notes, err = read(ctx, dataset.SchemaOf(t.problem))
		}
		return runs, t.report(notes, err)
	}
	return runs, nil
}

// candidates reads a candidates file for the horizon of runs. It returns nil for an empty path.
func (t *task) candidates(path string, runs trajectory.Source) (*trajectory.Set, error) {
	if path == "" {
		return nil, nil
	}
	log, err := dataset.Open(t.cmd.Context(), path)
	if err != nil {
		return nil, err
	}
	schema := dataset.SchemaOf(t.problem)
	switch runs := runs.(type) {
	case *trajectory.Set:
		schema.Horizon = cmp.Or(schema.Horizon, runs.Steps)
	case *dataset.Stream:
		schema.Horizon = cmp.Or(schema.Horizon, runs.Steps())
	}
	plans, notes, err := log.Plans(t.cmd.Context(), schema)
	for i, note := range notes {
		notes[i] = log.Name() + ": " + note
	}
	return plans, t.report(notes, err)
}

// readRows reads some columns of a small table. It returns nil for an empty path.
func readRows(cmd *cobra.Command, path string, columns []string, limit int) ([][]float64, error) {
	if path == "" {
		return nil, nil
	}
	table, err := dataset.Open(cmd.Context(), path)
	if err != nil {
		return nil, err
	}
	return table.Rows(cmd.Context(), columns, limit)
}

// report prints notes, unless there is an error, which it passes on.
func (t *task) report(notes []string, err error) error {
	if err == nil {
		t.warn(notes)
	}
	return err
}

func (t *task) warn(notes []string) {
	for _, note := range notes {
		cli.Warnf(t.cmd, "%s", note)
	}
}

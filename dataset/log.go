// Package dataset reads logs as people have them, and writes the canonical table.
//
// A log is Arrow, Parquet, NumPy, CSV, JSON lines or a workbook: one file, a glob, a folder of
// files or a folder per run. Every format yields batches of rows, and one reader turns rows into
// runs, so neither the format nor the order of rows changes them. Nothing is dropped or filled without a note.
//
// Under internal, files opens a path as a table.Table, with a package for each format.
// This package takes the table's rows through these steps:
//
//	binding   finds the schema's columns, and flattens any layout into a row per step
//	frame     holds whole runs, which pass through the stages that reader.regular lists
//	assemble  lays a frame out as a trajectory.Set
package dataset

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"example.com/planner/dataset/internal/files"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Schema says how to make runs of a table.
type Schema struct {
	// States and Controls name columns. Items of a list are name[0], name[1], ...
	States, Controls []string
	// Exogenous names further columns. Those that the table lacks are left out of the runs.
	Exogenous []string
	// Columns names the bookkeeping columns. Unset ones are looked for under their usual names.
	Columns problem.Columns
	// Horizon is the length of the task. Runs come whole whatever it is, but at 0 they must be equally long.
	Horizon int
	// Resample, unless zero, puts runs on a fixed step of the time column: states are interpolated and controls held.
	Resample problem.TimeStep
	// Angles and Degrees are states that are unwrapped along each run, from near their Start or else their mean.
	Angles, Degrees []string
	Start           map[string]float64
}

// SchemaOf returns the schema that a problem implies.
func SchemaOf(p *problem.Problem) Schema {
	return Schema{
		States: p.States, Controls: p.Controls, Exogenous: p.Exogenous, Columns: p.Columns, Horizon: p.Horizon,
		Resample: p.Resample, Angles: p.Angles, Degrees: p.Degrees, Start: p.Start,
	}
}

func (s Schema) values() []string { return slices.Concat(s.States, s.Exogenous, s.Controls) }

// Log is an opened log. It may be read any number of times. The garbage collector closes its file.
type Log struct {
	table table.Table
	// blockValues is the size of a streamed block.
	blockValues int
	// tagged holds, by the columns that it was read with, the table of a log that has a row for each tag and time.
	tagged sync.Map
}

// Open reads the headers of a file, glob or folder, or of standard input for "-".
// A file's format is told from its content.
func Open(ctx context.Context, path string) (*Log, error) {
	t, err := files.Open(path)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	t.Describe().Index()
	return &Log{table: t, blockValues: defaultBlockValues}, nil
}

// Files lists the files that Open would read for a path, so that an output can be kept from replacing one.
func Files(path string) ([]string, error) { return files.List(path) }

// Name returns the log's name in messages.
func (l *Log) Name() string { return l.table.Describe().Path }

// Problem returns the YAML embedded in the log, or nil.
func (l *Log) Problem() []byte { return l.table.Describe().Problem }

// Runs reads all runs into memory, whole and sorted by ID. The notes say what was assumed, split or filled.
func (l *Log) Runs(ctx context.Context, s Schema) (runs *trajectory.Set, notes []string, err error) {
	r, err := l.readWhole(ctx, s, learning)
	if err != nil {
		return nil, nil, err
	}
	if err := r.settleSteps(); err != nil {
		return nil, nil, err
	}
	runs, err = r.assemble(r.whole, 0)
	return runs, r.allNotes(), err
}

// Source is Runs in memory that does not grow with the log. A log of up to about
// eight million values is returned as one *trajectory.Set. A larger one is read anew for
// each pass over its blocks, and must keep each run's rows together.
func (l *Log) Source(ctx context.Context, s Schema) (runs trajectory.Source, notes []string, err error) {
	r, err := l.newReader(ctx, s, learning)
	if err == nil {
		err = r.prepare(ctx, unwatched)
	}
	if err == nil {
		err = r.settleSteps()
	}
	if err != nil {
		return nil, nil, err
	}
	runs, err = r.source()
	return runs, r.allNotes(), err
}

// WholeRuns is Source for methods that learn from single steps, so that runs of any length will do.
func (l *Log) WholeRuns(ctx context.Context, s Schema) (runs trajectory.Source, notes []string, err error) {
	s.Horizon = 1
	return l.Source(ctx, s)
}

// Sample returns the runs of a log that has been inspected or, of a large one, those in its first two million values.
func (l *Log) Sample(ctx context.Context, p *Profile, s Schema) (*trajectory.Set, error) {
	if !p.streamed {
		runs, _, err := l.Runs(ctx, s)
		return runs, err
	}
	r, err := l.newReader(ctx, s, learning)
	if err != nil {
		return nil, err
	}
	const sampleParts = 4 // of a block
	r.blockValues /= sampleParts
	r.census = newCensus()
	for f, err := range r.rawFrames(ctx) {
		if err == nil {
			err = r.regular(f, r.census)
		}
		if err != nil {
			return nil, err
		}
		r.whole = f
		if len(f.runs) > 0 {
			r.steps = max(r.census.longest()-1, 1)
			r.limitSteps()
			return r.assemble(f, 0)
		}
	}
	return nil, table.EmptyError(r.header.Path)
}

func (l *Log) readWhole(ctx context.Context, s Schema, p purpose) (*reader, error) {
	r, err := l.newReader(ctx, s, p)
	if err != nil {
		return nil, err
	}
	tooLarge := r.errorf("it has more than %d values, the limit for reading a log whole; use a part of it", MaxValues)
	return r, r.loadWhole(ctx, table.MaxValues, tooLarge)
}

// Package dataset reads logs as people have them, and writes the canonical table.
//
// A log is Arrow (file, stream or Feather), Parquet, CSV or NumPy: one file, a
// glob, a folder of files or a folder per run. Every format yields batches of
// rows, and one assembler turns rows into runs, so neither the format nor the
// order of rows changes the result. Nothing is dropped, cut or filled without a note.
//
// Under internal, files opens a path as a table.Table, with a package for each format.
// This package takes the table's rows through these stages:
//
//	binding   finds the schema's columns, and flattens any layout into a row per step
//	window    gathers batches, and sorts their rows by run and step
//	frame     holds whole runs, which are checked for gaps or resampled
//	assemble  lays a frame out as a trajectory.Set
package dataset

import (
	"cmp"
	"context"
	"fmt"

	"example.com/planner/dataset/internal/files"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Schema says how to make runs of a table.
type Schema struct {
	// States and Controls name columns. Items of a list are name[0], name[1], ...
	States, Controls []string
	// Columns names the run, step and time columns. Unset ones are looked for under their usual names.
	Columns problem.Columns
	// Horizon cuts longer runs, and keeps shorter ones through Set.Lengths. At 0, all runs must be equally long.
	Horizon int
	// Resample, if positive, puts runs on a fixed step of the time column: states are interpolated and controls held.
	Resample float64
	// Angles are states that are unwrapped along each run, from within π of their Start or else of their mean.
	Angles []string
	Start  map[string]float64
}

// SchemaOf returns the schema that a problem implies.
func SchemaOf(p *problem.Problem) Schema {
	return Schema{p.States, p.Controls, p.Columns, p.Horizon, p.Resample.Size, p.Angles, p.Start}
}

// Log is an opened log. It may be read any number of times, and needs no closing: the garbage collector closes its file.
type Log struct {
	table table.Table
	// blockValues is the size of a streamed block.
	blockValues int
}

// Open reads the headers of a file, glob or folder, or of standard input for "-".
// A file's format is told from its content.
func Open(ctx context.Context, path string) (*Log, error) {
	t, err := files.Open(path)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	t.Describe().Index()
	return &Log{t, defaultBlockValues}, nil
}

// Name returns the log's name in messages.
func (l *Log) Name() string { return l.table.Describe().Path }

// Problem returns the YAML embedded in the log, or nil.
func (l *Log) Problem() []byte { return l.table.Describe().Problem }

// Runs reads all runs into memory, sorted by ID. The notes say what was assumed, cut or filled.
func (l *Log) Runs(ctx context.Context, s Schema) (runs *trajectory.Set, notes []string, err error) {
	r, err := l.readWhole(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	if err := r.settleHorizon(); err != nil {
		return nil, nil, err
	}
	runs, err = r.assemble(ctx, r.whole)
	return runs, r.allNotes(), err
}

// Plans reads a candidates file: controls only, a row per step. None may be shorter than the horizon.
func (l *Log) Plans(ctx context.Context, s Schema) (plans *trajectory.Set, notes []string, err error) {
	s.States, s.Angles = nil, nil
	for _, name := range []*string{&s.Columns.Run, &s.Columns.Step, &s.Columns.Time} {
		if len(l.table.Describe().Find(*name)) == 0 {
			*name = "" // the names are the log's, and candidates may use the canonical ones
		}
	}
	if s.Columns.Time == "" {
		s.Resample = 0
	}
	return l.Runs(ctx, s)
}

// Source is Runs in memory that does not grow with the log. A log of up to about
// eight million values is returned as one *trajectory.Set. A larger one is read anew for
// each pass over its blocks, and must keep each run's rows together.
func (l *Log) Source(ctx context.Context, s Schema) (runs trajectory.Source, notes []string, err error) {
	r, err := l.readStream(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	if err := r.settleHorizon(); err != nil {
		return nil, nil, err
	}
	runs, err = r.source(ctx)
	return runs, r.allNotes(), err
}

// Sample returns the runs of a log that has been inspected or, of a large one, those in its first two million values.
func (l *Log) Sample(ctx context.Context, p *Profile, s Schema) (*trajectory.Set, error) {
	if !p.streamed || min(s.Horizon, p.Horizon()) == 0 {
		runs, _, err := l.Runs(ctx, s)
		return runs, err
	}
	r, err := l.newReader(ctx, s)
	if err != nil {
		return nil, err
	}
	r.blockValues, r.steps, r.census = r.blockValues/4, min(s.Horizon, p.Lengths[len(p.Lengths)-1].Steps), newCensus()
	for f, err := range r.rawFrames(ctx) {
		if err == nil {
			f, err = r.regular(ctx, f, r.census)
		}
		if err != nil {
			return nil, err
		}
		return r.assemble(ctx, f)
	}
	return nil, table.EmptyError(r.path)
}

// WholeRuns is Source for methods that learn from single steps: it keeps every run at its own length, whatever the horizon.
func (l *Log) WholeRuns(ctx context.Context, s Schema) (runs trajectory.Source, notes []string, err error) {
	r, err := l.readStream(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	notes = r.allNotes() // before there is a horizon for runs to fall short of
	longest := r.census.longest() - r.finalRows()
	if r.steps = min(longest, problem.MaxHorizon); r.steps == 0 {
		return nil, nil, r.singleRowError()
	} else if r.steps < longest {
		notes = append(notes, fmt.Sprintf("runs were cut after the limit of %d steps", r.steps))
	}
	runs, err = r.source(ctx)
	return runs, notes, err
}

func (l *Log) readWhole(ctx context.Context, s Schema) (*reader, error) {
	r, err := l.newReader(ctx, s)
	if err != nil {
		return nil, err
	}
	if fits, err := r.loadWhole(ctx, table.MaxValues); err != nil || fits {
		return r, err
	}
	return nil, fmt.Errorf("%s: it has more than %d values, the limit for reading a log whole; use a part of it", l.Name(), table.MaxValues)
}

func (l *Log) readStream(ctx context.Context, s Schema) (*reader, error) {
	r, err := l.newReader(ctx, s)
	if err != nil {
		return nil, err
	}
	return r, r.prepare(ctx, unwatched)
}

package dataset

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"

	"example.com/planner/dataset/internal/files"
	"example.com/planner/dataset/internal/phrase"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/trajectory"
)

// A reader turns one table into frames, under one schema.
type reader struct {
	table  table.Table
	path   string
	schema Schema
	*binding
	// lenient reads bad cells as missing, and counts faults of order in place of failing on them.
	lenient bool
	census  *census
	// whole is the only frame, unless the log is streamed.
	whole *frame
	// steps is the horizon, once it is settled.
	steps int
	// centres holds, by state, the angle that each run starts within π of.
	centres sync.Map
	// blockValues is the size of a streamed frame.
	blockValues int
}

func (l *Log) newReader(ctx context.Context, s Schema) (*reader, error) {
	t, h := l.table, l.table.Describe()
	names, notes, err := locate(ctx, t, s)
	if err != nil {
		return nil, err
	}
	b, err := bind(h, s, names)
	if err != nil {
		return nil, err
	}
	b.notes = slices.Concat(h.Notes, notes, b.notes)
	if f, ok := t.(*files.Folder); ok && b.run != table.None && !b.series {
		if qualified := f.Qualified(ctx, b.keys().request(true)); qualified != nil {
			t = qualified
			b.notef("the files use the same run IDs, so each run is named after its file too")
		}
	}
	return &reader{table: t, path: h.Path, schema: s, binding: b, blockValues: l.blockValues}, nil
}

func (r *reader) width() int { return len(r.schema.States) + len(r.schema.Controls) }

// batches yields the table with a row per step, a field per variable, and labels.
func (r *reader) batches(ctx context.Context) iter.Seq2[table.Labelled, error] {
	b := r.binding
	want := b.request(r.lenient)
	_, isFolder := r.table.(*files.Folder)
	unnamed := b.run == table.None && (b.series || !isFolder)
	var numbers numberer
	raw := seq.Produce(func(emit func(table.Batch) bool) error {
		for in, err := range r.table.Batches(ctx, want) {
			if err != nil {
				return err
			}
			if unnamed && b.series {
				in = numbers.byRow(in)
			} else if unnamed {
				in = table.Labelled{Batch: in, Runs: table.OneLabel(trajectory.IntID(0), in.Rows())}
			}
			if in.Rows() > 0 && !emit(in) {
				break
			}
		}
		return nil
	})
	flat := seq.Map(ctx, raw, func(in table.Batch) (out table.Labelled, err error) {
		if out.Batch, err = b.flatten(ctx, in, want); err == nil {
			out.Runs, err = out.Batch.Labels()
		}
		return out, err
	})
	if !unnamed || b.series || !b.ordered {
		return flat
	}
	return seq.Produce(func(emit func(table.Labelled) bool) error {
		for in, err := range flat {
			if err != nil {
				return err
			}
			err = in.Numbers(b.orderIndex(), func(order table.Array) { in.Runs = numbers.byRestart(order.Values) })
			if err != nil || !emit(in) {
				return err
			}
		}
		return nil
	})
}

// loadWhole makes one frame of the log, unless it has more than limit values.
func (r *reader) loadWhole(ctx context.Context, limit int) (fits bool, err error) {
	w := &window{}
	for b, err := range r.batches(ctx) {
		if err != nil {
			return false, err
		}
		if w.add(b); w.rows*r.rowCost() > limit {
			return false, nil
		}
	}
	if w.rows == 0 {
		return false, table.EmptyError(r.path)
	}
	f, err := w.sorted(ctx, r.orderIndex())
	if err != nil {
		return false, err
	}
	r.census = newCensus()
	r.whole, err = r.regular(ctx, f, r.census)
	return true, err
}

// rowCost counts a row's run and step with its values.
func (r *reader) rowCost() int { return r.width() + 2 }

// regular puts a frame on a fixed step, or checks that it is on one, and counts its runs.
func (r *reader) regular(ctx context.Context, f *frame, c *census) (_ *frame, err error) {
	if r.ordered {
		if err = r.checkOrder(f, c); err != nil {
			return nil, err
		}
	}
	if r.schema.Resample > 0 {
		if f, err = r.resample(ctx, f, c); err != nil {
			return nil, err
		}
	}
	c.count(f)
	return f, nil
}

func (r *reader) allNotes() []string {
	notes := slices.Clone(r.notes)
	if _, isFolder := r.table.(*files.Folder); r.run == table.None && !isFolder && !r.series {
		notes = append(notes, fmt.Sprintf("no column names the runs, so the log is read as %s, which end where the step or time falls back; set `columns: {run: NAME}` if one does", phrase.Count(r.census.runs, "run")))
	}
	return slices.Concat(notes, r.orderNotes(), r.lengthNotes())
}

// finalRows is 1 where runs have a last row with only a state, and 0 for candidates.
func (r *reader) finalRows() int { return min(len(r.schema.States), 1) }

package dataset

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"

	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

// A reader turns one table into frames, under one schema.
type reader struct {
	table  table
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
	t, h := l.table, l.table.describe()
	names, notes, err := locate(ctx, t, s)
	if err != nil {
		return nil, err
	}
	b, err := bind(h, s, names)
	if err != nil {
		return nil, err
	}
	b.notes = slices.Concat(h.notes, notes, b.notes)
	if f, ok := t.(*folder); ok && b.run != none && !b.series && f.restartsRuns(ctx, b.keys().request(true)) {
		t = &folder{f.header, f.members, true}
		b.notef("the files use the same run IDs, so each run is named after its file too")
	}
	return &reader{table: t, path: h.path, schema: s, binding: b, blockValues: l.blockValues}, nil
}

// keys returns the binding without its states and controls.
func (b *binding) keys() *binding {
	keys := &binding{ordered: b.ordered, run: b.run}
	if b.ordered {
		keys.variables = []variable{b.order()}
	}
	return keys
}

func (r *reader) width() int { return len(r.schema.States) + len(r.schema.Controls) }

func newRoom() []scratch { return make([]scratch, par.Workers()) }

// batches yields the table with a row per step, a field per variable of b, and labels.
func (r *reader) batches(ctx context.Context, b *binding) iter.Seq2[labelled, error] {
	want := b.request(r.lenient)
	_, isFolder := r.table.(*folder)
	unnamed := b.run == none && (b.series || !isFolder)
	var numbers numberer
	raw := produce(func(emit func(batch) bool) error {
		for in, err := range r.table.batches(ctx, want) {
			if err != nil {
				return err
			}
			if unnamed && b.series {
				in = numbers.byRow(in)
			} else if unnamed {
				in = labelled{in, oneLabel(trajectory.IntID(0), in.rows())}
			}
			if in.rows() > 0 && !emit(in) {
				break
			}
		}
		return nil
	})
	flat := mapAhead(ctx, raw, func(in batch) (out labelled, err error) {
		if out.batch, err = b.flatten(ctx, in, want); err == nil {
			out.runs, err = out.batch.labels()
		}
		return out, err
	})
	if !unnamed || b.series || !b.ordered {
		return flat
	}
	return produce(func(emit func(labelled) bool) error {
		for in, err := range flat {
			if err != nil {
				return err
			}
			order, err := in.numbers(len(b.variables)-1, nil)
			if err != nil || !emit(labelled{in.batch, numbers.byRestart(order.values)}) {
				return err
			}
		}
		return nil
	})
}

// loadWhole makes one frame of the log, unless it has more than limit values.
func (r *reader) loadWhole(ctx context.Context, limit int) (fits bool, err error) {
	w := &window{}
	for b, err := range r.batches(ctx, r.binding) {
		if err != nil {
			return false, err
		}
		if w.add(b); w.rows*r.rowCost() > limit {
			return false, nil
		}
	}
	if w.rows == 0 {
		return false, emptyError(r.path)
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

func (b *binding) orderIndex() int {
	if b.ordered {
		return len(b.variables) - 1
	}
	return none
}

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
	if _, isFolder := r.table.(*folder); r.run == none && !isFolder && !r.series {
		notes = append(notes, fmt.Sprintf("no column names the runs, so the log is read as %s, which end where the step or time falls back; set `columns: {run: NAME}` if one does", count(r.census.runs, "run")))
	}
	return slices.Concat(notes, r.orderNotes(), r.lengthNotes())
}

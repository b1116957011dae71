package dataset

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"example.com/planner/dataset/internal/files"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/phrase"
	"example.com/planner/trajectory"
)

// A purpose says how strictly a table is read.
type purpose uint8

const (
	// learning needs every value, on an even step.
	learning purpose = iota
	// converting is learning for the canonical table, which needs no horizon yet.
	converting
	// copying passes missing values on.
	copying
	// describing also reads bad cells as missing, and counts faults of the clock in place of failing on them.
	describing
	// resuming is learning from rows that lead up to now, so the last one must stay the last.
	resuming
)

// A reader turns one table into frames, under one schema.
type reader struct {
	*binding
	table   table.Table
	schema  Schema
	purpose purpose
	// qualify puts a file's name before its run IDs, for files that each number their runs afresh.
	qualify bool
	// census is of the pass that read all rows first. whole is the only frame, unless the log is streamed.
	census *census
	whole  *frame
	// steps is the length of every block, once it is settled.
	steps int
	// blockValues is the size of a streamed frame.
	blockValues int
	// marks has one for each streamed frame. Passes begin at start, which is zero but for an excerpt.
	marks []mark
	start mark
}

func (l *Log) newReader(ctx context.Context, s Schema, p purpose) (*reader, error) {
	t, err := l.layout(ctx, s)
	if err != nil {
		return nil, err
	}
	return l.readerOf(ctx, t, s, p)
}

func (l *Log) readerOf(ctx context.Context, t table.Table, s Schema, p purpose) (*reader, error) {
	h := t.Describe()
	present := slices.DeleteFunc(slices.Clone(s.Exogenous), func(name string) bool { return !mentions(h, name) })
	if len(present)+len(s.States)+len(s.Controls) > 0 { // or else the lack of the first is reported
		s.Exogenous = present
	}
	names, notes, err := locate(ctx, t, s)
	if err != nil {
		return nil, err
	}
	b, err := bind(h, s, names)
	if err != nil {
		return nil, err
	}
	b.notes = slices.Concat(h.Notes, notes, b.notes)
	r := &reader{binding: b, table: t, schema: s, purpose: p, blockValues: l.blockValues}
	if folder, isFolder := t.(*files.Folder); isFolder && b.run != table.None {
		keys := table.Request{Labels: []int{b.run}}
		if b.order != table.None && !b.series {
			keys.Numbers = b.variables[b.order].fields
		}
		r.qualify = folder.ReusesRuns(ctx, keys)
	}
	if r.qualify {
		b.notef("the files use the same run IDs, so each run is named after its file too")
	}
	return r, nil
}

// batches yields the table with a row per step and numbers for each variable. Its first labels name the runs.
func (r *reader) batches(ctx context.Context) iter.Seq2[*table.Batch, error] {
	want, slots := r.request(r.purpose == describing)
	want.Skip = r.start.batch
	return seq.Produce(func(emit func(*table.Batch) bool) error {
		numbers, index := numberer{binding: r.binding}, want.Skip
		for b, err := range r.table.Batches(ctx, want) {
			if err == nil && b.Rows > 0 {
				b, err = r.labelled(b, slots, &numbers)
			}
			if err != nil {
				return err
			}
			b.Index = index
			index++
			if b.Rows > 0 && !emit(b) {
				return nil
			}
		}
		return ctx.Err()
	})
}

func (r *reader) labelled(b *table.Batch, slots map[int]int, numbers *numberer) (_ *table.Batch, err error) {
	if r.run == table.None && r.series {
		b.Labels = slices.Insert(b.Labels, 0, numbers.byRow(b))
	}
	for i := 0; r.qualify && i < len(b.Labels[0].IDs); i++ {
		if id := &b.Labels[0].IDs[i]; *id != table.NoLabel {
			*id = trajectory.TextID(b.Member + "/" + id.String())
		}
	}
	if b, err = r.flatten(b, slots, r.purpose == describing); err != nil {
		return nil, err
	}
	if r.run == table.None && !r.series {
		b.Labels = slices.Insert(b.Labels, 0, numbers.byBreaks(b))
	}
	return r.withoutEmptyRows(b)
}

// withoutEmptyRows drops the rows that have neither a value nor a place in a run, like a text file's empty lines.
func (r *reader) withoutEmptyRows(b *table.Batch) (*table.Batch, error) {
	var columns [][]float64
	for _, a := range b.Numbers {
		columns = append(columns, a.Values)
	}
	lacksOrder := r.order != table.None && !areFinite(columns[r.order])
	lacksName := func(l table.Labels) bool { return slices.Contains(l.IDs, table.NoLabel) }
	if !lacksOrder && !slices.ContainsFunc(b.Labels, lacksName) {
		return b, nil
	}
	var kept []int
	for row := range b.Rows {
		unnamed := slices.IndexFunc(b.Labels, func(l table.Labels) bool { return l.At(row) == table.NoLabel })
		switch {
		case isBlank(columns[:r.width], row) && (unnamed >= 0 || lacksOrder && math.IsNaN(columns[r.order][row])):
		case unnamed >= 0:
			name := r.header.Fields[[]int{r.run, r.group}[unnamed]].Name
			return nil, table.ColumnErrorf(b.Place(row), name, "is empty, so the row belongs nowhere; "+
				"fill it in or delete the row")
		default:
			kept = append(kept, row)
		}
	}
	return b.Take(kept), nil
}

// A stage changes a frame in place, and records in the census what it did.
type stage func(*frame, *census) error

// regular takes a frame whose rows are grouped by run to one on an even step, and counts its runs.
func (r *reader) regular(f *frame, c *census) error {
	stages := []stage{
		r.sortRows, r.dropPadding, r.splitAtFlags, r.detectAsynchrony, r.shiftControls, r.addLastStates,
		r.checkOrder, r.unflipQuaternions, r.checkRadians,
		r.splitAtGaps, r.noteBeginnings, r.resample, r.splitAtMissing, r.unwrapAngles,
	}
	for _, stage := range stages {
		if err := stage(f, c); err != nil || len(f.runs) == 0 {
			return err
		}
	}
	c.count(f)
	return nil
}

// rowCost counts a row's run and step with its values.
func (r *reader) rowCost() int { return r.width + 2 }

func (r *reader) allNotes() []string {
	notes := slices.Clone(r.notes)
	isUnnamed := r.run == table.None && !r.header.HasMembers && !r.series && len(r.done) == 0
	if isUnnamed && (r.census.named > 1 || r.order == table.None) { // one recording on one clock leaves no doubt
		notes = append(notes, fmt.Sprintf("no column names the runs, so the log is read as %s, which end where the "+
			"step or time falls back; set `columns: {run: NAME}` if one does", phrase.Count(r.census.named, "run")))
	}
	return slices.Concat(notes, r.clockNotes(), r.census.notes(), r.lengthNotes())
}

// finalRows is 1 where runs have a last row without controls, and 0 for candidates.
func (r *reader) finalRows() int { return min(r.readings, 1) }

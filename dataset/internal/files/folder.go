package files

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/trajectory"
)

// A Folder is the rows of many members, one after another. Each member is a run, unless a column names runs.
type Folder struct {
	*table.Header
	members []member
	// qualify puts a member's name before its run IDs, for files that each number their runs afresh.
	qualify bool
}

func openFolder(path string, files []string) (table.Table, error) {
	f := &Folder{members: membersOf(files)}
	first, err := f.members[0].open()
	if err != nil {
		return nil, err
	}
	h := *first.Describe()
	h.Path, h.Format = path, fmt.Sprintf("%s, %d files", h.Format, len(files))
	f.Header = &h
	nameMembers(f.members)
	return f, nil
}

// smallFileBytes is the size up to which whole files are read side by side.
const smallFileBytes = 1 << 20

func (f *Folder) Batches(ctx context.Context, want table.Request) iter.Seq2[table.Batch, error] {
	return seq.Produce(func(emit func(table.Batch) bool) error {
		for batches, err := range seq.Map(ctx, seq.Of(f.members), func(m member) (iter.Seq2[table.Batch, error], error) { return f.read(ctx, m, want) }) {
			if err != nil {
				return err
			}
			for b, err := range batches {
				if err != nil || !emit(b) {
					return err
				}
			}
		}
		return nil
	})
}

// read returns a member's batches. Those of a small file are parsed at once.
func (f *Folder) read(ctx context.Context, m member, want table.Request) (iter.Seq2[table.Batch, error], error) {
	t, err := m.open()
	if err != nil {
		return nil, err
	}
	own, err := translated(want, f.Header, t.Describe())
	if err != nil {
		return nil, err
	}
	batches := seq.Produce(func(emit func(table.Batch) bool) error {
		rows := 0
		for b, err := range t.Batches(ctx, own) {
			if err == nil {
				b, err = f.label(b, m, want)
			}
			if err != nil || !emit(b) {
				return err
			}
			rows += b.Rows()
		}
		if rows == 0 && want.Label == table.None {
			return table.EmptyError(t.Describe().Path)
		}
		return nil
	})
	if t.Describe().Bytes > smallFileBytes {
		return batches, nil
	}
	all, err := seq.Collect(batches)
	return seq.Of(all), err
}

func (f *Folder) label(b table.Batch, m member, want table.Request) (table.Batch, error) {
	if want.Label == table.None {
		return table.Labelled{Batch: b, Runs: table.OneLabel(notation.ParseID(m.name), b.Rows())}, nil
	}
	if !f.qualify {
		return b, nil
	}
	own, err := b.Labels()
	if err != nil {
		return nil, err
	}
	runs := &table.Labels{}
	for i, end := range own.Ends {
		runs.Add(trajectory.TextID(m.name+"/"+own.ID(i).String()), int(end)-own.Start(i))
	}
	return table.Labelled{Batch: b, Runs: runs}, nil
}

// translated returns the request for the same names in another header.
func translated(want table.Request, from, to *table.Header) (table.Request, error) {
	own := want
	own.Numbers = append(slices.Clone(want.Numbers), want.Label)
	for i, index := range own.Numbers {
		if index == table.None {
			continue
		}
		f := from.Fields[index]
		if index < len(to.Fields) && to.Fields[index].Name == f.Name && to.Fields[index].Kind != table.Opaque && to.Fields[index].Depth == f.Depth {
			continue
		}
		var err error
		if own.Numbers[i], err = to.Require(f.Name); err != nil {
			return own, err
		}
		if to.Fields[own.Numbers[i]].Depth != f.Depth {
			return own, table.ColumnErrorf(to.Path, f.Name, "is nested otherwise than in the first file; write all files alike")
		}
	}
	own.Numbers, own.Label = own.Numbers[:len(want.Numbers)], own.Numbers[len(want.Numbers)]
	return own, nil
}

// Qualified returns a folder whose runs are named after their files too, if the files each number
// their runs afresh, and otherwise nil. keys asks for the run and the step.
func (f *Folder) Qualified(ctx context.Context, keys table.Request) *Folder {
	if !f.restartsRuns(ctx, keys) {
		return nil
	}
	return &Folder{f.Header, f.members, true}
}

// restartsRuns reports whether the first two members begin with the same run and step.
func (f *Folder) restartsRuns(ctx context.Context, want table.Request) bool {
	var firsts []string
	for _, m := range f.members[:min(2, len(f.members))] {
		batches, err := f.read(ctx, m, want)
		if err != nil {
			return false // reported when the rows are read
		}
		for b, err := range batches {
			if err == nil && b.Rows() > 0 {
				firsts = append(firsts, firstKey(b, want))
			}
			break
		}
	}
	return len(firsts) == 2 && firsts[0] != "" && firsts[0] == firsts[1]
}

func firstKey(b table.Batch, want table.Request) string {
	runs, err := b.Labels()
	if err != nil {
		return ""
	}
	key := runs.ID(0).String()
	for i := range want.Numbers {
		if b.Numbers(i, func(order table.Array) { key += fmt.Sprint(" ", order.Values[0]) }) != nil {
			return ""
		}
	}
	return key
}

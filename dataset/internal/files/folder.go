package files

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
)

// partitionType is the TypeName of a column that folders such as run=7 stand for.
const partitionType = "partition"

// A Folder is the rows of many members, one after another. It has the columns of the first.
type Folder struct {
	*table.Header
	members []member
}

func newFolder(path string, members []member) (table.Table, error) {
	f, files := &Folder{members: members}, 0
	for _, m := range members {
		files += len(m.paths)
	}
	first, err := f.members[0].open()
	if err != nil {
		return nil, err
	}
	h := first.Describe()
	f.Header = &table.Header{
		Path: path, Format: fmt.Sprintf("%s, %d files", h.Format, files),
		Fields: slices.Clone(h.Fields), Problem: h.Problem, Notes: h.Notes, HasMembers: true,
	}
	keys := members[0].keys
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		field := table.Field{Name: key, Kind: table.Numeric, TypeName: partitionType}
		if _, err := notation.Plain.Parse(keys[key]); err != nil {
			field.Kind = table.Textual
		}
		if len(h.Find(key)) == 0 {
			f.Fields = append(f.Fields, field)
		}
	}
	return f, nil
}

// smallFileBytes is the size up to which whole files are read side by side.
const smallFileBytes = 1 << 20

func (f *Folder) Batches(ctx context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	return seq.Produce(func(emit func(*table.Batch) bool) error {
		for batches, err := range f.eachMember(ctx, want) {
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

type batches = iter.Seq2[*table.Batch, error]

// eachMember yields each member's batches. Those of a small file are parsed at once.
func (f *Folder) eachMember(ctx context.Context, want table.Request) iter.Seq2[batches, error] {
	return seq.Map(ctx, seq.Of(f.members), func(m member) (batches, error) {
		t, err := m.open()
		if err != nil {
			return nil, err
		}
		v, err := newView(f.Header, t.Describe(), want, m.keys)
		if err != nil {
			return nil, err
		}
		own := v.batches(ctx, t, m.name)
		if t.Describe().Bytes > smallFileBytes {
			return own, nil
		}
		all, err := seq.Collect(own)
		return seq.Of(all), err
	})
}

// ReusesRuns reports whether the files each number their runs afresh: two begin a run of one name at the same step.
// keys asks for the run and any step. Without one, a run may only go on from the end of a file with other runs.
func (f *Folder) ReusesRuns(ctx context.Context, keys table.Request) bool {
	memberOf := map[string]string{}
	for batches, err := range f.eachMember(ctx, keys) {
		if err != nil {
			return false // reported when the rows are read
		}
		for b, err := range batches {
			if err != nil || b.Rows == 0 {
				break
			}
			for _, start := range runStarts(b) {
				if other, seen := memberOf[start]; seen && other != b.Member {
					return f.Fields[keys.Labels[0]].TypeName != partitionType
				}
				memberOf[start] = b.Member
			}
			break
		}
	}
	return false
}

// runStarts returns the name and any first step of the runs at the top of a batch.
func runStarts(b *table.Batch) (starts []string) {
	const enough = 64
	runs := b.Labels[0]
	if len(b.Numbers) == 0 && len(runs.IDs) > 1 {
		runs.Ends = runs.Ends[:len(runs.Ends)-1]
	}
	runs.Ends = runs.Ends[:min(len(runs.Ends), enough)]
	for id, rows := range runs.Stretches() {
		start := id.String()
		for _, a := range b.Numbers {
			lo, hi := a.Extent(rows.Lo)
			start += fmt.Sprint(a.Values[lo:hi])
		}
		starts = append(starts, start)
	}
	return starts
}

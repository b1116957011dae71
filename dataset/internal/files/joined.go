package files

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/phrase"
	"example.com/planner/dataset/internal/table"
)

// joined is the files of one run side by side: row i of each belongs to step i.
// A file may be one row short, as controls are.
type joined struct {
	*table.Header
	parts  []table.Table
	owners []owner // of each field
	// twins lists, by field, the same column in later files, which must agree with it.
	twins map[int][]owner
}

type owner struct{ part, field int }

func openJoined(paths []string) (table.Table, error) {
	j := &joined{Header: &table.Header{Path: filepath.Dir(paths[0])}, twins: map[int][]owner{}}
	for i, path := range paths {
		group := filepath.Base(stem(path))
		part, err := openFile(path, group, false)
		if err != nil {
			return nil, err
		}
		h := part.Describe()
		j.parts, j.Format, j.Notes, j.Bytes = append(j.parts, part), h.Format, append(j.Notes, h.Notes...), j.Bytes+h.Bytes
		for k, f := range h.Fields {
			if f.Group != "" && len(h.Fields) == 1 && naming.RoleOf(group) != naming.Data {
				f.Name, f.Group = group, ""
			}
			if at := slices.IndexFunc(j.Fields, func(g table.Field) bool { return g.Name == f.Name }); at >= 0 {
				if naming.RoleOf(f.Name) != naming.Data {
					j.twins[at] = append(j.twins[at], owner{i, k})
					continue
				}
				f.Name = group + "." + f.Name
			}
			f.Origin = strings.ToLower(group)
			j.Fields, j.owners = append(j.Fields, f), append(j.owners, owner{i, k})
		}
	}
	return j, nil
}

func (j *joined) Batches(ctx context.Context, want table.Request) iter.Seq2[table.Batch, error] {
	return func(yield func(table.Batch, error) bool) { yield(j.read(ctx, want)) }
}

func (j *joined) read(ctx context.Context, want table.Request) (table.Batch, error) {
	out := &table.Decoded{Arrays: make([]table.Array, len(want.Numbers))}
	columns, lengths := map[owner]table.Array{}, make([]int, len(j.parts))
	for i, part := range j.parts {
		own := j.requestOf(i, want)
		whole, err := table.Gather(ctx, part, own)
		if err != nil {
			return nil, err
		}
		for k, index := range own.Numbers {
			columns[owner{i, index}] = whole.Arrays[k]
		}
		if lengths[i] = whole.Length; len(own.Numbers) == 0 && own.Label == table.None && len(want.Numbers) > 0 {
			lengths[i] = table.None // not used, so of any length
		}
		if out.Length = max(out.Length, lengths[i]); own.Label != table.None {
			out.Runs = whole.Runs
		}
	}
	for i, n := range lengths {
		if n != table.None && n < out.Length-1 && len(want.Numbers) > 0 {
			return nil, fmt.Errorf("%s: it has %s and another file of the run has %d; files side by side need a row for each step", j.parts[i].Describe().Path, phrase.Count(n, "row"), out.Length)
		}
	}
	for k, index := range want.Numbers {
		a := columns[j.owners[index]]
		for _, twin := range j.twins[index] {
			b, n := columns[twin].Values, min(len(a.Values), len(columns[twin].Values))
			if !slices.Equal(a.Values[:n], b[:n]) {
				return nil, table.ColumnErrorf(j.parts[twin.part].Describe().Path, j.Fields[index].Name, "differs from the same column in the run's other files; put them on one clock")
			}
			if len(b) > n {
				a = columns[twin]
			}
		}
		out.Arrays[k] = a.Padded(out.Length)
	}
	if out.Runs != nil && out.Runs.Rows() > 0 {
		out.Runs.Ends[len(out.Runs.Ends)-1] = int32(out.Length)
	}
	out.PlaceOf = func(row int) string { return table.RowPlace(j.Path, row) }
	return out, nil
}

// requestOf returns one part's share of a request.
func (j *joined) requestOf(part int, want table.Request) table.Request {
	own := table.Request{Label: table.None, Lenient: want.Lenient}
	for _, index := range want.Numbers {
		for _, o := range append([]owner{j.owners[index]}, j.twins[index]...) {
			if o.part == part {
				own.Numbers = append(own.Numbers, o.field)
			}
		}
	}
	if want.Label != table.None && j.owners[want.Label].part == part {
		own.Label = j.owners[want.Label].field
	}
	return own
}

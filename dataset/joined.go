package dataset

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
)

// joined is the files of one run side by side: row i of each belongs to step i.
// A file may be one row short, as controls are.
type joined struct {
	*header
	parts  []table
	owners []owner // of each field
	// twins lists, by field, the same column in later files, which must agree with it.
	twins map[int][]owner
}

type owner struct{ part, field int }

func openJoined(paths []string) (table, error) {
	j := &joined{header: &header{path: filepath.Dir(paths[0])}, twins: map[int][]owner{}}
	for i, path := range paths {
		group := filepath.Base(stem(path))
		part, err := openFile(path, group)
		if err != nil {
			return nil, err
		}
		h := part.describe()
		j.parts, j.format, j.notes, j.bytes = append(j.parts, part), h.format, append(j.notes, h.notes...), j.bytes+h.bytes
		for k, f := range h.fields {
			if f.group != "" && len(h.fields) == 1 && roleOf(group) != roleData {
				f.name, f.group = group, ""
			}
			if at := slices.IndexFunc(j.fields, func(g field) bool { return g.name == f.name }); at >= 0 {
				if roleOf(f.name) != roleData {
					j.twins[at] = append(j.twins[at], owner{i, k})
					continue
				}
				f.name = group + "." + f.name
			}
			f.origin = strings.ToLower(group)
			j.fields, j.owners = append(j.fields, f), append(j.owners, owner{i, k})
		}
	}
	return j, nil
}

func (j *joined) batches(ctx context.Context, want request) iter.Seq2[batch, error] {
	return func(yield func(batch, error) bool) { yield(j.read(ctx, want)) }
}

func (j *joined) read(ctx context.Context, want request) (batch, error) {
	out := &decoded{arrays: make([]array, len(want.numbers))}
	columns, lengths := map[owner]array{}, make([]int, len(j.parts))
	for i, part := range j.parts {
		own := j.requestOf(i, want)
		whole, err := gatherTable(ctx, part, own)
		if err != nil {
			return nil, err
		}
		for k, index := range own.numbers {
			columns[owner{i, index}] = whole.arrays[k]
		}
		if lengths[i] = whole.length; len(own.numbers) == 0 && own.label == none && len(want.numbers) > 0 {
			lengths[i] = none // not used, so of any length
		}
		if out.length = max(out.length, lengths[i]); own.label != none {
			out.runs = whole.runs
		}
	}
	for i, n := range lengths {
		if n != none && n < out.length-1 && len(want.numbers) > 0 {
			return nil, fmt.Errorf("%s: it has %s and another file of the run has %d; files side by side need a row for each step", j.parts[i].describe().path, count(n, "row"), out.length)
		}
	}
	for k, index := range want.numbers {
		a := columns[j.owners[index]]
		for _, twin := range j.twins[index] {
			b, n := columns[twin].values, min(len(a.values), len(columns[twin].values))
			if !slices.Equal(a.values[:n], b[:n]) {
				return nil, &ColumnError{j.parts[twin.part].describe().path, j.fields[index].name, "differs from the same column in the run's other files; put them on one clock"}
			}
			if len(b) > n {
				a = columns[twin]
			}
		}
		out.arrays[k] = a.padded(out.length)
	}
	if out.runs != nil && out.runs.rows() > 0 {
		out.runs.ends[len(out.runs.ends)-1] = int32(out.length)
	}
	out.placeOf = func(row int) string { return rowPlace(j.path, row) }
	return out, nil
}

// requestOf returns one part's share of a request.
func (j *joined) requestOf(part int, want request) request {
	own := request{label: none, lenient: want.lenient}
	for _, index := range want.numbers {
		for _, o := range append([]owner{j.owners[index]}, j.twins[index]...) {
			if o.part == part {
				own.numbers = append(own.numbers, o.field)
			}
		}
	}
	if want.label != none && j.owners[want.label].part == part {
		own.label = j.owners[want.label].field
	}
	return own
}

// gatherTable reads a small table into one batch.
func gatherTable(ctx context.Context, t table, want request) (*decoded, error) {
	whole := &decoded{arrays: make([]array, len(want.numbers)), runs: &labels{}}
	for b, err := range t.batches(ctx, want) {
		if err != nil {
			return nil, err
		}
		if whole.length += b.rows(); whole.length*len(want.numbers) > MaxValues {
			return nil, fmt.Errorf("%s: one run has more than %d values; split it", t.describe().path, MaxValues)
		}
		arrays, err := decode(ctx, b, len(want.numbers))
		if err != nil {
			return nil, err
		}
		for i, a := range arrays {
			whole.arrays[i].extend(a)
		}
		if want.label != none {
			runs, err := b.labels()
			if err != nil {
				return nil, err
			}
			whole.runs.extend(runs, 0, b.rows())
		}
	}
	return whole, nil
}

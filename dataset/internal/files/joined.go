package files

import (
	"context"
	"fmt"
	"iter"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/phrase"
)

// joined is files that hold different columns of the same runs. Where each has a clock or steps of its own, as a
// robot's topics do, rows are matched by those. Otherwise row i of each is step i, and a file may be a row short.
type joined struct {
	*table.Header
	parts []table.Table
	// owners lists where each field is: in one part or, for a bookkeeping column, in several.
	owners [][]owner
}

type owner struct{ part, field int }

func openJoined(paths []string) (table.Table, error) {
	j := &joined{Header: &table.Header{Path: filepath.Dir(paths[0])}}
	shared, count := map[string]int{}, map[string]int{}
	for i, origin := range originsOf(paths) {
		group := filepath.Base(stem(paths[i]))
		part, err := openFile(paths[i], group, false)
		if err != nil {
			return nil, err
		}
		h := part.Describe()
		j.parts = append(j.parts, part)
		j.Notes = append(j.Notes, h.Notes...)
		j.Format = h.Format
		j.Bytes += h.Bytes
		for k, f := range h.Fields {
			if f.Group != "" && len(h.Fields) == 1 && naming.RoleOf(group) != naming.Data {
				f.Name, f.Group = group, ""
			}
			if at, isShared := shared[f.Name]; isShared {
				j.owners[at] = append(j.owners[at], owner{i, k})
				continue
			}
			if naming.RoleOf(f.Name) != naming.Data {
				shared[f.Name] = len(j.Fields)
			} else {
				f.Origin = origin
			}
			j.Fields = append(j.Fields, f)
			j.owners = append(j.owners, []owner{{i, k}})
			count[f.Name]++
		}
	}
	for i, f := range j.Fields {
		if count[f.Name] > 1 && f.Name != "" {
			j.Fields[i].Name = f.Origin + "." + f.Name
		}
	}
	return j, nil
}

// originsOf names files without the words that all of them start with, such as the name of their flight.
func originsOf(paths []string) (origins []string) {
	for _, path := range paths {
		origins = append(origins, filepath.Base(stem(path)))
	}
	for {
		end := strings.IndexAny(origins[0], "_-") + 1
		isOwn := func(origin string) bool { return len(origin) == end || !strings.HasPrefix(origin, origins[0][:end]) }
		if end == 0 || slices.ContainsFunc(origins, isOwn) {
			return origins
		}
		for i := range origins {
			origins[i] = origins[i][end:]
		}
	}
}

func (j *joined) Batches(ctx context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	return func(yield func(*table.Batch, error) bool) { yield(j.read(ctx, want)) }
}

// A share is what one part holds of a request, by slot.
type share struct {
	*table.Batch
	path    string
	numbers map[int]table.Array
	labels  map[int]table.Labels
}

func (j *joined) read(ctx context.Context, want table.Request) (*table.Batch, error) {
	var shares []share
	for _, part := range j.partsFor(want) {
		s, err := j.shareOf(ctx, part, want)
		if err != nil {
			return nil, err
		}
		shares = append(shares, s)
	}
	for _, role := range []naming.Role{naming.Step, naming.Time} {
		for slot, field := range want.Numbers {
			if naming.RoleOf(j.Fields[field].Name) == role && j.canMerge(shares, want, slot) {
				return j.byClock(shares, want, slot)
			}
		}
	}
	return j.byRow(shares, want)
}

// partsFor returns the parts that hold wanted data, and the first to hold any bookkeeping that those lack.
func (j *joined) partsFor(want table.Request) (parts []int) {
	fields := want.Fields()
	slices.SortStableFunc(fields, func(a, b int) int { return len(j.owners[a]) - len(j.owners[b]) })
	for _, field := range fields {
		if !slices.ContainsFunc(j.owners[field], func(o owner) bool { return slices.Contains(parts, o.part) }) {
			parts = append(parts, j.owners[field][0].part)
		}
	}
	return parts
}

func (j *joined) shareOf(ctx context.Context, part int, want table.Request) (s share, err error) {
	var own table.Request
	var slots []int
	for slot, field := range want.Fields() {
		at := slices.IndexFunc(j.owners[field], func(o owner) bool { return o.part == part })
		switch {
		case at < 0:
			continue
		case slot >= len(want.Numbers):
			own.Labels = append(own.Labels, j.owners[field][at].field)
		default:
			own.Numbers = append(own.Numbers, j.owners[field][at].field)
		}
		slots = append(slots, slot)
		if slot < want.Strict {
			own.Strict++
		}
	}
	s = share{path: j.parts[part].Describe().Path, numbers: map[int]table.Array{}, labels: map[int]table.Labels{}}
	if s.Batch, err = table.Gather(ctx, j.parts[part], own); err != nil {
		return s, err
	}
	for i, a := range s.Numbers {
		s.numbers[slots[i]] = a
	}
	for i, l := range s.Labels {
		s.labels[slots[len(s.Numbers)+i]-len(want.Numbers)] = l
	}
	return s, nil
}

// canMerge reports whether several shares each have a clock and all labels, and hold no lists.
func (j *joined) canMerge(shares []share, want table.Request, clock int) bool {
	lacks := func(s share) bool {
		_, hasClock := s.numbers[clock]
		return !hasClock || len(s.labels) < len(want.Labels)
	}
	isList := func(field int) bool { return j.Fields[field].Depth > 0 }
	return len(shares) > 1 && !slices.ContainsFunc(shares, lacks) && !slices.ContainsFunc(want.Numbers, isList)
}

func (j *joined) byClock(shares []share, want table.Request, clock int) (*table.Batch, error) {
	m := table.NewMerger(len(want.Numbers))
	for _, s := range shares {
		rows := make([]int, s.Rows)
		for row, time := range s.numbers[clock].Values {
			var err error
			if rows[row], err = m.Row(s.Batch, row, time); err != nil {
				return nil, err
			}
		}
		for slot, field := range want.Numbers {
			values, name := s.numbers[slot].Values, j.Fields[field].Name
			for row, v := range values {
				clash := m.Set(rows[row], slot, v)
				changed := row > 0 && v != values[row-1]
				switch {
				case clash > 0 && len(j.owners[field]) == 1 && slot < want.Strict:
					return nil, table.ClashError(s.Place(row), name)
				case changed && clash > math.Abs(v-values[row-1]) && want.Strict > 0:
					return nil, table.ColumnErrorf(s.Place(row), name,
						"is more than a step from that of the same %q in another file of the run; set `resample` to "+
							"match the files by time", j.Fields[want.Numbers[clock]].Name)
				}
			}
		}
	}
	return m.Batch(len(want.Labels)), nil
}

func (j *joined) byRow(shares []share, want table.Request) (*table.Batch, error) {
	out := table.NewBatch(j.Header, want)
	out.Place = table.RowsFrom(j.Path, 0)
	slices.SortStableFunc(shares, func(a, b share) int { return a.Rows - b.Rows }) // the longest has the last word
	for _, s := range shares {
		out.Rows = shares[len(shares)-1].Rows
		if s.Rows < out.Rows-1 && want.Strict > 0 {
			return nil, fmt.Errorf("%s: it has %s and another file of the run has %d; "+
				"give each a row for each step, or a time column", s.path, phrase.Count(s.Rows, "row"), out.Rows)
		}
		for slot, a := range s.numbers {
			before := out.Numbers[slot].Values
			n := min(len(before), len(a.Values), shares[0].Rows)
			if !slices.Equal(before[:n], a.Values[:n]) && slot < want.Strict {
				return nil, table.ColumnErrorf(s.path, j.Fields[want.Numbers[slot]].Name,
					"differs from the same column in the run's other files; put them on one clock")
			}
			out.Numbers[slot] = a.Padded(out.Rows)
		}
		for slot, l := range s.labels {
			out.Labels[slot] = l
			if s.Rows > 0 {
				l.Ends[len(l.Ends)-1] = out.Rows
			} else {
				out.Labels[slot].Add(table.NoLabel, out.Rows)
			}
		}
	}
	return out, nil
}

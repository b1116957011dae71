package dataset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/trajectory"
)

// maxListItems is the longest list whose items are taken without being named. Longer ones are images or scans.
const maxListItems = 512

// everything returns the schema whose states are all of a table's numbers, and the fields that it leaves out.
func everything(ctx context.Context, t table.Table, s Schema) (all Schema, unread []table.Field, err error) {
	h := t.Describe()
	shapes, err := firstShapes(ctx, t)
	if err != nil {
		return all, nil, err
	}
	all = Schema{Columns: s.Columns, Resample: s.Resample}
	// Bookkeeping is looked for among the names that are not states, so it is settled here.
	run := cmp.Or(s.Columns.Run, h.Guess(naming.Run, s.values()))
	step := cmp.Or(s.Columns.Step, h.Guess(naming.Step, s.values()))
	stems := wideStems(h)
	series, err := hasRowPerRun(ctx, t, run, step, shapes, stems)
	if err != nil {
		return all, nil, err
	}
	for i, f := range h.Fields {
		depth, stem := f.Depth, stems[i]
		if series && depth > 0 {
			depth--
		}
		namesRuns := run != "" && slices.Equal(h.Find(run), []int{i})
		lacksOwnName := f.Name == "" || len(h.Find(f.Name)) > 1
		switch {
		case namesRuns || slices.Contains([]string{groupColumn, orderColumn, cutColumn}, f.Name):
		case series && stem != "":
			if !slices.Contains(all.States, stem) {
				all.States = append(all.States, stem)
			}
		case f.Kind.IsUnreadable() || f.Kind == table.Textual || lacksOwnName || depth > 1:
			unread = append(unread, f)
		case depth == 0:
			all.States = append(all.States, f.Name)
		case shapes[i].ragged || shapes[i].items == 0 || shapes[i].items > maxListItems:
			unread = append(unread, f)
		default:
			all.States = append(all.States, itemNames(f.Name, shapes[i].items)...)
		}
	}
	all.Columns.Run, all.Columns.Step = run, step
	all.Columns.Time = cmp.Or(s.Columns.Time, h.Guess(naming.Time, s.values()))
	if s.Columns.Time != "" {
		all.Columns.Step = s.Columns.Step
	}
	isClock := func(f table.Field) bool { return f.Kind == table.Clock && f.Depth == 0 }
	if at := slices.IndexFunc(h.Fields, isClock); at >= 0 && step == "" && !series {
		all.Columns.Time = cmp.Or(all.Columns.Time, h.Fields[at].Name)
	}
	all.States = withoutBookkeeping(h, all.States, all.Columns.Step, slices.Concat(s.Columns.Done, h.Flags(s.values())))
	if len(all.States) == 0 {
		return all, nil, fmt.Errorf("%s: it has no column of numbers besides its bookkeeping; "+
			"a log needs states and controls", h.Path)
	}
	return all, unread, nil
}

// withoutBookkeeping drops the step column from some names and, if flags end the runs, those and the next states.
func withoutBookkeeping(h *table.Header, names []string, step string, flags []string) []string {
	isStep := func(name string) bool { return step != "" && slices.Equal(h.Find(name), h.Find(step)) }
	names = slices.DeleteFunc(names, isStep)
	if len(flags) == 0 {
		return names
	}
	next := map[string]bool{}
	for _, name := range names {
		next[nextName(h, name)] = true
	}
	return slices.DeleteFunc(names, func(name string) bool { return next[name] || slices.Contains(flags, name) })
}

// wideStems returns, by field, the name that a column such as px_3 shares with several others.
func wideStems(h *table.Header) map[int]string {
	const fewestSteps = 3
	stems, tried := map[int]string{}, map[string]bool{}
	for _, f := range h.Fields {
		stem := strings.TrimRight(strings.TrimRight(strings.TrimSuffix(f.Name, "]"), "0123456789"), "_.[ ")
		if stem == f.Name || stem == "" || tried[stem] || f.Group != "" {
			continue
		}
		tried[stem] = true
		if fields := numbered(h, stem); len(fields) >= fewestSteps && len(h.Find(stem)) == 0 {
			for _, i := range fields {
				stems[i] = stem
			}
		}
	}
	return stems
}

// hasRowPerRun tells whether a table's lists and numbered columns run over time, and not over a vector's items.
func hasRowPerRun(
	ctx context.Context, t table.Table, run, step string, shapes map[int]shape, stems map[int]string,
) (bool, error) {
	h := t.Describe()
	lengths := map[string]int{}
	for _, stem := range stems {
		lengths[stem]++
	}
	nested := false
	for i, s := range shapes {
		lengths[h.Fields[i].Name] = s.items
		nested = nested || s.ragged || h.Fields[i].Depth == 2
	}
	if len(lengths) == 0 {
		return false, nil
	}
	if v, err := findVariable(h, step); err == nil && step != "" {
		return v.series, nil
	}
	if index, err := h.RequireLabel(run); err == nil && run != "" {
		return namesEachRow(ctx, t, index)
	}
	if v, err := findVariable(h, h.Guess(naming.Time, nil)); err == nil && v.name != "" {
		return v.series, nil
	}
	// Over time, all lists have N or N+1 items. Over a vector that would be chance, unless they are short or few.
	const shortestUnequal, shortestEqual, fewestEqual = 4, 8, 3
	sizes := slices.Sorted(maps.Values(lengths))
	least, most := sizes[0], sizes[len(sizes)-1]
	oneApart := most-least == 1 && least >= shortestUnequal
	equal := most == least && len(sizes) >= fewestEqual && least >= shortestEqual
	return nested || oneApart || equal, nil
}

// namesEachRow reports whether the first rows all belong to different runs.
func namesEachRow(ctx context.Context, t table.Table, run int) (bool, error) {
	b, err := table.First(ctx, t, table.Request{Labels: []int{run}})
	if err != nil {
		return false, err
	}
	seen := idSet{}
	isRepeat := func(id trajectory.ID) bool { return !seen.add(id) }
	return b.Rows > 0 && len(b.Labels[0].IDs) == b.Rows && !slices.ContainsFunc(b.Labels[0].IDs, isRepeat), nil
}

// readEverything returns a reader of all of a log's numbers, as far as they can be read.
func (l *Log) readEverything(ctx context.Context, s Schema, p purpose) (*reader, []table.Field, error) {
	t, err := l.layout(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	all, unread, err := everything(ctx, t, s)
	if err != nil {
		return nil, nil, err
	}
	r, err := l.readerOf(ctx, t, all, p)
	return r, unread, err
}

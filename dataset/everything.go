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
	run := cmp.Or(s.Columns.Run, h.Guess(naming.Run, s.values()))
	step := cmp.Or(s.Columns.Step, h.Guess(naming.Step, s.values()))
	stems := wideStems(h)
	series, err := hasRowPerRun(ctx, t, run, step, shapes, stems)
	if err != nil {
		return all, nil, err
	}
	all = Schema{Columns: s.Columns, Resample: s.Resample}
	for i, f := range h.Fields {
		depth, stem := f.Depth, stems[i]
		if series && depth > 0 {
			depth--
		}
		switch {
		case run != "" && slices.Equal(h.Find(run), []int{i}) ||
			slices.Contains([]string{groupColumn, orderColumn, cutColumn}, f.Name):
		case series && stem != "":
			if !slices.Contains(all.States, stem) {
				all.States = append(all.States, stem)
			}
		case f.Kind.IsUnreadable() || f.Kind == table.Textual || f.Name == "" || len(h.Find(f.Name)) > 1 || depth > 1:
			unread = append(unread, f)
		case depth == 0:
			all.States = append(all.States, f.Name)
		case shapes[i].ragged || shapes[i].items == 0 || shapes[i].items > maxListItems:
			unread = append(unread, f)
		default:
			all.States = append(all.States, itemNames(f.Name, shapes[i].items)...)
		}
	}
	// Bookkeeping is looked for among the names that are not states, so it is settled here.
	all.Columns.Run, all.Columns.Step = run, step
	all.Columns.Time = cmp.Or(s.Columns.Time, h.Guess(naming.Time, s.values()))
	if s.Columns.Time != "" {
		all.Columns.Step = s.Columns.Step
	}
	isClock := func(f table.Field) bool { return f.Kind == table.Clock && f.Depth == 0 }
	if at := slices.IndexFunc(h.Fields, isClock); at >= 0 && step == "" && !series {
		all.Columns.Time = cmp.Or(all.Columns.Time, h.Fields[at].Name)
	}
	all.States = slices.DeleteFunc(all.States, func(name string) bool {
		return slices.Equal(h.Find(name), h.Find(all.Columns.Step)) && all.Columns.Step != ""
	})
	if flags := slices.Concat(s.Columns.Done, h.Flags(s.values())); len(flags) > 0 {
		next := map[string]bool{}
		for _, name := range all.States {
			next[nextName(h, name)] = true
		}
		all.States = slices.DeleteFunc(all.States, func(name string) bool {
			return next[name] || slices.Contains(flags, name)
		})
	}
	if len(all.States) == 0 {
		return all, nil, fmt.Errorf("%s: it has no column of numbers besides its bookkeeping; "+
			"a log needs states and controls", h.Path)
	}
	return all, unread, nil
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
		lengths[h.Fields[i].Name], nested = s.items, nested || s.ragged || h.Fields[i].Depth == 2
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
	// Over time, all lists have N or N+1 items; over a vector, that would be chance.
	sizes := slices.Sorted(maps.Values(lengths))
	least, most := sizes[0], sizes[len(sizes)-1]
	return nested || most-least == 1 && least >= 4 || most == least && len(sizes) > 2 && least >= 8, nil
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

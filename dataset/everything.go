package dataset

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/table"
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
	run, step := cmp.Or(s.Columns.Run, h.Guess(naming.Run, nil)), cmp.Or(s.Columns.Step, h.Guess(naming.Step, nil))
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
		case table.Fold(f.Name) == table.Fold(run) && run != "":
		case series && stem != "":
			if !slices.Contains(all.States, stem) {
				all.States = append(all.States, stem)
			}
		case f.Kind == table.Opaque || f.Kind == table.Textual || f.Name == "" || len(h.Find(f.Name)) > 1 || depth > 1:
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
	all.Columns.Time = cmp.Or(s.Columns.Time, h.Guess(naming.Time, nil))
	if s.Columns.Time != "" {
		all.Columns.Step = s.Columns.Step
	}
	if at := slices.IndexFunc(h.Fields, func(f table.Field) bool { return f.Kind == table.Clock && f.Depth == 0 }); at >= 0 && step == "" && !series {
		all.Columns.Time = cmp.Or(all.Columns.Time, h.Fields[at].Name)
	}
	all.States = slices.DeleteFunc(all.States, func(name string) bool { return table.Fold(name) == table.Fold(all.Columns.Step) })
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
func hasRowPerRun(ctx context.Context, t table.Table, run, step string, shapes map[int]shape, stems map[int]string) (bool, error) {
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
	if index, err := h.Require(run); err == nil && run != "" && h.Fields[index].Depth == 0 {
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
	for b, err := range t.Batches(ctx, table.Request{Label: run}) {
		if err != nil {
			return false, err
		}
		runs, err := b.Labels()
		if err != nil {
			return false, err
		}
		seen := idSet{}
		for i := range runs.Ends {
			if !seen.add(runs.ID(i)) {
				return false, nil
			}
		}
		if b.Rows() > 0 {
			return len(runs.Ends) == b.Rows(), nil
		}
	}
	return false, nil
}

// readEverything returns a reader of all of a log's numbers, as far as they can be read.
func (l *Log) readEverything(ctx context.Context, s Schema) (*reader, []table.Field, error) {
	all, unread, err := everything(ctx, l.table, s)
	if err != nil {
		return nil, nil, err
	}
	r, err := l.newReader(ctx, all)
	return r, unread, err
}

package dataset

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/trajectory"
)

// tagged shows a table with a row for each tag and time, as historians export, with a column for each tag.
type tagged struct {
	// Header has the source's fields at their own indices, and then the tags.
	*table.Header
	source            table.Table
	tag, value, clock int
	fieldOf           map[trajectory.ID]int
}

// layout returns the log's table with a column for each signal.
func (l *Log) layout(ctx context.Context, s Schema) (table.Table, error) {
	h := l.table.Describe()
	tag, value := h.Guess(naming.Tag, s.values()), h.Guess(naming.Value, s.values())
	clock := cmp.Or(s.Columns.Time, s.Columns.Step, h.Guess(naming.Time, nil), h.Guess(naming.Step, nil))
	isColumn := func(name string) bool { return mentions(h, name) }
	if tag == "" || value == "" || clock == "" || slices.ContainsFunc(s.values(), isColumn) {
		return l.table, nil
	}
	if t, known := l.tagged.Load(clock); known {
		return t.(table.Table), nil
	}
	t, err := openTagged(ctx, l.table, tag, value, clock)
	if err == nil {
		l.tagged.Store(clock, t)
	}
	return t, err
}

// openTagged reads a table once, to learn its tags.
func openTagged(ctx context.Context, source table.Table, tag, value, clock string) (*tagged, error) {
	h := source.Describe()
	t := &tagged{source: source, fieldOf: map[trajectory.ID]int{}}
	var errs [3]error
	t.tag, errs[0] = h.RequireLabel(tag)
	t.value, errs[1] = h.Require(value)
	t.clock, errs[2] = h.Require(clock)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	for b, err := range source.Batches(ctx, table.Request{Labels: []int{t.tag}}) {
		if err != nil {
			return nil, err
		}
		for _, id := range b.Labels[0].IDs {
			t.fieldOf[id] = table.None
		}
		if len(t.fieldOf) > table.MaxColumns {
			return nil, table.ColumnErrorf(h.Path, tag, "holds more than the limit of %d tags; export fewer", table.MaxColumns)
		}
	}
	t.Header = &table.Header{Path: h.Path, Format: h.Format, Problem: h.Problem, Fields: slices.Clone(h.Fields)}
	t.Notes = append(slices.Clip(h.Notes), fmt.Sprintf("each row is taken as the %q of one %q at one %q", value, tag, clock))
	for i, f := range t.Fields {
		if i != t.clock && (i == t.value || naming.RoleOf(f.Name) == naming.Data) {
			t.Fields[i].Kind, t.Fields[i].TypeName = table.Binary, "one for each tag" // only good for naming runs
		}
	}
	delete(t.fieldOf, table.NoLabel)
	for _, id := range slices.SortedFunc(maps.Keys(t.fieldOf), trajectory.ID.Compare) {
		t.fieldOf[id] = len(t.Fields)
		t.Fields = append(t.Fields, table.Field{Name: id.String(), Kind: table.Numeric, TypeName: "number"})
	}
	t.Index()
	return t, nil
}

func (t *tagged) Batches(ctx context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	return func(yield func(*table.Batch, error) bool) { yield(t.merged(ctx, want)) }
}

// merged reads a value that is no number as missing: historians write their faults there, and some tags are text.
func (t *tagged) merged(ctx context.Context, want table.Request) (*table.Batch, error) {
	own := table.Request{Numbers: []int{t.clock}, Strict: 1, Labels: append(slices.Clip(want.Labels), t.tag)}
	columnOf, shared := map[int]int{}, map[int]int{}
	for column, field := range want.Numbers {
		if columnOf[field] = column; field < len(t.source.Describe().Fields) {
			shared[column], own.Numbers = len(own.Numbers), append(own.Numbers, field)
		}
	}
	own.Numbers = append(own.Numbers, t.value)
	m := table.NewMerger(len(want.Numbers))
	for b, err := range t.source.Batches(ctx, own) {
		if err != nil {
			return nil, err
		}
		tags, numbers := b.Labels[len(want.Labels)], b.Numbers
		b.Labels, b.Numbers = b.Labels[:len(want.Labels)], nil
		for tag, rows := range tags.Stretches() {
			field, isTag := t.fieldOf[tag]
			column, isWanted := columnOf[field]
			for row := rows.Lo; row < rows.Hi && isTag && isWanted; row++ {
				at, err := m.Row(b, row, numbers[0].Values[row])
				if err != nil {
					return nil, err
				}
				if !m.Set(at, column, numbers[len(numbers)-1].Values[row]) {
					return nil, table.ClashError(b.Place(row), tag.String())
				}
				for column, slot := range shared {
					m.Set(at, column, numbers[slot].Values[row])
				}
			}
		}
	}
	return m.Batch(len(want.Labels)), nil
}

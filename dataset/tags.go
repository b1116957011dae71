package dataset

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/seq"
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
	hasColumns := tag != "" && value != "" && clock != ""
	if !hasColumns || slices.ContainsFunc(s.values(), isColumn) || len(s.values()) == 0 && !looksTagged(h, tag) {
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

// looksTagged reports whether the tags are text, and the only numbers besides the values may be their quality.
func looksTagged(h *table.Header, tag string) bool {
	numbers := 0
	for _, f := range h.Fields {
		if f.Kind == table.Numeric && f.Name != "" && naming.RoleOf(f.Name) == naming.Data {
			numbers++
		}
	}
	return numbers <= 2 && h.Fields[h.Find(tag)[0]].Kind == table.Textual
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
	tagsOf := map[string]int{} // the most changes of tag in a batch of each member
	for b, err := range source.Batches(ctx, table.Request{Labels: []int{t.tag}}) {
		if err != nil {
			return nil, err
		}
		tagsOf[b.Member] = max(tagsOf[b.Member], len(b.Labels[0].IDs))
		for _, id := range b.Labels[0].IDs {
			t.fieldOf[id] = table.None
		}
		if len(t.fieldOf) > table.MaxColumns {
			return nil, table.ColumnErrorf(h.Path, tag, "holds more than the limit of %d tags; export fewer", MaxColumns)
		}
	}
	t.Header = &table.Header{Path: h.Path, Format: h.Format, Problem: h.Problem, Fields: slices.Clone(h.Fields)}
	hasFilePerTag := slices.Contains(slices.Collect(maps.Values(tagsOf)), 1)
	t.HasMembers = h.HasMembers && !hasFilePerTag
	note := fmt.Sprintf("each row is taken as the %q of one %q at one %q", value, tag, clock)
	t.Notes = append(slices.Clip(h.Notes), note)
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

// Batches reads a value that is no number as missing: historians write their faults there, and some tags are text.
func (t *tagged) Batches(ctx context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	p := tagPass{tagged: t, columnOf: map[int]int{}, labels: len(want.Labels)}
	p.own = table.Request{Numbers: []int{t.clock, t.value}, Strict: 1, Labels: append(slices.Clip(want.Labels), t.tag)}
	for column, field := range want.Numbers {
		p.columnOf[field] = column
		if field < len(t.source.Describe().Fields) {
			p.own.Numbers = append(p.own.Numbers, field)
		}
	}
	return seq.Produce(func(emit func(*table.Batch) bool) error {
		m, member := table.NewMerger(len(want.Numbers)), ""
		flush := func() bool {
			b := m.Batch(p.labels)
			b.Member = member
			m = table.NewMerger(len(want.Numbers))
			return emit(b)
		}
		for b, err := range t.source.Batches(ctx, p.own) {
			if err != nil {
				return err
			}
			if t.HasMembers && p.labels == 0 && b.Member != member {
				if !flush() {
					return nil
				}
				member = b.Member
			}
			if err := p.merge(m, b); err != nil {
				return err
			}
		}
		flush()
		return nil
	})
}

// A tagPass asks the source for the clock, the value and any wanted bookkeeping, and for the wanted labels and the tag.
type tagPass struct {
	*tagged
	own      table.Request
	labels   int
	columnOf map[int]int // by field
}

func (p *tagPass) merge(m *table.Merger, b *table.Batch) error {
	tags, numbers := b.Labels[p.labels], b.Numbers
	b.Labels, b.Numbers = b.Labels[:p.labels], nil // the merger keeps the batch
	for tag, rows := range tags.Stretches() {
		field, isTag := p.fieldOf[tag]
		column, isWanted := p.columnOf[field]
		for row := rows.Lo; row < rows.Hi && isTag && isWanted; row++ {
			at, err := m.Row(b, row, numbers[0].Values[row])
			if err != nil {
				return err
			}
			if m.Set(at, column, numbers[1].Values[row]) > 0 {
				return table.ClashError(b.Place(row), tag.String())
			}
			for slot := 2; slot < len(numbers); slot++ {
				m.Set(at, p.columnOf[p.own.Numbers[slot]], numbers[slot].Values[row])
			}
		}
	}
	return nil
}

package table

import (
	"context"
	"fmt"
)

// BatchRows is the size of the batches that are written, and that large ones are cut into.
const BatchRows = 1 << 16

// A Batch is consecutive rows of the fields of a Request. It belongs to its receiver, and its columns share no memory.
type Batch struct {
	Rows    int
	Numbers []Array
	Labels  []Labels
	// Expected is about how many rows the whole table has, or 0 if that is not known.
	Expected int
	// Index counts the batches of the table before it, once a reader has numbered it.
	Index int
	// Member names the file or folder that the rows come from, in a log that has several.
	Member string
	// Place names a row for an error message, starting with its file.
	Place func(row int) string
}

// NewBatch returns a batch without rows, whose arrays are as deep as their fields.
func NewBatch(h *Header, want Request) *Batch {
	b := &Batch{Numbers: make([]Array, len(want.Numbers)), Labels: make([]Labels, len(want.Labels))}
	for i, field := range want.Numbers {
		for range h.Fields[field].Depth {
			b.Numbers[i].Offsets = append(b.Numbers[i].Offsets, []int{0})
		}
	}
	return b
}

// Take returns some rows of a batch without lists.
func (b *Batch) Take(rows []int) *Batch {
	place := b.Place
	out := &Batch{Rows: len(rows), Member: b.Member, Place: func(row int) string { return place(rows[row]) }}
	for _, a := range b.Numbers {
		out.Numbers = append(out.Numbers, Array{Values: Take(a.Values, rows)})
	}
	for _, all := range b.Labels {
		var l Labels
		for _, row := range rows {
			l.Add(all.At(row), 1)
		}
		out.Labels = append(out.Labels, l)
	}
	return out
}

// Cut returns views of the rows before one and from it on, in a batch without lists.
func (b *Batch) Cut(at int) (head, tail *Batch) {
	place := b.Place
	head, tail = &Batch{Rows: at, Place: place}, &Batch{Rows: b.Rows - at}
	tail.Place = func(row int) string { return place(at + row) }
	for _, a := range b.Numbers {
		head.Numbers = append(head.Numbers, Array{Values: a.Values[:at:at]})
		tail.Numbers = append(tail.Numbers, Array{Values: a.Values[at:]})
	}
	head.Labels, tail.Labels = make([]Labels, len(b.Labels)), make([]Labels, len(b.Labels))
	for i, l := range b.Labels {
		for id, rows := range l.Stretches() {
			before := max(min(rows.Hi, at)-rows.Lo, 0)
			head.Labels[i].Add(id, before)
			tail.Labels[i].Add(id, rows.Len()-before)
		}
	}
	return head, tail
}

// Span lists the rows from lo up to hi.
func Span(lo, hi int) []int {
	rows := make([]int, hi-lo)
	for i := range rows {
		rows[i] = lo + i
	}
	return rows
}

// Gather reads a table that fits in memory into one batch.
func Gather(ctx context.Context, t Table, want Request) (*Batch, error) {
	var all Joiner
	all.Add(NewBatch(t.Describe(), want))
	for b, err := range t.Batches(ctx, want) {
		if err != nil {
			return nil, err
		}
		all.Add(b)
		if all.Rows*len(want.Numbers) > MaxValues {
			return nil, fmt.Errorf("%s: it has more than %d values, the limit for its layout; split it",
				t.Describe().Path, MaxValues)
		}
	}
	return all.Batch(), nil
}

// First returns a table's first batch that has rows, or one without rows.
func First(ctx context.Context, t Table, want Request) (*Batch, error) {
	for b, err := range t.Batches(ctx, want) {
		if err != nil || b.Rows > 0 {
			return b, err
		}
	}
	return NewBatch(t.Describe(), want), nil
}

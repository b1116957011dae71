package table

import (
	"context"
	"fmt"
	"slices"

	"example.com/planner/internal/memory"
	"example.com/planner/internal/par"
)

// BatchRows is the size of the batches that are written, and that large ones are cut into.
const BatchRows = 1 << 16

// A Batch is consecutive rows of the fields of a Request.
type Batch struct {
	Rows    int
	Numbers []Array
	Labels  []Labels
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

// Span lists the rows from lo up to hi.
func Span(lo, hi int) []int {
	rows := make([]int, hi-lo)
	for i := range rows {
		rows[i] = lo + i
	}
	return rows
}

// Concat returns the rows of one or more batches, which it empties so that nothing is held twice.
func Concat(batches []*Batch) *Batch {
	out := &Batch{Numbers: make([]Array, len(batches[0].Numbers)), Labels: make([]Labels, len(batches[0].Labels))}
	var firsts []int
	for _, b := range batches {
		firsts = append(firsts, out.Rows)
		out.Rows += b.Rows
		for i, l := range b.Labels {
			for id, rows := range l.Stretches() {
				out.Labels[i].Add(id, rows.Len())
			}
		}
		b.Labels = nil
	}
	par.Split(len(out.Numbers), out.Rows, func(i int) {
		out.Numbers[i].Values = memory.Zeros[float64](out.Rows)[:0]
		for _, b := range batches {
			out.Numbers[i].extend(b.Numbers[i])
			b.Numbers[i] = Array{}
		}
	})
	out.Place = func(row int) string {
		next, _ := slices.BinarySearch(firsts, row+1)
		return batches[next-1].Place(row - firsts[next-1])
	}
	return out
}

// Gather reads a table that fits in memory into one batch.
func Gather(ctx context.Context, t Table, want Request) (*Batch, error) {
	batches, rows := []*Batch{NewBatch(t.Describe(), want)}, 0
	for b, err := range t.Batches(ctx, want) {
		if err != nil {
			return nil, err
		}
		batches = append(batches, b)
		rows += b.Rows
		if rows*len(want.Numbers) > MaxValues {
			return nil, fmt.Errorf("%s: it has more than %d values, the limit for its layout; split it",
				t.Describe().Path, MaxValues)
		}
	}
	return Concat(batches), nil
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

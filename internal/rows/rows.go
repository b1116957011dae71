// Package rows lays columns out as rows, for functions of one run at a time.
// Whole passes do that several times faster than a short loop around each call.
package rows

import "slices"

// Buffer is room for rows. The zero Buffer is ready for use.
type Buffer struct{ values []float64 }

// Of returns the rows of some columns and more, one after another. They are valid until the next call.
func (b *Buffer) Of(columns, more [][]float64) []float64 {
	width := len(columns) + len(more)
	size := width * len(columns[0])
	b.values = slices.Grow(b.values[:0], size)[:size]
	spread(b.values, width, columns)
	spread(b.values[len(columns):], width, more)
	return b.values
}

func spread(rows []float64, width int, columns [][]float64) {
	for k, column := range columns {
		at := k
		for _, value := range column {
			rows[at] = value
			at += width
		}
	}
}

// ToColumns fills columns from the first values of each row.
func ToColumns(columns [][]float64, rows []float64, width int) {
	for k, column := range columns {
		at := k
		for i := range column {
			column[i] = rows[at]
			at += width
		}
	}
}

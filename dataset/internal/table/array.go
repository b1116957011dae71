package table

import (
	"math"
	"slices"
)

// An Array holds numbers, NaN where missing. Each level of lists has offsets,
// outermost first: list i spans [offsets[i], offsets[i+1]) of the next level.
type Array struct {
	Values  []float64
	Offsets [][]int
}

// Extent returns the range of values that belong to one row.
func (a Array) Extent(row int) (lo, hi int) {
	lo, hi = row, row+1
	for _, offsets := range a.Offsets {
		lo, hi = offsets[lo], offsets[hi]
	}
	return lo, hi
}

// Missing returns n missing values.
func Missing(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// Nested groups the rows into lists.
func (a Array) Nested(offsets []int) Array {
	return Array{a.Values, append([][]int{offsets}, a.Offsets...)}
}

// EvenOffsets returns the offsets of n lists of one size.
func EvenOffsets(n, size int) []int {
	offsets := make([]int, n+1)
	for i := range offsets {
		offsets[i] = i * size
	}
	return offsets
}

// extend appends the rows of another array of the same depth.
func (a *Array) extend(more Array) {
	a.Values = append(a.Values, more.Values...)
	for level, offsets := range more.Offsets {
		if level == len(a.Offsets) {
			a.Offsets = append(a.Offsets, []int{0})
		}
		base := a.Offsets[level][len(a.Offsets[level])-1]
		for _, offset := range offsets[1:] {
			a.Offsets[level] = append(a.Offsets[level], base+offset)
		}
	}
}

// Take returns the given rows of a column of scalars.
func Take(column []float64, rows []int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = column[row]
	}
	return values
}

// Padded returns the array with missing rows added, up to n.
func (a Array) Padded(n int) Array {
	if len(a.Offsets) == 0 && len(a.Values) == n {
		return a
	}
	if len(a.Offsets) == 0 {
		return Array{Values: append(slices.Clip(a.Values), Missing(n-len(a.Values))...)}
	}
	rows := a.Offsets[0]
	rows = append(slices.Clip(rows), slices.Repeat(rows[len(rows)-1:], n+1-len(rows))...)
	return Array{a.Values, a.Offsets[1:]}.Nested(rows)
}

// rowOf returns the row that a value belongs to.
func (a Array) rowOf(value int) int {
	for _, offsets := range slices.Backward(a.Offsets) {
		next, _ := slices.BinarySearch(offsets, value+1)
		value = next - 1
	}
	return value
}

package dataset

import (
	"math"
	"slices"
)

// An array holds numbers, NaN where missing. Each level of lists has offsets,
// outermost first: list i spans [offsets[i], offsets[i+1]) of the next level.
type array struct {
	values  []float64
	offsets [][]int
}

// extent returns the range of values that belong to one row.
func (a array) extent(row int) (lo, hi int) {
	lo, hi = row, row+1
	for _, offsets := range a.offsets {
		lo, hi = offsets[lo], offsets[hi]
	}
	return lo, hi
}

// sized returns scratch if it holds n values, and otherwise a new slice.
func sized(scratch []float64, n int) []float64 {
	if len(scratch) == n {
		return scratch
	}
	return make([]float64, n)
}

func missing(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// nested groups the rows into lists.
func (a array) nested(offsets []int) array {
	return array{a.values, append([][]int{offsets}, a.offsets...)}
}

// evenOffsets returns the offsets of lists [lo, hi) of one size.
func evenOffsets(lo, hi, size int) []int {
	offsets := make([]int, hi-lo+1)
	for i := range offsets {
		offsets[i] = (lo + i) * size
	}
	return offsets
}

// extend appends the rows of another array of the same depth.
func (a *array) extend(more array) {
	a.values = append(a.values, more.values...)
	for level, offsets := range more.offsets {
		if level == len(a.offsets) {
			a.offsets = append(a.offsets, []int{0})
		}
		base := a.offsets[level][len(a.offsets[level])-1]
		for _, offset := range offsets[1:] {
			a.offsets[level] = append(a.offsets[level], base+offset)
		}
	}
}

// take returns the given rows; none stands for a missing one.
func (a array) take(rows []int) array {
	if len(a.offsets) == 0 {
		values := missing(len(rows))
		for i, row := range rows {
			if row != none {
				values[i] = a.values[row]
			}
		}
		return array{values: values}
	}
	offsets, items := []int{0}, []int(nil)
	for _, row := range rows {
		if row != none {
			for item := a.offsets[0][row]; item < a.offsets[0][row+1]; item++ {
				items = append(items, item)
			}
		}
		requireBatch(len(items))
		offsets = append(offsets, len(items))
	}
	return array{a.values, a.offsets[1:]}.take(items).nested(offsets)
}

// padded returns the array with missing rows added, up to n.
func (a array) padded(n int) array {
	if len(a.offsets) == 0 {
		return array{values: slices.Concat(a.values, missing(n-len(a.values)))}
	}
	rows := a.offsets[0]
	rows = slices.Concat(rows, slices.Repeat(rows[len(rows)-1:], n+1-len(rows)))
	return array{a.values, a.offsets[1:]}.nested(rows)
}

package dataset

import (
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	arrowarray "github.com/apache/arrow/go/v15/arrow/array"
)

// An arrowColumn says how to take one field from an Arrow array.
type arrowColumn struct {
	// members has the member to follow in each struct on the way down.
	members []int
	scalar  scalar // of the values, if they have a fixed width
}

func (c arrowColumn) member(a *arrowarray.Struct) (arrowColumn, arrow.Array) {
	return arrowColumn{c.members[1:], c.scalar}, a.Field(c.members[0])
}

func (c arrowColumn) bytes(a arrow.Array) []byte {
	if a.Len() == 0 {
		return nil
	}
	return a.Data().Buffers()[1].Bytes()[a.Data().Offset()*c.scalar.width:][:a.Len()*c.scalar.width]
}

// numbers converts a field that is not text.
func (c arrowColumn) numbers(a arrow.Array, scratch []float64) (out array) {
	switch a := a.(type) {
	case *arrowarray.Null:
		return array{values: missing(a.Len())}
	case *arrowarray.Dictionary, *arrowarray.RunEndEncoded:
		values, at := entries(a)
		return c.numbers(values, nil).take(at)
	case *arrowarray.Struct:
		c, member := c.member(a)
		if out = c.numbers(member, scratch); a.NullN() > 0 {
			out.values = slices.Clone(out.values) // they may be the member's own memory
		}
	case arrowarray.ListLike:
		return c.lists(a)
	case *arrowarray.Boolean:
		out.values = make([]float64, a.Len())
		for i := range out.values {
			if a.Value(i) {
				out.values[i] = 1
			}
		}
	default:
		data := c.bytes(a)
		if c.scalar.isFloat64() && a.NullN() == 0 {
			return array{values: viewAs[float64](data)}
		}
		out.values = sized(scratch, a.Len())
		c.scalar.floats(out.values, data)
	}
	eachNull(a, func(row int) {
		for i, end := out.extent(row); i < end; i++ {
			out.values[i] = math.NaN()
		}
	})
	return out
}

// lists converts any kind of list. A null one is empty.
func (c arrowColumn) lists(a arrowarray.ListLike) array {
	items, offsets := a.ListValues(), make([]int, a.Len()+1)
	inOrder := true
	for row := range a.Len() {
		lo, hi := a.ValueOffsets(row)
		if a.IsNull(row) {
			hi = lo
		} else if lo < 0 || hi < lo || hi > int64(items.Len()) {
			malformed("a list lies outside its column")
		}
		inOrder, offsets[row+1] = inOrder && int(lo) == offsets[row], offsets[row]+int(hi-lo)
	}
	total := offsets[a.Len()]
	if inOrder && total == items.Len() {
		return c.numbers(items, nil).nested(offsets)
	}
	requireBatch(total)
	at := make([]int, total)
	for row := range a.Len() {
		lo, _ := a.ValueOffsets(row)
		for i := range offsets[row+1] - offsets[row] {
			at[offsets[row]+i] = int(lo) + i
		}
	}
	return c.numbers(items, nil).take(at).nested(offsets)
}

// entries returns the values of a dictionary or run-end encoded array, and the one in each row, or none.
func entries(a arrow.Array) (values arrow.Array, at []int) {
	var index func(row int) int
	switch a := a.(type) {
	case *arrowarray.Dictionary:
		values, index = a.Dictionary(), a.GetValueIndex
	case *arrowarray.RunEndEncoded:
		values, index = a.Values(), a.GetPhysicalIndex
	}
	at = make([]int, a.Len())
	for row := range at {
		at[row] = index(row)
	}
	eachNull(a, func(row int) { at[row] = none })
	return values, at
}

func eachNull(a arrow.Array, visit func(row int)) {
	if a.NullN() == 0 {
		return
	}
	first := a.Data().Offset()
	for i, valid := range a.NullBitmapBytes()[:(first+a.Len()+7)/8] {
		for nulls := ^valid; nulls != 0; nulls &= nulls - 1 {
			if row := 8*i + bits.TrailingZeros8(nulls) - first; row >= 0 && row < a.Len() {
				visit(row)
			}
		}
	}
}

// cells converts a field of scalars, keeping text and integers as they are.
func (c arrowColumn) cells(a arrow.Array) (cells []any) {
	switch typed := a.(type) {
	case *arrowarray.Null:
		return make([]any, a.Len())
	case *arrowarray.Dictionary, *arrowarray.RunEndEncoded:
		values, at := entries(a)
		return pick(c.cells(values), at)
	case *arrowarray.Struct:
		c, member := c.member(typed)
		cells = c.cells(member)
	case interface{ Value(int) string }:
		cells = textCells(a.Len(), func(row int) string {
			if a.IsNull(row) {
				return ""
			}
			return typed.Value(row)
		})
	default:
		if !c.isPlain(a) || !c.scalar.isInteger() {
			return floatCells(c.numbers(a, nil).values)
		}
		data, values := c.bytes(a), make([]int64, a.Len())
		integers(values, data, c.scalar)
		for _, n := range values {
			cells = append(cells, n)
		}
	}
	eachNull(a, func(row int) { cells[row] = nil })
	return cells
}

// isPlain reports whether an array is the field's own values, side by side.
func (c arrowColumn) isPlain(a arrow.Array) bool {
	_, fixed := a.DataType().(arrow.FixedWidthDataType)
	return fixed && c.scalar.width > 0 && a.DataType().ID() != arrow.DICTIONARY
}

// read converts a field of a batch, as batch.numbers does.
func (c arrowColumn) read(b batch, f field, lenient bool, a arrow.Array, scratch []float64) (array, error) {
	if f.kind == textual {
		return numbersOf(b, f.name, lenient, c.cells(a))
	}
	return c.numbers(a, scratch), nil
}

func (c arrowColumn) labels(b batch, f field, a arrow.Array) (*labels, error) {
	if c.isPlain(a) && a.NullN() == 0 {
		return c.scalar.labels(b, f.name, c.bytes(a))
	}
	return labelsOf(b, f.name, c.cells(a))
}

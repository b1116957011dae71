package columnar

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/table"
)

// Wrap makes an array of n values of a fixed width, without copying them. valid is a bitmap, or nil without nulls.
func Wrap(t arrow.DataType, n int, data, valid []byte, nulls int) arrow.Array {
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid), memory.NewBufferBytes(data)}
	return array.MakeFromData(array.NewData(t, n, buffers, nil, nulls, 0))
}

// Texts makes an array of text.
func Texts(values []string) arrow.Array {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	b.AppendValues(values, nil)
	return b.NewArray()
}

// Validity returns the bitmap of the values that are not null, and the number of those that are.
func Validity[T any](values []T, isNull func(T) bool) (valid []byte, nulls int) {
	valid = bytes.Repeat([]byte{0xff}, (len(values)+7)/8)
	for i, v := range values {
		if isNull(v) {
			valid[i/8] &^= 1 << (i % 8)
			nulls++
		}
	}
	return valid, nulls
}

// Bytes returns the values of an array of scalars.
func (s Scalar) Bytes(a arrow.Array) []byte {
	if a.Len() == 0 {
		return nil
	}
	return slices.Clip(a.Data().Buffers()[1].Bytes())[a.Data().Offset()*s.Width:][:a.Len()*s.Width]
}

// numbers converts a column that is not text. The result may be the column's own memory.
func (s Scalar) numbers(a arrow.Array, room *mem.Loan) (out table.Array) {
	switch a := a.(type) {
	case *array.Null:
		return table.Array{Values: table.Missing(a.Len())}
	case *array.Dictionary, *array.RunEndEncoded:
		values, at := entries(a)
		return s.numbers(values, room).Take(at)
	case array.ListLike:
		return s.lists(a, room)
	case *array.Struct:
		out = s.numbers(a.Field(0), room)
	case *array.Boolean:
		out.Values = make([]float64, a.Len())
		for i := range out.Values {
			if a.Value(i) {
				out.Values[i] = 1
			}
		}
	default:
		out.Values = s.floats(s.Bytes(a), room)
	}
	if a.NullN() > 0 { // a dictionary's values are shared, so they must stay as they are
		out.Values = append(mem.Take[float64](room, len(out.Values))[:0], out.Values...)
	}
	eachNull(a, func(row int) {
		for i, end := out.Extent(row); i < end; i++ {
			out.Values[i] = math.NaN()
		}
	})
	return out
}

// lists converts any kind of list. A null one is empty.
func (s Scalar) lists(a array.ListLike, room *mem.Loan) table.Array {
	items, offsets := a.ListValues(), make([]int, a.Len()+1)
	inOrder := true
	for row := range a.Len() {
		lo, hi := a.ValueOffsets(row)
		if a.IsNull(row) {
			hi = lo
		} else if lo < 0 || hi < lo || hi > int64(items.Len()) {
			damage.Malformed("a list lies outside its column")
		}
		inOrder, offsets[row+1] = inOrder && int(lo) == offsets[row], offsets[row]+int(hi-lo)
	}
	total := offsets[a.Len()]
	if inOrder && total == items.Len() {
		return s.numbers(items, room).Nested(offsets)
	}
	table.RequireBatch(total)
	at := make([]int, total)
	for row := range a.Len() {
		lo, _ := a.ValueOffsets(row)
		for i := range offsets[row+1] - offsets[row] {
			at[offsets[row]+i] = int(lo) + i
		}
	}
	return s.numbers(items, room).Take(at).Nested(offsets)
}

// entries returns the values of a dictionary or run-end encoded array, and the one in each row, or table.None.
func entries(a arrow.Array) (values arrow.Array, at []int) {
	var index func(row int) int
	switch a := a.(type) {
	case *array.Dictionary:
		values, index = a.Dictionary(), a.GetValueIndex
	case *array.RunEndEncoded:
		values, index = a.Values(), a.GetPhysicalIndex
	}
	at = make([]int, a.Len())
	for row := range at {
		at[row] = index(row)
	}
	eachNull(a, func(row int) { at[row] = table.None })
	return values, at
}

func eachNull(a arrow.Array, visit func(row int)) {
	if a.NullN() == 0 {
		return
	}
	first := a.Data().Offset()
	for i, valid := range slices.Clip(a.NullBitmapBytes())[:(first+a.Len()+7)/8] {
		for nulls := ^valid; nulls != 0; nulls &= nulls - 1 {
			if row := 8*i + bits.TrailingZeros8(nulls) - first; row >= 0 && row < a.Len() {
				visit(row)
			}
		}
	}
}

// cells converts a column without lists into an int64, a float64, a string or nil for each row.
func (s Scalar) cells(a arrow.Array, room *mem.Loan) []any {
	cells := make([]any, a.Len())
	switch typed := a.(type) {
	case *array.Null:
		return cells
	case *array.Dictionary, *array.RunEndEncoded:
		values, at := entries(a)
		distinct := s.cells(values, room)
		for row, i := range at {
			if i != table.None {
				cells[row] = distinct[i]
			}
		}
		return cells
	case *array.Struct:
		cells = s.cells(typed.Field(0), room)
	case interface{ Value(int) string }:
		var last any // shared among equal neighbours, which is how run names come
		for row := range cells {
			if a.IsValid(row) && last != any(typed.Value(row)) {
				last = strings.Clone(typed.Value(row))
			}
			cells[row] = last
		}
	default:
		if s.holdsIntegers(a) {
			box(cells, s.integers(a, room))
		} else {
			box(cells, s.numbers(a, room).Values)
		}
	}
	eachNull(a, func(row int) { cells[row] = nil })
	return cells
}

func box[T any](cells []any, values []T) {
	for i, v := range values {
		cells[i] = v
	}
}

// holdsIntegers reports whether an array is integers side by side.
func (s Scalar) holdsIntegers(a arrow.Array) bool {
	_, fixed := a.DataType().(arrow.FixedWidthDataType)
	return fixed && s.Width > 0 && s.Class <= Unsigned && a.DataType().ID() != arrow.DICTIONARY
}

func (s Scalar) integers(a arrow.Array, room *mem.Loan) []int64 {
	if s.Width == 8 {
		return mem.ViewAs[int64](s.Bytes(a))
	}
	values := mem.Take[int64](room, a.Len())
	widenIntegers(values, s.Bytes(a), s)
	return values
}

package arrowfile

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/table"
)

// read adds some elements of an array to a column. at lists them, with table.None for a null, and is used up.
// path leads to the leaf through the remaining structs, and depth counts the lists passed.
func (leaf *Leaf) read(c *table.Column, a arrow.Array, at, path []int, depth int) {
	follow := func(to func(int) int) {
		for k, i := range at {
			if i != table.None {
				at[k] = to(i)
			}
		}
	}
	if a.NullN() > 0 {
		follow(func(i int) int {
			if a.IsNull(i) {
				return table.None
			}
			return i
		})
	}
	switch a := a.(type) {
	case *array.Dictionary:
		follow(a.GetValueIndex)
		leaf.read(c, a.Dictionary(), at, path, depth)
	case *array.RunEndEncoded:
		follow(a.GetPhysicalIndex)
		leaf.read(c, a.Values(), at, path, depth)
	case array.ExtensionArray:
		leaf.read(c, a.Storage(), at, path, depth)
	case *array.Struct:
		leaf.read(c, a.Field(path[0]), at, path[1:], depth)
	case array.ListLike:
		var items []int
		for _, i := range at {
			items = appendItems(items, a, i)
			c.Offsets[depth] = append(c.Offsets[depth], len(items))
		}
		leaf.read(c, a.ListValues(), items, path, depth+1)
	default:
		add := leaf.adder(c, a)
		for _, i := range at {
			if i == table.None {
				c.AddMissing()
			} else {
				add(i)
			}
		}
	}
}

// appendItems lists the items of one list. A null one is empty.
func appendItems(items []int, lists array.ListLike, i int) []int {
	if i == table.None {
		return items
	}
	lo, hi := lists.ValueOffsets(i)
	if lo < 0 || hi < lo || hi > int64(lists.ListValues().Len()) {
		damage.Malformed("a list lies outside its column")
	}
	table.RequireBatch(len(items) + int(hi-lo))
	for item := lo; item < hi; item++ {
		items = append(items, int(item))
	}
	return items
}

// adder returns a function that adds one element of an array of scalars to a column.
func (leaf *Leaf) adder(c *table.Column, a arrow.Array) func(i int) {
	switch a := a.(type) {
	case *array.Float64:
		return func(i int) { c.AddNumber(a.Value(i)) }
	case *array.Float32:
		return func(i int) { c.AddNumber(float64(a.Value(i))) }
	case *array.Float16:
		return func(i int) { c.AddHalf(a.Value(i).Uint16()) }
	case *array.Decimal128:
		return func(i int) { c.AddDecimal(a.Value(i).BigInt(), leaf.scale) }
	case *array.Decimal256:
		return func(i int) { c.AddDecimal(a.Value(i).BigInt(), leaf.scale) }
	case *array.Uint64:
		return func(i int) { c.AddUnsigned(a.Value(i)) }
	case *array.Boolean:
		return func(i int) { c.AddFlag(a.Value(i)) }
	case *array.Null:
		return func(int) { c.AddMissing() }
	case interface{ Value(int) string }:
		return func(i int) { c.AddText(a.Value(i)) }
	case interface{ Value(int) []byte }:
		if leaf.Kind == table.Binary {
			return func(i int) { c.AddBytes(a.Value(i)) }
		}
		return func(i int) {
			digits := slices.Clone(a.Value(i))
			slices.Reverse(digits)
			c.AddDecimal(table.Signed(digits), leaf.scale)
		}
	}
	value := integers(a)
	return func(i int) { c.AddInteger(value(i), leaf.Unit) }
}

// integers reads an array of integers or times, all of which are stored as integers of their width.
func integers(a arrow.Array) func(i int) int64 {
	if a.Len() == 0 {
		return nil
	}
	data, first := slices.Clip(a.Data().Buffers()[1].Bytes()), a.Data().Offset()
	switch a.DataType().ID() {
	case arrow.UINT8:
		return widened(arrow.Uint8Traits.CastFromBytes(data)[first:])
	case arrow.UINT16:
		return widened(arrow.Uint16Traits.CastFromBytes(data)[first:])
	case arrow.UINT32:
		return widened(arrow.Uint32Traits.CastFromBytes(data)[first:])
	case arrow.INT8:
		return widened(arrow.Int8Traits.CastFromBytes(data)[first:])
	case arrow.INT16:
		return widened(arrow.Int16Traits.CastFromBytes(data)[first:])
	case arrow.INT32, arrow.DATE32, arrow.TIME32:
		return widened(arrow.Int32Traits.CastFromBytes(data)[first:])
	}
	return widened(arrow.Int64Traits.CastFromBytes(data)[first:])
}

func widened[T uint8 | uint16 | uint32 | int8 | int16 | int32 | int64](values []T) func(i int) int64 {
	return func(i int) int64 { return int64(values[i]) }
}

package arrowfile

import (
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/table"
)

// readSpan is read for consecutive elements, which need no list of them while they are plain numbers.
func (leaf *Leaf) readSpan(c *table.Column, a arrow.Array, lo, hi int, path []int, depth int) {
	switch a := a.(type) {
	case *array.Struct:
		if a.NullN() == 0 {
			leaf.readSpan(c, a.Field(path[0]), lo, hi, path[1:], depth)
			return
		}
	case *array.List, *array.LargeList, *array.FixedSizeList:
		if lists := a.(array.ListLike); a.NullN() == 0 && lo < hi {
			first, end := itemsOf(lists, lo).Lo, 0
			for i := lo; i < hi; i++ {
				end = itemsOf(lists, i).Hi
				c.Offsets[depth] = append(c.Offsets[depth], end-first)
			}
			table.RequireBatch(end - first)
			leaf.readSpan(c, lists.ListValues(), first, end, path, depth+1)
			return
		}
	}
	if add := leaf.bulkAdder(c, a); add != nil && (a.NullN() == 0 || !c.IsNames()) {
		add(lo, hi)
		markNulls(c.Values, a, lo)
		return
	}
	leaf.read(c, a, table.Span(lo, hi), path, depth)
}

// markNulls makes the values missing that are null in an array, from its element lo on.
func markNulls(values []float64, a arrow.Array, lo int) {
	if a.NullN() == 0 {
		return
	}
	const perByte = 8
	valid, first := slices.Clip(a.NullBitmapBytes()), a.Data().Offset()+lo
	for at := first / perByte; at*perByte < first+len(values); at++ {
		for nulls := ^valid[at]; nulls != 0; nulls &= nulls - 1 {
			if i := at*perByte + bits.TrailingZeros8(nulls) - first; i >= 0 && i < len(values) {
				values[i] = math.NaN()
			}
		}
	}
}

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
	own := itemsOf(lists, i)
	table.RequireBatch(len(items) + own.Len())
	for item := own.Lo; item < own.Hi; item++ {
		items = append(items, item)
	}
	return items
}

func itemsOf(lists array.ListLike, i int) table.Range {
	lo, hi := lists.ValueOffsets(i)
	if lo < 0 || hi < lo || hi > int64(lists.ListValues().Len()) {
		damage.Malformed("a list lies outside its column")
	}
	return table.Range{Lo: int(lo), Hi: int(hi)}
}

// adder returns a function that adds one element of an array of scalars to a column.
func (leaf *Leaf) adder(c *table.Column, a arrow.Array) func(i int) {
	switch a := a.(type) {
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
	add := leaf.bulkAdder(c, a)
	return func(i int) { add(i, i+1) }
}

// bulkAdder returns a function that adds a range of an array of numbers or times to a column, or nil for other types.
func (leaf *Leaf) bulkAdder(c *table.Column, a arrow.Array) func(lo, hi int) {
	switch a.DataType().ID() {
	case arrow.FLOAT64:
		return adderOf[float64](c, a, table.One)
	case arrow.FLOAT32:
		return adderOf[float32](c, a, table.One)
	case arrow.UINT8:
		return adderOf[uint8](c, a, leaf.Unit)
	case arrow.UINT16:
		return adderOf[uint16](c, a, leaf.Unit)
	case arrow.UINT32:
		return adderOf[uint32](c, a, leaf.Unit)
	case arrow.INT8:
		return adderOf[int8](c, a, leaf.Unit)
	case arrow.INT16:
		return adderOf[int16](c, a, leaf.Unit)
	case arrow.INT32, arrow.DATE32, arrow.TIME32:
		return adderOf[int32](c, a, leaf.Unit)
	case arrow.INT64, arrow.DATE64, arrow.TIME64, arrow.TIMESTAMP, arrow.DURATION:
		return adderOf[int64](c, a, leaf.Unit)
	}
	return nil
}

func adderOf[T table.Number](c *table.Column, a arrow.Array, unit table.Unit) func(lo, hi int) {
	values := valuesOf[T](a)
	return func(lo, hi int) { table.AddNumbers(c, values[lo:hi], unit) }
}

// valuesOf returns a view of an array's numbers, which ends where its buffer does.
func valuesOf[T table.Number](a arrow.Array) []T {
	if a.Len() == 0 {
		return nil
	}
	return arrow.GetData[T](slices.Clip(a.Data().Buffers()[1].Bytes()))[a.Data().Offset():]
}

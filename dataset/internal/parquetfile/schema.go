package parquetfile

import (
	"encoding/binary"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"example.com/planner/dataset/internal/table"
)

// A leaf is how one column is stored.
type leaf struct {
	// lists holds, for each level of lists, the definition level from which a value is in an item of it.
	lists []int
	// defined is the definition level of a value that is not null.
	defined int
	add     func(*table.Column, parquet.Value)
	// unit is set for plain numbers and times, which can be added in bulk.
	unit table.Unit
}

// addFields adds the leaves under a node. The wrappers inside a list, "list" and
// "element", add nothing to a name; wrappers says how many such levels may follow.
func (t *parquetTable) addFields(node *parquet.Column, name string, lists []int, wrappers int) {
	if node.Repeated() {
		lists = append(slices.Clip(lists), node.MaxDefinitionLevel())
	}
	_, isList := annotation(node).(*format.ListType)
	switch {
	case node.Leaf():
		f := table.Field{Name: name, Depth: len(lists)}
		l := leaf{lists: lists, defined: node.MaxDefinitionLevel()}
		l.add = l.describe(&f, node)
		t.leaves = append(t.leaves, l)
		t.Fields = append(t.Fields, f)
		return
	case isList:
		wrappers = 2
	case wrappers == 2 && len(node.Columns()) == 1:
		wrappers = 1
	default:
		wrappers = 0
	}
	for _, child := range node.Columns() {
		childName := name
		if wrappers == 0 {
			childName += "." + child.Name()
		}
		t.addFields(child, childName, lists, wrappers)
	}
}

func annotation(node *parquet.Column) format.LogicalTypeValue {
	if logical := node.Type().LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

// describe sets a field's type, and returns how to add its values to a column.
func (l *leaf) describe(f *table.Field, node *parquet.Column) func(*table.Column, parquet.Value) {
	f.Kind, f.TypeName = table.Numeric, strings.ToLower(node.Type().Kind().String())
	switch logical := annotation(node).(type) {
	case *format.StringType, *format.EnumType:
		f.Kind, f.TypeName = table.Textual, "text"
		return func(c *table.Column, v parquet.Value) { c.AddText(string(v.ByteArray())) }
	case *format.NullType:
		return func(c *table.Column, _ parquet.Value) { c.AddMissing() }
	case *format.Float16Type:
		f.TypeName = "float16"
		return func(c *table.Column, v parquet.Value) { c.AddHalf(binary.LittleEndian.Uint16(v.ByteArray())) }
	case *format.DecimalType:
		f.TypeName = "decimal"
		return func(c *table.Column, v parquet.Value) { c.AddDecimal(digits(v), int(logical.Scale)) }
	case *format.DateType:
		return l.clock(f, table.Day)
	case *format.TimeType:
		return l.clock(f, unitOf(logical.Unit))
	case *format.TimestampType:
		return l.clock(f, unitOf(logical.Unit))
	case *format.IntType:
		if mask := ^uint64(0) >> (64 - logical.BitWidth); !logical.IsSigned {
			return func(c *table.Column, v parquet.Value) { c.AddUnsigned(v.Uint64() & mask) }
		}
	}
	switch node.Type().Kind() {
	case parquet.Boolean:
		return func(c *table.Column, v parquet.Value) { c.AddFlag(v.Boolean()) }
	case parquet.Float:
		f.TypeName, l.unit = "float32", table.One
		return func(c *table.Column, v parquet.Value) { c.AddNumber(float64(v.Float())) }
	case parquet.Double:
		f.TypeName, l.unit = "float64", table.One
		return func(c *table.Column, v parquet.Value) { c.AddNumber(v.Double()) }
	case parquet.Int32, parquet.Int64:
		l.unit = table.One
		return func(c *table.Column, v parquet.Value) { c.AddInteger(integer(v), table.One) }
	case parquet.Int96: // nanoseconds of the day, and the Julian day
		const epoch = 2440588
		f.Kind, f.TypeName = table.Clock, "time"
		return func(c *table.Column, v parquet.Value) {
			stamp := v.Int96()
			c.AddNumber((float64(stamp[2])-epoch)*table.Day.Times + float64(stamp.Int64())/float64(time.Second))
		}
	}
	f.Kind, f.TypeName = table.Binary, "binary"
	return func(c *table.Column, v parquet.Value) { c.AddBytes(v.ByteArray()) }
}

func (l *leaf) clock(f *table.Field, unit table.Unit) func(*table.Column, parquet.Value) {
	f.Kind, f.TypeName, l.unit = table.Clock, "time", unit
	return func(c *table.Column, v parquet.Value) { c.AddInteger(integer(v), unit) }
}

func unitOf(unit format.TimeUnit) table.Unit {
	return table.Unit{Times: 1, Over: float64(time.Second / unit.Value.Duration())}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func digits(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(integer(v))
	}
	return table.Signed(v.ByteArray())
}

package arrowfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"example.com/planner/dataset/internal/columnar"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/table"
)

// Slots of Schema, Field, Int and Decimal, and members of the Type union, in Arrow's Schema.fbs.
const (
	schemaEndianness, schemaFields, schemaMetadata                        = 0, 1, 2
	fieldTypeID, fieldType, fieldDictionary, fieldChildren, fieldMetadata = 2, 3, 4, 5, 6
	intBits, decimalPrecision, decimalScale, decimalBits                  = 0, 0, 1, 2
	typeInt, typeDecimal, typeFixedBinary                                 = 2, 7, 15
)

// Schema is a table's fields, and the arrays that its messages consist of.
type Schema struct {
	Leaves          []Leaf
	Problem         []byte
	nodes           []nodeType
	dictionaryNodes map[int64][]nodeType
}

// A Leaf is one field of the table. A struct's members are named parent.member.
type Leaf struct {
	table.Field
	Scalar columnar.Scalar
	// alone is the type of its column, without the other members of structs.
	alone arrow.DataType
	// nodes are the arrays of a record batch on the way down to it.
	nodes []int
	// dictionaries go on from there, outermost first.
	dictionaries []dictionaryUse
}

type dictionaryUse struct {
	id    int64
	nodes []int
}

// ParseSchema reads a schema message, as Parquet files embed it. It must run under damage.Catch.
func ParseSchema(message []byte) *Schema {
	return parseSchema(flatRoot(message[len(Continuation)+4:]).table(messageContent))
}

func parseSchema(encoded *flat) *Schema {
	if encoded.uint8(schemaEndianness) != 0 {
		damage.Unsupported("it is big-endian; write it again on a little-endian machine")
	}
	columns, budget := encoded.tables(schemaFields), table.MaxColumns
	for _, column := range columns {
		vet(column, 0, &budget)
	}
	s := &Schema{dictionaryNodes: map[int64][]nodeType{}}
	for _, entry := range encoded.tables(schemaMetadata) {
		if string(entry.vector(0, 1)) == table.ProblemKey {
			s.Problem = entry.vector(1, 1)
		}
	}
	b := flatbuffers.NewBuilder(len(encoded.t.Bytes) + 64)
	start := b.CreateByteVector(encoded.t.Bytes) - 4 // a builder counts from the end
	reader := damage.Must(ipc.NewReaderFromMessageReader(&queue{finishMessage(b, ipc.MessageSchema, start-encoded.t.Pos, nil)}))
	for i, column := range reader.Schema().Fields() {
		for _, leaf := range s.walk(nodeType{column.Type, true}, columns[i], &s.nodes) {
			leaf.Name = column.Name + leaf.Name
			s.Leaves = append(s.Leaves, leaf)
		}
	}
	return s
}

// vet checks the lengths that the Arrow module allocates from. It also relabels the types that came
// after version 15, which would make it refuse the whole file, as binary of a fixed width.
func vet(f *flat, depth int, budget *int) {
	if *budget--; *budget < 0 || depth > table.MaxNesting {
		damage.Unsupported("it has more than %d columns, or types nested deeper than %d; export fewer columns", table.MaxColumns, table.MaxNesting)
	}
	f.vector(fieldMetadata, 4)
	switch id, t := f.uint8(fieldTypeID), f.table(fieldType); {
	case id == typeDecimal && isShortDecimal(t):
		t.t.MutateInt32Slot(vtableOffset(decimalPrecision), int32(t.int32(decimalBits)/8)) // where binary has its width
		fallthrough
	case id == typeInt && t.int32(intBits) == 128:
		f.t.MutateByteSlot(vtableOffset(fieldTypeID), typeFixedBinary)
	}
	for _, child := range f.tables(fieldChildren) {
		vet(child, depth+1, budget)
	}
}

func isShortDecimal(t *flat) bool { return t.int32(decimalBits) == 32 || t.int32(decimalBits) == 64 }

// walk adds an array and its children to nodes, and returns the leaves under it.
func (s *Schema) walk(t nodeType, encoded *flat, nodes *[]nodeType) (leaves []Leaf) {
	own := []int{len(*nodes)}
	*nodes = append(*nodes, t)
	switch t := t.DataType.(type) {
	case *arrow.DictionaryType:
		var values []nodeType
		id := encoded.table(fieldDictionary).int64(0) // which the module's types leave out
		for _, leaf := range s.walk(nodeType{t.ValueType, true}, encoded, &values) {
			leaf.dictionaries = slices.Concat([]dictionaryUse{{id, leaf.nodes}}, leaf.dictionaries)
			leaf.nodes, leaf.alone = own, &arrow.DictionaryType{IndexType: t.IndexType, ValueType: leaf.alone}
			leaves = append(leaves, leaf)
		}
		s.dictionaryNodes[id] = values
		return leaves
	case arrow.NestedType:
		children := encoded.tables(fieldChildren)
		for i, child := range t.Fields() {
			under := s.walk(nodeType{DataType: child.Type}, children[i], nodes)
			if t.ID() == arrow.RUN_END_ENCODED && i == 0 { // the ends belong to every leaf
				own, under = append(own, own[0]+1), nil
			}
			for _, leaf := range under {
				leaf.nodes = slices.Concat(own, leaf.nodes)
				leaves = append(leaves, leaf.within(t, child.Name))
			}
		}
		if t.ID() != arrow.MAP && !arrow.IsUnion(t.ID()) {
			return leaves
		}
	}
	leaf := Leaf{alone: t.DataType, nodes: own}
	leaf.Kind, leaf.TypeName, leaf.Scalar = valueType(t.DataType, encoded.table(fieldType))
	leaf.TypeName = cmp.Or(leaf.TypeName, leaf.Scalar.String())
	return []Leaf{leaf}
}

// within returns a leaf of a child as a leaf of its parent.
func (leaf Leaf) within(parent arrow.DataType, child string) Leaf {
	if _, isList := parent.(arrow.ListLikeType); isList {
		leaf.Depth++
	}
	switch parent := parent.(type) {
	case *arrow.StructType:
		leaf.Name, leaf.alone = "."+child+leaf.Name, arrow.StructOf(arrow.Field{Type: leaf.alone})
	case *arrow.RunEndEncodedType:
		leaf.alone = arrow.RunEndEncodedOf(parent.RunEnds(), leaf.alone)
	case *arrow.ListType:
		leaf.alone = arrow.ListOf(leaf.alone)
	case *arrow.LargeListType:
		leaf.alone = arrow.LargeListOf(leaf.alone)
	case *arrow.FixedSizeListType:
		leaf.alone = arrow.FixedSizeListOf(parent.Len(), leaf.alone)
	case *arrow.ListViewType:
		leaf.alone = arrow.ListViewOf(leaf.alone)
	case *arrow.LargeListViewType:
		leaf.alone = arrow.LargeListViewOf(leaf.alone)
	}
	return leaf
}

// valueType returns no name where the scalar's is right.
func valueType(t arrow.DataType, encoded *flat) (table.Kind, string, columnar.Scalar) {
	var s columnar.Scalar
	if fixed, ok := t.(arrow.FixedWidthDataType); ok {
		s.Width = fixed.BitWidth() / 8
	}
	switch t := t.(type) {
	case *arrow.NullType, *arrow.BooleanType:
		return table.Numeric, t.Name(), s
	case *arrow.StringType, *arrow.LargeStringType, *arrow.StringViewType:
		return table.Textual, "text", s
	case *arrow.Date32Type:
		return table.Clock, "date", columnar.Scalar{Width: 4, Seconds: 86400}
	case *arrow.Date64Type:
		return table.Clock, "date", columnar.Scalar{Width: 8, Exponent: -3}
	case arrow.TemporalWithUnit:
		return table.Clock, strings.TrimRight(t.Name(), "2346"), columnar.Scalar{Width: s.Width, Exponent: -3 * int(t.TimeUnit())}
	case arrow.DecimalType:
		return table.Numeric, "", columnar.Scalar{Class: columnar.Decimal, Width: s.Width, Exponent: -int(t.GetScale())}
	case *arrow.FixedSizeBinaryType:
		if isShortDecimal(encoded) && s.Width == encoded.int32(decimalBits)/8 {
			return table.Numeric, "", columnar.Scalar{Class: columnar.Decimal, Width: s.Width, Exponent: -encoded.int32(decimalScale)}
		}
	}
	switch id := t.ID(); {
	case arrow.IsUnsignedInteger(id):
		s.Class = columnar.Unsigned
	case arrow.IsFloating(id) || id == arrow.FLOAT16:
		s.Class = columnar.Floating
	case !arrow.IsInteger(id):
		return table.Opaque, t.Name(), columnar.Scalar{}
	}
	return table.Numeric, "", s
}

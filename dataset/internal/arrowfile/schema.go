package arrowfile

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/table"
)

// Slots of Schema, Field, Int and Decimal, and members of the Type union, in Arrow's Schema.fbs.
const (
	schemaFields, schemaMetadata                         = 1, 2
	fieldTypeID, fieldType, fieldChildren, fieldMetadata = 2, 3, 5, 6
	intBits, decimalPrecision, decimalScale, decimalBits = 0, 0, 1, 2
	typeInt, typeDecimal, typeFixedBinary                = 2, 7, 15
)

// Schema is a table's fields.
type Schema struct {
	Leaves  []Leaf
	Problem []byte
	encoded flat
}

// A Leaf is one field of the table. A struct's members are named parent.member.
type Leaf struct {
	table.Field
	// Unit is what an integer counts, in seconds for a time.
	Unit table.Unit
	// path is the leaf's column, and then its member of each struct.
	path []int
	// scale is that of a decimal.
	scale int
}

// ParseSchema reads a schema message, as Parquet files embed it. It must run under damage.Catch.
func ParseSchema(message []byte) *Schema {
	return parseSchema(flatRoot(message[len(Continuation)+blob.LengthBytes:]).table(messageContent))
}

func parseSchema(encoded flat) *Schema {
	columns, budget := encoded.tables(schemaFields), table.MaxColumns
	encoded.tables(schemaMetadata) // for its check of the length
	for _, column := range columns {
		vet(column, 0, &budget)
	}
	reader, err := ipc.NewReaderFromMessageReader(&feed{file: new(blob.Blob), schema: schemaMessage(encoded)})
	if err != nil {
		damage.Malformed("its schema does not decode")
	}
	s, metadata := &Schema{encoded: encoded}, reader.Schema().Metadata()
	if at := metadata.FindKey(table.ProblemKey); at >= 0 {
		s.Problem = []byte(metadata.Values()[at])
	}
	for i, column := range reader.Schema().Fields() {
		s.add(Leaf{Field: table.Field{Name: column.Name}, Unit: table.One, path: []int{i}}, column.Type, columns[i])
	}
	return s
}

// vet checks the lengths that the Arrow module allocates from. It also relabels the types that came
// after version 15, which would make it refuse the whole file, as binary of a fixed width.
func vet(f flat, depth int, budget *int) {
	*budget--
	if *budget < 0 || depth > table.MaxNesting {
		damage.Unsupported("it has more than %d columns, or types nested deeper than %d; export fewer columns",
			table.MaxColumns, table.MaxNesting)
	}
	f.tables(fieldMetadata) // for its check of the length
	switch id, t := f.GetByteSlot(slot(fieldTypeID), 0), f.table(fieldType); {
	case id == typeDecimal && shortDecimalBytes(t) > 0:
		t.MutateInt32Slot(slot(decimalPrecision), shortDecimalBytes(t)) // where binary has its width
		fallthrough
	case id == typeInt && t.GetInt32Slot(slot(intBits), 0) == 128:
		f.MutateByteSlot(slot(fieldTypeID), typeFixedBinary)
	}
	for _, child := range f.tables(fieldChildren) {
		vet(child, depth+1, budget)
	}
}

// shortDecimalBytes returns the width of a decimal of 32 or 64 bits, and otherwise 0.
func shortDecimalBytes(t flat) int32 {
	if bits := t.GetInt32Slot(slot(decimalBits), 0); bits == 32 || bits == 64 {
		return bits / 8
	}
	return 0
}

// add lists the leaves of a type.
func (s *Schema) add(leaf Leaf, t arrow.DataType, encoded flat) {
	children := encoded.tables(fieldChildren)
	switch t := t.(type) {
	case *arrow.DictionaryType:
		s.add(leaf, t.ValueType, encoded)
	case arrow.ExtensionType:
		s.add(leaf, t.StorageType(), encoded)
	case *arrow.RunEndEncodedType:
		s.add(leaf, t.Encoded(), children[1])
	case *arrow.MapType: // its entries have no fixed places
		leaf.TypeName = t.Name()
		s.Leaves = append(s.Leaves, leaf)
	case arrow.ListLikeType:
		leaf.Depth++
		s.add(leaf, t.Elem(), children[0])
	case *arrow.StructType:
		for i, child := range t.Fields() {
			member := leaf
			member.Name = leaf.Name + "." + child.Name
			member.path = append(slices.Clip(leaf.path), i)
			s.add(member, child.Type, children[i])
		}
	default:
		leaf.setType(t, encoded.table(fieldType))
		s.Leaves = append(s.Leaves, leaf)
	}
}

func (leaf *Leaf) setType(t arrow.DataType, encoded flat) {
	const perUnit = 3 // each unit of time has three more decimals
	leaf.Kind, leaf.TypeName = table.Numeric, t.Name()
	switch t := t.(type) {
	case *arrow.StringType, *arrow.LargeStringType, *arrow.StringViewType:
		leaf.Kind, leaf.TypeName = table.Textual, "text"
	case *arrow.BinaryType, *arrow.LargeBinaryType, *arrow.BinaryViewType:
		leaf.Kind = table.Binary
	case *arrow.FixedSizeBinaryType:
		if int(shortDecimalBytes(encoded)) == t.ByteWidth {
			leaf.TypeName, leaf.scale = "decimal", int(encoded.GetInt32Slot(slot(decimalScale), 0))
		} else {
			leaf.Kind = table.Binary
		}
	case arrow.DecimalType:
		leaf.scale = int(t.GetScale())
	case *arrow.Date32Type:
		leaf.Kind, leaf.TypeName, leaf.Unit = table.Clock, "date", table.Day
	case *arrow.Date64Type:
		leaf.Kind, leaf.TypeName, leaf.Unit = table.Clock, "date", table.Millisecond
	case arrow.TemporalWithUnit:
		leaf.Kind, leaf.TypeName = table.Clock, strings.TrimRightFunc(t.Name(), unicode.IsDigit)
		leaf.Unit.Over = math.Pow10(perUnit * int(t.TimeUnit()))
	case *arrow.NullType, *arrow.BooleanType, *arrow.Float16Type:
	default:
		if !arrow.IsInteger(t.ID()) && !arrow.IsFloating(t.ID()) {
			leaf.Kind = table.Opaque
		}
	}
}

package dataset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// problemKey is the metadata key that holds a problem's YAML.
const problemKey = "planner.problem"

// Slots of Field, Int and Decimal, and members of the Type union, in Arrow's Schema.fbs.
const (
	fieldTypeID, fieldType, fieldDictionary, fieldChildren, fieldMetadata = 2, 3, 4, 5, 6
	intBits, decimalPrecision, decimalScale, decimalBits                  = 0, 0, 1, 2
	typeInt, typeDecimal, typeFixedBinary                                 = 2, 7, 15
)

// An ipcSchema has top-level columns, the roots. Each field of the table is a leaf under one.
type ipcSchema struct {
	encoded      []byte
	roots        []*flat
	types        []arrow.DataType
	fields       []field
	columns      []ipcColumn
	dictionaries map[int64]dictionaryUse
	problem      []byte
	nodes        int
}

type ipcColumn struct {
	root int
	arrowColumn
}

type dictionaryUse struct {
	values arrow.DataType
	roots  []int
}

func parseIPCSchema(schema *flat) *ipcSchema {
	if schema.uint8(0) != 0 {
		panic(unsupportedError("it is big-endian; write it again on a little-endian machine"))
	}
	s := &ipcSchema{encoded: schema.t.Bytes, roots: schema.tables(1), dictionaries: map[int64]dictionaryUse{}}
	all := make([]int, len(s.roots))
	for i, root := range s.roots {
		all[i] = i
		s.vet(root, 0)
	}
	for i, root := range newIPCDecoder(s.message(all)).reader.Schema().Fields() {
		s.types = append(s.types, root.Type)
		s.addDictionaries(root.Type, s.roots[i], i)
		s.addFields(root.Type, s.roots[i], field{name: root.Name}, ipcColumn{root: i})
	}
	for _, entry := range schema.tables(2) {
		if entry.text(0) == problemKey {
			s.problem = entry.vector(1, 1)
		}
	}
	return s
}

// vet checks the lengths that the library allocates from. It also relabels the types that came after
// version 15, which would make it refuse the whole file, as binary of a fixed width.
func (s *ipcSchema) vet(f *flat, depth int) {
	if s.nodes++; s.nodes > MaxColumns || depth > maxNesting {
		panic(unsupportedError(fmt.Sprintf("it has more than %d columns, or types nested deeper than %d; export fewer columns", MaxColumns, maxNesting)))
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
		s.vet(child, depth+1)
	}
}

func isShortDecimal(t *flat) bool { return t.int32(decimalBits) == 32 || t.int32(decimalBits) == 64 }

// message returns a schema message with only some roots, which refers to them in a copy of the original.
func (s *ipcSchema) message(roots []int) *ipc.Message {
	b := flatbuffers.NewBuilder(len(s.encoded) + 4*len(roots) + 128)
	start := b.CreateByteVector(s.encoded) - 4 // a builder counts from the end
	b.StartVector(4, len(roots), 4)
	for _, root := range slices.Backward(roots) {
		b.PrependUOffsetT(start - s.roots[root].t.Pos)
	}
	fields := b.EndVector(len(roots))
	b.StartObject(2)
	b.PrependUOffsetTSlot(1, fields, 0)
	schema := b.EndObject()
	b.StartObject(3)
	b.PrependByteSlot(1, byte(ipc.MessageSchema), 0)
	b.PrependUOffsetTSlot(2, schema, 0)
	b.Finish(b.EndObject())
	return ipc.NewMessage(memory.NewBufferBytes(b.FinishedBytes()), memory.NewBufferBytes(nil))
}

// addDictionaries notes the IDs under a root, which the library's types leave out.
func (s *ipcSchema) addDictionaries(t arrow.DataType, encoded *flat, root int) {
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		id := encoded.table(fieldDictionary).int64(0)
		t = dictionary.ValueType
		s.dictionaries[id] = dictionaryUse{t, append(s.dictionaries[id].roots, root)}
	}
	if nested, ok := t.(arrow.NestedType); ok {
		children := encoded.tables(fieldChildren)
		for i, child := range nested.Fields() {
			s.addDictionaries(child.Type, children[i], root)
		}
	}
}

// addFields adds the leaves under t. A struct's members are named parent.member.
func (s *ipcSchema) addFields(t arrow.DataType, encoded *flat, f field, c ipcColumn) {
	children := encoded.tables(fieldChildren)
	switch t := t.(type) {
	case *arrow.StructType:
		parent, members := f.name, slices.Clip(c.members)
		for i, member := range t.Fields() {
			f.name, c.members = parent+"."+member.Name, append(members, i)
			s.addFields(member.Type, children[i], f, c)
		}
	case *arrow.ListType, *arrow.LargeListType, *arrow.FixedSizeListType, *arrow.ListViewType, *arrow.LargeListViewType:
		f.depth++
		s.addFields(t.(arrow.ListLikeType).Elem(), children[0], f, c)
	case *arrow.RunEndEncodedType:
		s.addFields(t.Encoded(), children[1], f, c)
	case *arrow.DictionaryType:
		s.addFields(t.ValueType, encoded, f, c)
	default:
		if f.kind, f.typeName, c.scalar = arrowType(t, encoded.table(fieldType)); f.typeName == "" {
			f.typeName = c.scalar.String()
		}
		s.fields, s.columns = append(s.fields, f), append(s.columns, c)
	}
}

func arrowType(t arrow.DataType, encoded *flat) (kind, string, scalar) {
	var s scalar
	if fixed, ok := t.(arrow.FixedWidthDataType); ok {
		s.width = fixed.BitWidth() / 8
	}
	switch t := t.(type) {
	case *arrow.NullType, *arrow.BooleanType:
		return numeric, t.Name(), scalar{}
	case *arrow.StringType, *arrow.LargeStringType, *arrow.StringViewType:
		return textual, "text", scalar{}
	case *arrow.Date32Type:
		return clock, "date", scalar{width: 4, seconds: 86400}
	case *arrow.Date64Type:
		return clock, "date", scalar{width: 8, exponent: -3}
	case arrow.TemporalWithUnit:
		return clock, strings.TrimRight(t.Name(), "2346"), scalar{width: s.width, exponent: -3 * int(t.TimeUnit())}
	case arrow.DecimalType:
		return numeric, "", scalar{class: decimal, width: s.width, exponent: -int(t.GetScale())}
	case *arrow.FixedSizeBinaryType:
		if isShortDecimal(encoded) && s.width == encoded.int32(decimalBits)/8 {
			return numeric, "", scalar{class: decimal, width: s.width, exponent: -encoded.int32(decimalScale)}
		}
	}
	switch id := t.ID(); {
	case arrow.IsUnsignedInteger(id):
		s.class = unsigned
	case arrow.IsFloating(id) || id == arrow.FLOAT16:
		s.class = floating
	case !arrow.IsInteger(id):
		return opaque, t.Name(), scalar{}
	}
	return numeric, "", s
}

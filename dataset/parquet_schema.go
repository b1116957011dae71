package dataset

import (
	"cmp"
	"fmt"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

// Field numbers of SchemaElement, in parquet.thrift.
const (
	elementType = iota + 1
	elementLength
	elementRepetition
	elementName
	elementChildren
	elementConverted
	elementScale
	elementLogical = 10
)

// Members of the LogicalType union.
const (
	logicalDecimal   = 5
	logicalTime      = 7
	logicalTimestamp = 8
	logicalFloat16   = 15
)

// A parquetLeaf is how one column is stored.
type parquetLeaf struct {
	physical parquet.Type
	scalar   scalar // of the values, once they are plain and little-endian
	// defined is the definition level of a value that is not null.
	defined int
	// lists has, for each level of lists, the definition level at which a list has an item.
	lists []int
}

type parquetSchema struct {
	elements []thriftStruct // those not yet visited, depth first
	fields   []field
	leaves   []parquetLeaf
}

func parseParquetSchema(elements []thriftStruct) *parquetSchema {
	if len(elements) > 4*MaxColumns {
		panic(unsupportedError(fmt.Sprintf("it has more than %d columns; export fewer", MaxColumns)))
	}
	s := &parquetSchema{elements: elements[1:]}
	for range elements[0].int(elementChildren, 0) {
		s.visit("", parquetLeaf{}, 0, 0)
	}
	if len(s.elements) > 0 {
		malformed("its schema has columns left over")
	}
	return s
}

// convertedType returns the older form of an element's annotation.
func convertedType(e thriftStruct) schema.ConvertedType {
	return schema.ConvertedType(e.int(elementConverted, int(schema.ConvertedTypes.None)))
}

// visit adds the leaves under the next element. The wrappers inside a list, "list" and
// "element", add nothing to a name; wrappers says how many such levels may follow.
func (s *parquetSchema) visit(name string, leaf parquetLeaf, wrappers, depth int) {
	if depth > maxNesting {
		malformed("its schema is nested too deeply")
	}
	e := s.elements[0]
	s.elements = s.elements[1:]
	if depth == 0 {
		name = e.text(elementName)
	} else if wrappers == 0 {
		name += "." + e.text(elementName)
	}
	switch parquet.Repetition(e.int(elementRepetition, 0)) {
	case parquet.Repetitions.Optional:
		leaf.defined++
	case parquet.Repetitions.Repeated:
		leaf.defined++
		leaf.lists = append(leaf.lists[:len(leaf.lists):len(leaf.lists)], leaf.defined)
	}
	children := e.int(elementChildren, 0)
	if _, typed := e[elementType]; typed && children == 0 {
		f := field{name: name, depth: len(leaf.lists)}
		leaf.physical = parquet.Type(e.int(elementType, 0))
		f.kind, f.typeName, leaf.scalar = parquetType(e, leaf.physical)
		f.typeName = cmp.Or(f.typeName, leaf.scalar.String())
		s.fields, s.leaves = append(s.fields, f), append(s.leaves, leaf)
		return
	}
	switch {
	case convertedType(e) == schema.ConvertedTypes.List:
		wrappers = 2
	case wrappers == 2 && children == 1:
		wrappers = 1
	default:
		wrappers = 0
	}
	for range children {
		s.visit(name, leaf, wrappers, depth+1)
	}
}

func parquetType(e thriftStruct, physical parquet.Type) (kind, string, scalar) {
	converted, logical := convertedType(e), e.member(elementLogical)
	isDecimal := converted == schema.ConvertedTypes.Decimal || logical.choice() == logicalDecimal
	scale := logical.member(logicalDecimal).int(1, e.int(elementScale, 0))
	switch length := e.int(elementLength, 0); physical {
	case parquet.Types.Boolean:
		return numeric, "bool", scalar{class: unsigned, width: 1}
	case parquet.Types.Float, parquet.Types.Double:
		return numeric, "", scalar{class: floating, width: physical.ByteSize()}
	case parquet.Types.Int96:
		return clock, "timestamp", scalar{width: 8, exponent: -9}
	case parquet.Types.Int32, parquet.Types.Int64:
		if isDecimal {
			return numeric, "", scalar{class: decimal, width: physical.ByteSize(), exponent: -scale}
		}
		return parquetInteger(converted, logical, scalar{width: physical.ByteSize()})
	case parquet.Types.ByteArray:
		if converted == schema.ConvertedTypes.UTF8 || converted == schema.ConvertedTypes.Enum {
			return textual, "text", scalar{}
		}
	case parquet.Types.FixedLenByteArray:
		if isDecimal && length >= 1 && length <= 32 {
			return numeric, "", scalar{class: decimal, width: length, exponent: -scale}
		} else if logical.choice() == logicalFloat16 {
			return numeric, "", scalar{class: floating, width: 2}
		}
	}
	return opaque, "binary", scalar{}
}

func parquetInteger(converted schema.ConvertedType, logical thriftStruct, s scalar) (kind, string, scalar) {
	types := &schema.ConvertedTypes
	switch choice := logical.choice(); {
	case choice == logicalTime || choice == logicalTimestamp:
		s.exponent = -3 * int(logical.member(choice).member(2).choice())
	case converted == types.TimeMillis || converted == types.TimestampMillis:
		s.exponent = -3
	case converted == types.TimeMicros || converted == types.TimestampMicros:
		s.exponent = -6
	case converted == types.Date:
		s.seconds = 86400
	case converted >= types.Uint8 && converted <= types.Uint64:
		s.class = unsigned
		fallthrough
	default:
		return numeric, "", s
	}
	return clock, "time", s
}

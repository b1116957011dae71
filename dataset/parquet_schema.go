package dataset

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

// parseFooter takes the steps of metadata.NewFileMetaData, with checks between them.
func parseFooter(data []byte) *metadata.FileMetaData {
	footer := &metadata.FileMetaData{}
	readThrift(&footer.FileMetaData, data)
	elements, children := footer.GetSchema(), 0
	if len(elements) > 4*MaxColumns {
		panic(unsupportedError(fmt.Sprintf("it has more than %d columns; export fewer", MaxColumns)))
	}
	for _, e := range elements {
		children += max(int(e.GetNumChildren()), 0)
		if e.IsSetLogicalType() && e.LogicalType.CountSetFieldsLogicalType() == 0 {
			e.LogicalType = nil // one that came after version 15, and would make it refuse the file
		}
	}
	if children != len(elements)-1 {
		malformed("its schema has %d of %d columns", len(elements)-1, children)
	}
	footer.Schema = schema.NewSchema(must(schema.FromParquet(elements)).(*schema.GroupNode))
	return footer
}

// A parquetLeaf is how one column is stored.
type parquetLeaf struct {
	arrowColumn
	column *schema.Column
	levels file.LevelInfo
	lists  []file.LevelInfo // outermost first
}

// addFields adds the leaves under a node. The wrappers inside a list, "list" and
// "element", add nothing to a name; wrappers says how many such levels may follow.
func (t *parquetTable) addFields(s *schema.Schema, node schema.Node, name string, leaf parquetLeaf, wrappers int) {
	ancestor := leaf.levels.RepeatedAncestorDefLevel
	if leaf.levels.Increment(node); leaf.levels.DefLevel > maxNesting {
		malformed("its schema is nested too deeply")
	}
	if node.RepetitionType() == parquet.Repetitions.Repeated {
		list := leaf.levels
		list.RepeatedAncestorDefLevel = ancestor
		leaf.lists = append(slices.Clip(leaf.lists), list)
	}
	group, isGroup := node.(*schema.GroupNode)
	switch {
	case !isGroup:
		f := field{name: name, depth: len(leaf.lists)}
		leaf.column = s.Column(len(t.leaves))
		f.kind, f.typeName, leaf.scalar = parquetType(leaf.column)
		f.typeName = cmp.Or(f.typeName, leaf.scalar.String())
		t.fields, t.leaves = append(t.fields, f), append(t.leaves, leaf)
		return
	case group.ConvertedType() == schema.ConvertedTypes.List:
		wrappers = 2
	case wrappers == 2 && group.NumFields() == 1:
		wrappers = 1
	default:
		wrappers = 0
	}
	for i := range group.NumFields() {
		child, childName := group.Field(i), name
		if wrappers == 0 {
			childName += "." + child.Name()
		}
		t.addFields(s, child, childName, leaf, wrappers)
	}
}

func storedWidth(c *schema.Column) int {
	if c.PhysicalType() == parquet.Types.FixedLenByteArray {
		return c.TypeLength()
	}
	return c.PhysicalType().ByteSize()
}

func parquetType(c *schema.Column) (kind, string, scalar) {
	physical, s := c.PhysicalType(), scalar{width: storedWidth(c)}
	switch logical := c.LogicalType().(type) {
	case schema.StringLogicalType, schema.EnumLogicalType:
		return textual, "text", scalar{}
	case schema.Float16LogicalType:
		return numeric, "", scalar{class: floating, width: 2}
	case schema.DateLogicalType:
		return clock, "time", scalar{width: 4, seconds: 86400}
	case interface{ TimeUnit() schema.TimeUnitType }:
		return clock, "time", scalar{width: s.width, exponent: -3 * int(logical.TimeUnit()-schema.TimeUnitMillis+1)}
	case *schema.DecimalLogicalType:
		if physical != parquet.Types.ByteArray && s.width <= 32 {
			return numeric, "", scalar{class: decimal, width: s.width, exponent: -int(logical.Scale())}
		}
	case *schema.IntLogicalType:
		if !logical.IsSigned() {
			s.class = unsigned
		}
	}
	switch physical {
	case parquet.Types.Boolean:
		return numeric, "bool", scalar{class: unsigned, width: 1}
	case parquet.Types.Float, parquet.Types.Double:
		return numeric, "", scalar{class: floating, width: s.width}
	case parquet.Types.Int32, parquet.Types.Int64:
		return numeric, "", s
	case parquet.Types.Int96:
		return clock, "timestamp", scalar{width: 8, exponent: -9}
	}
	return opaque, "binary", scalar{}
}

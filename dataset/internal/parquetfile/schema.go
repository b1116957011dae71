package parquetfile

import (
	"cmp"
	"slices"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"example.com/planner/dataset/internal/columnar"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/table"
)

// parseFooter takes the steps of metadata.NewFileMetaData, with checks between them.
func parseFooter(data []byte) *metadata.FileMetaData {
	footer := &metadata.FileMetaData{}
	readThrift(&footer.FileMetaData, data)
	elements, children := footer.GetSchema(), 0
	if len(elements) > 4*table.MaxColumns {
		damage.Unsupported("it has more than %d columns; export fewer", table.MaxColumns)
	}
	for _, e := range elements {
		children += max(int(e.GetNumChildren()), 0)
		if e.IsSetLogicalType() && e.LogicalType.CountSetFieldsLogicalType() == 0 {
			e.LogicalType = nil // one that came after version 15, and would make it refuse the file
		}
	}
	if children != len(elements)-1 {
		damage.Malformed("its schema has %d of %d columns", len(elements)-1, children)
	}
	footer.Schema = schema.NewSchema(damage.Must(schema.FromParquet(elements)).(*schema.GroupNode))
	return footer
}

// A parquetLeaf is how one column is stored.
type parquetLeaf struct {
	Scalar columnar.Scalar
	column *schema.Column
	levels file.LevelInfo
	lists  []file.LevelInfo // outermost first
}

// addFields adds the leaves under a node. The wrappers inside a list, "list" and
// "element", add nothing to a name; wrappers says how many such levels may follow.
func (t *parquetTable) addFields(s *schema.Schema, node schema.Node, name string, leaf parquetLeaf, wrappers int) {
	ancestor := leaf.levels.RepeatedAncestorDefLevel
	if leaf.levels.Increment(node); leaf.levels.DefLevel > table.MaxNesting {
		damage.Malformed("its schema is nested too deeply")
	}
	if node.RepetitionType() == parquet.Repetitions.Repeated {
		list := leaf.levels
		list.RepeatedAncestorDefLevel = ancestor
		leaf.lists = append(slices.Clip(leaf.lists), list)
	}
	group, isGroup := node.(*schema.GroupNode)
	switch {
	case !isGroup:
		f := table.Field{Name: name, Depth: len(leaf.lists)}
		leaf.column = s.Column(len(t.leaves))
		f.Kind, f.TypeName, leaf.Scalar = parquetType(leaf.column)
		f.TypeName = cmp.Or(f.TypeName, leaf.Scalar.String())
		t.Fields, t.leaves = append(t.Fields, f), append(t.leaves, leaf)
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

func parquetType(c *schema.Column) (table.Kind, string, columnar.Scalar) {
	physical, s := c.PhysicalType(), columnar.Scalar{Width: storedWidth(c)}
	switch logical := c.LogicalType().(type) {
	case schema.StringLogicalType, schema.EnumLogicalType:
		return table.Textual, "text", columnar.Scalar{}
	case schema.Float16LogicalType:
		return table.Numeric, "", columnar.Scalar{Class: columnar.Floating, Width: 2}
	case schema.DateLogicalType:
		return table.Clock, "time", columnar.Scalar{Width: 4, Seconds: 86400}
	case interface{ TimeUnit() schema.TimeUnitType }:
		return table.Clock, "time", columnar.Scalar{Width: s.Width, Exponent: -3 * int(logical.TimeUnit()-schema.TimeUnitMillis+1)}
	case *schema.DecimalLogicalType:
		if physical != parquet.Types.ByteArray && s.Width <= 32 {
			return table.Numeric, "", columnar.Scalar{Class: columnar.Decimal, Width: s.Width, Exponent: -int(logical.Scale())}
		}
	case *schema.IntLogicalType:
		if !logical.IsSigned() {
			s.Class = columnar.Unsigned
		}
	}
	switch physical {
	case parquet.Types.Boolean:
		return table.Numeric, "bool", columnar.Scalar{Class: columnar.Unsigned, Width: 1}
	case parquet.Types.Float, parquet.Types.Double:
		return table.Numeric, "", columnar.Scalar{Class: columnar.Floating, Width: s.Width}
	case parquet.Types.Int32, parquet.Types.Int64:
		return table.Numeric, "", s
	case parquet.Types.Int96:
		return table.Clock, "timestamp", columnar.Scalar{Width: 8, Exponent: -9}
	}
	return table.Opaque, "binary", columnar.Scalar{}
}

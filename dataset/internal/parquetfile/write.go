package parquetfile

import (
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"example.com/planner/dataset/internal/canonical"
	"example.com/planner/dataset/internal/table"
)

type encoder struct {
	*parquet.Writer
	values []parquet.Value
}

// ordered is a group whose columns keep their order, where a parquet.Group sorts them by name.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return slices.Clone(o.fields) }

// NewEncoder begins a file. A missing value is written as null.
func NewEncoder(w io.Writer, first []canonical.Column, problem string) canonical.Encoder {
	root := ordered{Group: parquet.Group{}}
	for _, c := range first {
		node := parquet.Optional(parquet.Leaf(parquet.DoubleType))
		if c.Texts != nil {
			node = parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
		} else if c.Integers != nil {
			node = parquet.Leaf(parquet.Int64Type)
		}
		root.Group[c.Name] = node
		root.fields = append(root.fields, parquet.Group{c.Name: node}.Fields()...)
	}
	e := &encoder{Writer: parquet.NewWriter(w, parquet.NewSchema("schema", root), parquet.Compression(&parquet.Snappy))}
	if problem != "" {
		e.SetKeyValueMetadata(table.ProblemKey, problem)
	}
	return e
}

// Encode writes a row group.
func (e *encoder) Encode(columns []canonical.Column) error {
	for i, c := range columns {
		e.values = e.values[:0]
		for _, text := range c.Texts {
			e.values = append(e.values, parquet.ByteArrayValue([]byte(text)).Level(0, 0, i))
		}
		for _, n := range c.Integers {
			e.values = append(e.values, parquet.Int64Value(n).Level(0, 0, i))
		}
		for _, v := range c.Numbers {
			value := parquet.DoubleValue(v).Level(0, 1, i)
			if math.IsNaN(v) {
				value = parquet.NullValue().Level(0, 0, i)
			}
			e.values = append(e.values, value)
		}
		if _, err := e.ColumnWriters()[i].WriteRowValues(e.values); err != nil {
			return err
		}
	}
	return e.Flush()
}

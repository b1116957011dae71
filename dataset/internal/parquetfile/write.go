package parquetfile

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"example.com/planner/dataset/internal/canonical"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/par"
)

type encoder struct {
	*parquet.Writer
	// values is scratch for each worker.
	values [][]parquet.Value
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
	file := parquet.NewWriter(w, parquet.NewSchema("schema", root), parquet.Compression(&parquet.Snappy))
	e := &encoder{file, make([][]parquet.Value, par.Workers())}
	if problem != "" {
		e.SetKeyValueMetadata(table.ProblemKey, problem)
	}
	return e
}

// Encode writes a row group, with its columns on all cores.
func (e *encoder) Encode(columns []canonical.Column) error {
	err := par.Each(context.Background(), len(columns), func(worker, i int) error {
		e.values[worker] = appendValues(e.values[worker][:0], columns[i], i)
		if _, err := e.ColumnWriters()[i].WriteRowValues(e.values[worker]); err != nil {
			return err
		}
		return e.ColumnWriters()[i].Close()
	})
	if err != nil {
		return err
	}
	return e.Flush()
}

func appendValues(values []parquet.Value, c canonical.Column, index int) []parquet.Value {
	for _, text := range c.Texts {
		values = append(values, parquet.ByteArrayValue([]byte(text)).Level(0, 0, index))
	}
	for _, n := range c.Integers {
		values = append(values, parquet.Int64Value(n).Level(0, 0, index))
	}
	for _, v := range c.Numbers {
		if math.IsNaN(v) {
			values = append(values, parquet.NullValue().Level(0, 0, index))
		} else {
			values = append(values, parquet.DoubleValue(v).Level(0, 1, index))
		}
	}
	return values
}

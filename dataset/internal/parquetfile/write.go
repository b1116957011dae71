package parquetfile

import (
	"cmp"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"example.com/planner/dataset/internal/canonical"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/table"
)

// encoder writes a missing value as NaN: with nulls, the library reallocates its levels at each one, and is many times slower.
type encoder struct {
	*file.Writer
}

// catchWrite is deferred around the Parquet writer, which panics on some failed writes.
func catchWrite(err *error) {
	if caught := recover(); caught != nil {
		*err = fmt.Errorf("cannot write Parquet: %v", caught)
	}
}

// NewEncoder begins a file.
func NewEncoder(w io.Writer, first []canonical.Column, problem string) (_ canonical.Encoder, err error) {
	defer catchWrite(&err)
	required := parquet.Repetitions.Required
	var fields schema.FieldList
	for _, c := range first {
		switch {
		case c.Texts != nil:
			fields = append(fields, damage.Must(schema.NewPrimitiveNodeLogical(c.Name, required, schema.StringLogicalType{}, parquet.Types.ByteArray, -1, -1)))
		case c.Integers != nil:
			fields = append(fields, schema.NewInt64Node(c.Name, required, -1))
		default:
			fields = append(fields, schema.NewFloat64Node(c.Name, required, -1))
		}
	}
	var entries metadata.KeyValueMetadata
	if problem != "" {
		if err := entries.Append(table.ProblemKey, problem); err != nil {
			return nil, err
		}
	}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryDefault(false),
		parquet.WithDataPageSize(1<<15)) // the writer makes its buffers anew for each column, at the size of a page
	root := damage.Must(schema.NewGroupNode("schema", required, fields, -1))
	return &encoder{file.NewParquetWriter(w, root, file.WithWriterProps(properties), file.WithWriteMetadata(entries))}, nil
}

func (e *encoder) Encode(columns []canonical.Column) (err error) {
	defer catchWrite(&err)
	group := e.AppendRowGroup()
	for _, c := range columns {
		switch {
		case c.Texts != nil:
			var texts []parquet.ByteArray
			for _, text := range c.Texts {
				texts = append(texts, []byte(text))
			}
			err = cmp.Or(err, writeColumn(group, texts))
		case c.Integers != nil:
			err = cmp.Or(err, writeColumn(group, c.Integers))
		default:
			err = cmp.Or(err, writeColumn(group, c.Numbers))
		}
	}
	return cmp.Or(err, group.Close())
}

func writeColumn[T any](group file.SerialRowGroupWriter, values []T) error {
	column, err := group.NextColumn()
	if err != nil {
		return err
	}
	_, err = column.(interface {
		WriteBatch(values []T, definitions, repetitions []int16) (int64, error)
	}).WriteBatch(values, nil, nil)
	return cmp.Or(err, column.Close())
}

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
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/table"
)

// encoder writes a missing value as NaN: with nulls, the library reallocates its levels at each one, and is many times slower.
type encoder struct {
	*file.Writer
	textIDs bool
}

// catchWrite is deferred around the Parquet writer, which panics on some failed writes.
func catchWrite(err *error) {
	if caught := recover(); caught != nil {
		*err = fmt.Errorf("cannot write Parquet: %v", caught)
	}
}

// NewEncoder begins a file.
func NewEncoder(w io.Writer, l canonical.Layout) (_ canonical.Encoder, err error) {
	defer catchWrite(&err)
	required := parquet.Repetitions.Required
	fields := schema.FieldList{schema.NewInt64Node("run", required, -1), schema.NewInt64Node("step", required, -1)}
	if l.TextIDs {
		fields[0] = damage.Must(schema.NewPrimitiveNodeLogical("run", required, schema.StringLogicalType{}, parquet.Types.ByteArray, -1, -1))
	}
	for _, name := range l.Names {
		fields = append(fields, schema.NewFloat64Node(name, required, -1))
	}
	var entries metadata.KeyValueMetadata
	if l.Problem != "" {
		if err := entries.Append(table.ProblemKey, l.Problem); err != nil {
			return nil, err
		}
	}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryDefault(false),
		parquet.WithDataPageSize(1<<15)) // the writer makes its buffers anew for each column, at the size of a page
	root := damage.Must(schema.NewGroupNode("schema", required, fields, -1))
	return &encoder{file.NewParquetWriter(w, root, file.WithWriterProps(properties), file.WithWriteMetadata(entries)), l.TextIDs}, nil
}

func (e *encoder) Encode(p canonical.Piece) (err error) {
	defer catchWrite(&err)
	group, room := e.AppendRowGroup(), mem.Borrow()
	defer room.Return()
	if e.textIDs {
		err = writeColumn(group, canonical.RunNames[parquet.ByteArray](p))
	} else {
		err = writeColumn(group, p.RunNumbers(room))
	}
	err = cmp.Or(err, writeColumn(group, p.Steps(room)))
	for _, values := range p.Columns {
		err = cmp.Or(err, writeColumn(group, values))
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

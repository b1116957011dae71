package dataset

import (
	"cmp"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"example.com/planner/trajectory"
)

// parquetEncoder writes a missing value as NaN: with nulls, the library reallocates its levels at each one, and is many times slower.
type parquetEncoder struct {
	*file.Writer
	textIDs bool
}

// catchWrite is deferred around the Parquet writer, which panics on some failed writes.
func catchWrite(err *error) {
	if caught := recover(); caught != nil {
		*err = fmt.Errorf("cannot write Parquet: %v", caught)
	}
}

func newParquetEncoder(w io.Writer, l layout) (_ encoder, err error) {
	defer catchWrite(&err)
	required := parquet.Repetitions.Required
	fields := schema.FieldList{schema.NewInt64Node("run", required, -1), schema.NewInt64Node("step", required, -1)}
	if l.textIDs {
		fields[0] = must(schema.NewPrimitiveNodeLogical("run", required, schema.StringLogicalType{}, parquet.Types.ByteArray, -1, -1))
	}
	for _, name := range l.names {
		fields = append(fields, schema.NewFloat64Node(name, required, -1))
	}
	var entries metadata.KeyValueMetadata
	if l.problem != "" {
		if err := entries.Append(problemKey, l.problem); err != nil {
			return nil, err
		}
	}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryDefault(false))
	root := must(schema.NewGroupNode("schema", required, fields, -1))
	return &parquetEncoder{file.NewParquetWriter(w, root, file.WithWriterProps(properties), file.WithWriteMetadata(entries)), l.textIDs}, nil
}

func (e *parquetEncoder) encode(r rows) (err error) {
	defer catchWrite(&err)
	group := e.AppendRowGroup()
	var steps []int64
	if e.textIDs {
		var runs []parquet.ByteArray
		runs, steps = keys(r, func(id trajectory.ID) parquet.ByteArray { return []byte(id.String()) })
		err = writeColumn(group, runs)
	} else {
		var runs []int64
		runs, steps = keys(r, intOf)
		err = writeColumn(group, runs)
	}
	err = cmp.Or(err, writeColumn(group, steps))
	for _, values := range r.columns {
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

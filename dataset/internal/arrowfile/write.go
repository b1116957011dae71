package arrowfile

import (
	"io"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"example.com/planner/dataset/internal/canonical"
	"example.com/planner/dataset/internal/table"
)

type encoder struct {
	schema *arrow.Schema
	recordWriter
}

type recordWriter interface {
	Write(arrow.Record) error
	io.Closer
}

// NewStreamEncoder begins a stream. A missing value is written as null.
func NewStreamEncoder(w io.Writer, first []canonical.Column, problem string) canonical.Encoder {
	schema := schemaOf(first, problem)
	return &encoder{schema, ipc.NewWriter(w, ipc.WithSchema(schema))}
}

// NewFileEncoder is NewStreamEncoder for the file format.
func NewFileEncoder(w io.Writer, first []canonical.Column, problem string) (canonical.Encoder, error) {
	schema := schemaOf(first, problem)
	file, err := ipc.NewFileWriter(&position{w: w}, ipc.WithSchema(schema))
	return &encoder{schema, file}, err
}

// position lets the file writer ask where it is, which is all the seeking that it does.
type position struct {
	w  io.Writer
	at int64
}

func (p *position) Write(data []byte) (int, error) {
	n, err := p.w.Write(data)
	p.at += int64(n)
	return n, err
}

func (p *position) Seek(int64, int) (int64, error) { return p.at, nil }

func schemaOf(columns []canonical.Column, problem string) *arrow.Schema {
	var fields []arrow.Field
	for _, c := range columns {
		fields = append(fields, arrow.Field{Name: c.Name, Type: arrayOf(c).DataType(), Nullable: c.Numbers != nil})
	}
	var metadata arrow.Metadata
	if problem != "" {
		metadata = arrow.NewMetadata([]string{table.ProblemKey}, []string{problem})
	}
	return arrow.NewSchema(fields, &metadata)
}

func arrayOf(c canonical.Column) arrow.Array {
	switch {
	case c.Texts != nil:
		b := array.NewStringBuilder(memory.DefaultAllocator)
		b.AppendValues(c.Texts, nil)
		return b.NewArray()
	case c.Integers != nil:
		b := array.NewInt64Builder(memory.DefaultAllocator)
		b.AppendValues(c.Integers, nil)
		return b.NewArray()
	}
	b, valid := array.NewFloat64Builder(memory.DefaultAllocator), make([]bool, len(c.Numbers))
	for i, v := range c.Numbers {
		valid[i] = !math.IsNaN(v)
	}
	b.AppendValues(c.Numbers, valid)
	return b.NewArray()
}

func (e *encoder) Encode(columns []canonical.Column) error {
	var arrays []arrow.Array
	for _, c := range columns {
		arrays = append(arrays, arrayOf(c))
	}
	return e.Write(array.NewRecord(e.schema, arrays, int64(columns[0].Len())))
}

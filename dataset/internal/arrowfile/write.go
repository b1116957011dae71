package arrowfile

import (
	"io"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"example.com/planner/dataset/internal/canonical"
	"example.com/planner/dataset/internal/columnar"
	"example.com/planner/dataset/internal/mem"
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
func NewStreamEncoder(w io.Writer, l canonical.Layout) canonical.Encoder {
	schema := schemaOf(l)
	return &encoder{schema, ipc.NewWriter(w, ipc.WithSchema(schema))}
}

// NewFileEncoder is NewStreamEncoder for the file format.
func NewFileEncoder(w io.Writer, l canonical.Layout) (canonical.Encoder, error) {
	schema := schemaOf(l)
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

func schemaOf(l canonical.Layout) *arrow.Schema {
	fields := []arrow.Field{{Name: "run", Type: arrow.PrimitiveTypes.Int64}, {Name: "step", Type: arrow.PrimitiveTypes.Int64}}
	if l.TextIDs {
		fields[0].Type = arrow.BinaryTypes.String
	}
	for _, name := range l.Names {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64, Nullable: true})
	}
	var metadata arrow.Metadata
	if l.Problem != "" {
		metadata = arrow.NewMetadata([]string{table.ProblemKey}, []string{l.Problem})
	}
	return arrow.NewSchema(fields, &metadata)
}

func (e *encoder) Encode(p canonical.Piece) error {
	room := mem.Borrow()
	defer room.Return()
	integers := func(values []int64) arrow.Array {
		return columnar.Wrap(arrow.PrimitiveTypes.Int64, p.Rows(), mem.BytesOf(values), nil, 0)
	}
	columns := []arrow.Array{nil, integers(p.Steps(room))}
	if e.schema.Field(0).Type.ID() == arrow.STRING {
		columns[0] = columnar.Texts(canonical.RunNames[string](p))
	} else {
		columns[0] = integers(p.RunNumbers(room))
	}
	for _, values := range p.Columns {
		valid, nulls := columnar.Validity(values, math.IsNaN)
		columns = append(columns, columnar.Wrap(arrow.PrimitiveTypes.Float64, p.Rows(), mem.BytesOf(values), valid, nulls))
	}
	return e.Write(array.NewRecord(e.schema, columns, int64(p.Rows())))
}

package dataset

import (
	"bytes"
	"io"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	arrowarray "github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"example.com/planner/trajectory"
)

type ipcEncoder struct {
	schema *arrow.Schema
	recordWriter
}

type recordWriter interface {
	Write(arrow.Record) error
	io.Closer
}

// position lets the Arrow file writer ask where it is, which is all the seeking that it does.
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

func newIPCEncoder(w io.Writer, format Format, l layout) (encoder, error) {
	fields := []arrow.Field{{Name: "run", Type: arrow.PrimitiveTypes.Int64}, {Name: "step", Type: arrow.PrimitiveTypes.Int64}}
	if l.textIDs {
		fields[0].Type = arrow.BinaryTypes.String
	}
	for _, name := range l.names {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64, Nullable: true})
	}
	var metadata arrow.Metadata
	if l.problem != "" {
		metadata = arrow.NewMetadata([]string{problemKey}, []string{l.problem})
	}
	schema := arrow.NewSchema(fields, &metadata)
	if format == ArrowStream {
		return &ipcEncoder{schema, ipc.NewWriter(w, ipc.WithSchema(schema))}, nil
	}
	file, err := ipc.NewFileWriter(&position{w: w}, ipc.WithSchema(schema))
	return &ipcEncoder{schema, file}, err
}

func (e *ipcEncoder) encode(r rows) error {
	var columns []arrow.Array
	if e.schema.Field(0).Type.ID() == arrow.STRING {
		runs, steps := keys(r, trajectory.ID.String)
		names := arrowarray.NewStringBuilder(memory.DefaultAllocator)
		names.AppendValues(runs, nil)
		columns = append(columns, names.NewArray(), fixedArray(arrow.PrimitiveTypes.Int64, steps, nil, 0))
	} else {
		runs, steps := keys(r, intOf)
		columns = append(columns, fixedArray(arrow.PrimitiveTypes.Int64, runs, nil, 0), fixedArray(arrow.PrimitiveTypes.Int64, steps, nil, 0))
	}
	for _, values := range r.columns {
		valid, nulls := bytes.Repeat([]byte{0xff}, (len(values)+7)/8), 0
		for i, v := range values {
			if math.IsNaN(v) {
				bitutil.ClearBit(valid, i)
				nulls++
			}
		}
		columns = append(columns, fixedArray(arrow.PrimitiveTypes.Float64, values, valid, nulls))
	}
	return e.Write(arrowarray.NewRecord(e.schema, columns, int64(columns[0].Len())))
}

// fixedArray wraps values without copying them.
func fixedArray[T fixedWidth](t arrow.DataType, values []T, valid []byte, nulls int) arrow.Array {
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid), memory.NewBufferBytes(bytesOf(values))}
	return arrowarray.MakeFromData(arrowarray.NewData(t, len(values), buffers, nil, nulls, 0))
}

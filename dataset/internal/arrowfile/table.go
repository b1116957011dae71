// Package arrowfile reads and writes Arrow's IPC file and stream formats.
//
// The Arrow module decodes them. It allocates whatever a file claims to hold, which ends the program if that is
// a hundred gigabytes, so this package hands it the messages, and checks the lengths in them first.
package arrowfile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
)

// Magic begins and ends a file. A stream begins with Continuation, as each message does.
const (
	Magic        = "ARROW1"
	Continuation = "\xff\xff\xff\xff"
)

// Slots of Footer, and the size of a Block, in Arrow's File.fbs.
const footerSchema, footerDictionaries, footerBatches, blockBytes = 1, 2, 3, 24

type ipcTable struct {
	*table.Header
	schema *Schema
	// start is the feed at the first message after the schema.
	start feed
}

// Open reads the schema of a file or stream.
func Open(file *blob.Blob) (_ table.Table, err error) {
	defer damage.Catch(file.Path, &err)
	t := &ipcTable{Header: &table.Header{Path: file.Path, Bytes: file.Size}}
	t.start = feed{Allocator: memory.DefaultAllocator, file: file}
	if file.StartsWith(Magic) {
		footer := flatRoot(file.Footer(Magic))
		blocks := slices.Concat(footer.vector(footerDictionaries, blockBytes), footer.vector(footerBatches, blockBytes))
		for _, block := range blocks {
			t.start.blocks = append(t.start.blocks, footer.GetInt64(block))
		}
		t.Format, t.schema = "Arrow file", parseSchema(footer.table(footerSchema))
	} else {
		metadata, _, end := readMessage(file, 0)
		t.Format, t.schema = "Arrow stream", parseSchema(flatRoot(metadata).table(messageContent))
		t.start.next = end
	}
	t.Problem = t.schema.Problem
	for _, leaf := range t.schema.Leaves {
		t.Fields = append(t.Fields, leaf.Field)
	}
	return t, nil
}

// A part is some rows of a record, which has first rows before it.
type part struct {
	arrow.Record
	first, lo, hi int
}

func (t *ipcTable) Batches(ctx context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	return seq.Map(ctx, t.parts(), func(p part) (_ *table.Batch, err error) {
		defer p.Release()
		defer damage.Catch(t.Path, &err)
		place := table.RowsFrom(t.Path, p.first+p.lo)
		return table.Decode(t.Header, want, p.hi-p.lo, place, func(field int, c *table.Column) {
			leaf := &t.schema.Leaves[field]
			leaf.read(c, p.Column(leaf.path[0]), table.Span(p.lo, p.hi), leaf.path[1:], 0)
		})
	})
}

func (t *ipcTable) parts() iter.Seq2[part, error] {
	return seq.Produce(func(emit func(part) bool) error {
		f := t.start
		f.schema = schemaMessage(t.schema.encoded)
		reader, err := ipc.NewReaderFromMessageReader(&f, ipc.WithAllocator(&f), ipc.WithEnsureNativeEndian(true))
		if err != nil {
			return err
		}
		for first := 0; reader.Next(); {
			record := reader.Record()
			rows := int(record.NumRows())
			for lo := 0; lo < rows; lo += table.BatchRows {
				record.Retain()
				if !emit(part{record, first, lo, min(lo+table.BatchRows, rows)}) {
					return nil
				}
			}
			first += rows
		}
		if errors.Is(f.fault, io.EOF) {
			return nil
		}
		return cmp.Or[error](f.fault, &damage.Error{Path: t.Path, Cause: errors.New("a batch does not decode")})
	})
}

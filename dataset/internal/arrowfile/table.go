// Package arrowfile reads and writes Arrow's IPC file and stream formats.
//
// The Arrow module decodes them. It allocates whatever a file claims to hold, and cannot leave
// out rows or columns. So this package finds the messages, checks each count and size
// against the file, and shows the module a part of one field at a time.
package arrowfile

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/ipc"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/columnar"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
)

// Magic begins and ends a file. A stream begins with Continuation, as each message does.
const (
	Magic        = "ARROW1"
	Continuation = "\xff\xff\xff\xff"
)

type ipcTable struct {
	*table.Header
	file   *blob.Blob
	schema *Schema
	// following returns the message after the n-th, which is last, or nil at the end. A file's dictionaries come first.
	following func(n int, last *message) *message
}

// Open reads the schema of a file or stream.
func Open(file *blob.Blob) (_ table.Table, err error) {
	defer damage.Catch(file.Path, &err)
	t := &ipcTable{Header: &table.Header{Path: file.Path, Bytes: file.Size}, file: file}
	if file.StartsWith(Magic) {
		t.openFile()
	} else {
		t.openStream()
	}
	t.Problem = t.schema.Problem
	for _, leaf := range t.schema.Leaves {
		t.Fields = append(t.Fields, leaf.Field)
	}
	return t, nil
}

func (t *ipcTable) openFile() {
	const schema, dictionaries, batches, wordsPerBlock = 1, 2, 3, 3 // in Arrow's File.fbs
	footer := flatRoot(t.file.Footer(Magic))
	blocks := slices.Concat(footer.int64s(dictionaries, wordsPerBlock), footer.int64s(batches, wordsPerBlock))
	t.Format, t.schema = "Arrow file", parseSchema(footer.table(schema))
	t.following = func(n int, _ *message) *message {
		if n*wordsPerBlock == len(blocks) {
			return nil
		}
		return readMessage(t.file, blocks[n*wordsPerBlock])
	}
}

func (t *ipcTable) openStream() {
	first := readMessage(t.file, 0)
	if first.kind != ipc.MessageSchema {
		damage.Malformed("it does not begin with a schema")
	}
	t.Format, t.schema = "Arrow stream", parseSchema(first.content)
	t.following = func(_ int, last *message) *message {
		m := readMessage(t.file, cmp.Or(last, first).end)
		if m.content != nil {
			return m
		}
		if m.end != t.file.Size {
			damage.Malformed("there are bytes after the stream's end marker")
		}
		return nil
	}
}

func (t *ipcTable) Batches(_ context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	return seq.Produce(func(emit func(*table.Batch) bool) error {
		p := newPass(t, want)
		for row := 0; ; {
			r, size, err := p.nextRecord()
			if r == nil {
				return err
			}
			dictionaries := p.dictionaries
			for lo := 0; lo < r.rows; lo += size {
				hi := min(lo+size, r.rows)
				read := func(field int, room *mem.Loan) columnar.Column { return p.decode(field, dictionaries, r, lo, hi, room) }
				if b, err := columnar.Decode(t.Header, want, row+lo, hi-lo, read); err != nil || !emit(b) {
					return err
				}
			}
			row += r.rows
		}
	})
}

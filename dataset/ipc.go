package dataset

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
)

const (
	ipcMagic = "ARROW1"
	// batchRows is the size of the batches that large, uncompressed ones are cut into.
	batchRows = 1 << 16
)

// ipcTable reads Arrow's IPC file and stream formats. It finds the messages and checks them against
// the file, and the library decodes them.
type ipcTable struct {
	*header
	file   *blob
	schema *ipcSchema
	// blocks has the offsets of a file's messages, dictionaries first. A stream has only first.
	blocks []int64
	first  int64
}

type ipcMessage struct {
	kind      ipc.MessageType
	root      *flat
	body, end int64
}

func (m *ipcMessage) content() *flat { return m.root.table(2) }

func openIPC(file *blob) (_ table, err error) {
	defer catchDamage(file.path, &err)
	t := &ipcTable{header: &header{path: file.path, format: "Arrow stream", bytes: file.size}, file: file}
	if file.startsWith(ipcMagic) {
		t.format = "Arrow file"
		t.readFooter()
	} else {
		m := t.message(0)
		if m == nil || m.kind != ipc.MessageSchema {
			malformed("it does not begin with a schema")
		}
		t.schema, t.first = parseIPCSchema(m.content()), m.end
	}
	t.fields, t.problem = t.schema.fields, t.schema.problem
	return t, nil
}

func (t *ipcTable) readFooter() {
	end := t.file.size - int64(4+len(ipcMagic))
	tail := t.file.bytesAt(end, t.file.size-end)
	if string(tail[4:]) != ipcMagic {
		malformed("its footer is missing")
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	footer := flatRoot(t.file.bytesAt(end-size, size))
	t.schema = parseIPCSchema(footer.table(1))
	blocks := slices.Concat(footer.int64s(2, 3), footer.int64s(3, 3))
	for i := 0; i < len(blocks); i += 3 {
		t.blocks = append(t.blocks, blocks[i])
	}
}

// message reads the metadata at an offset, and returns nil for the end marker.
func (t *ipcTable) message(at int64) *ipcMessage {
	if at == t.file.size {
		malformed("the stream has no end marker")
	}
	word := func() int64 {
		at += 4
		return int64(int32(binary.LittleEndian.Uint32(t.file.bytesAt(at-4, 4))))
	}
	size := word()
	if size == -1 {
		size = word()
	}
	if size == 0 {
		if t.first > 0 && at != t.file.size {
			malformed("there are bytes after the stream's end marker")
		}
		return nil
	}
	m := flatRoot(t.file.bytesAt(at, size))
	t.file.require(at+size, m.int64(3))
	return &ipcMessage{ipc.MessageType(m.uint8(1)), m, at + size, at + size + m.int64(3)}
}

func (t *ipcTable) batches(_ context.Context, want request) iter.Seq2[batch, error] {
	return produce(func(emit func(batch) bool) error {
		pass := newIPCPass(t, want)
		for row := 0; ; {
			record, err := pass.nextRecord()
			if record == nil {
				return err
			}
			size, dictionaries := record.rows, pass.dictionaries
			if record.cuttable {
				size = batchRows
			}
			for lo := 0; lo < record.rows; lo += size {
				hi := min(lo+size, record.rows)
				decoded := sync.OnceValues(func() (arrow.Record, error) { return pass.decode(dictionaries, record, lo, hi) })
				if !emit(&ipcBatch{pass, want, row + lo, hi - lo, decoded}) {
					return nil
				}
			}
			row += record.rows
		}
	})
}

// An ipcBatch is decoded when it is first used, so that several can be at once.
type ipcBatch struct {
	pass          *ipcPass
	want          request
	first, length int
	record        func() (arrow.Record, error)
}

func (b *ipcBatch) rows() int { return b.length }

func (b *ipcBatch) place(row int) string { return rowPlace(b.pass.path, b.first+row) }

func rowPlace(path string, row int) string { return fmt.Sprintf("%s, row %d", path, row+1) }

func (b *ipcBatch) numbers(i int, scratch []float64) (_ array, err error) {
	defer catchDamage(b.pass.path, &err)
	record, err := b.record()
	if err != nil {
		return array{}, err
	}
	index := b.want.numbers[i]
	return b.pass.schema.columns[index].read(b, b.pass.fields[index], b.want.lenient, b.pass.column(record, index), scratch)
}

func (b *ipcBatch) labels() (_ *labels, err error) {
	defer catchDamage(b.pass.path, &err)
	record, err := b.record()
	if err != nil {
		return nil, err
	}
	index := b.want.label
	return b.pass.schema.columns[index].labels(b, b.pass.fields[index], b.pass.column(record, index))
}

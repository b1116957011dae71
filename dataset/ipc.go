package dataset

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
)

const (
	ipcMagic = "ARROW1"
	// batchRows is the size of the batches that large, uncompressed ones are cut into.
	batchRows = 1 << 16
)

// The members of the MessageHeader union, in Arrow's Message.fbs.
const (
	schemaMessage = iota + 1
	dictionaryMessage
	recordMessage
)

// ipcTable reads Arrow's IPC file and stream formats. It does not use the Arrow
// module's reader, which copies every column twice, wanted or not, rejects
// 32- and 64-bit decimals, and allocates whatever a damaged length asks for.
type ipcTable struct {
	*header
	file   *blob
	schema *ipcSchema
	// blocks has the offsets of a file's messages, dictionaries first. A stream has only first.
	blocks []int64
	first  int64
}

type ipcMessage struct {
	kind      int
	content   *flat
	body, end int64
}

func openIPC(file *blob) (_ table, err error) {
	defer catchDamage(file.path, &err)
	t := &ipcTable{header: &header{path: file.path, format: "Arrow stream", bytes: file.size}, file: file}
	if file.startsWith(ipcMagic) {
		t.format = "Arrow file"
		t.readFooter()
	} else {
		m := t.message(0)
		if m == nil || m.kind != schemaMessage {
			malformed("it does not begin with a schema")
		}
		t.schema, t.first = parseIPCSchema(m.content), m.end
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
	blocks := append(footer.int64s(2, 3), footer.int64s(3, 3)...)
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
	return &ipcMessage{m.uint8(1), m.table(2), at + size, at + size + m.int64(3)}
}

func (t *ipcTable) batches(_ context.Context, want request) iter.Seq2[batch, error] {
	return produce(func(emit func(batch) bool) error {
		pass := ipcPass{table: t, at: t.first, dictionaries: map[int64][]*ipcRecord{}}
		for row := 0; ; {
			record, err := pass.nextRecord()
			if record == nil {
				return err
			}
			size := batchRows
			if record.codec != uncompressed {
				size = record.rows
			}
			for lo := 0; lo < record.rows; lo += size {
				if !emit(&ipcBatch{t, record, want, row, lo, min(lo+size, record.rows)}) {
					return nil
				}
			}
			row += record.rows
		}
	})
}

// An ipcPass is a position in a table, with the dictionaries in force there.
type ipcPass struct {
	table        *ipcTable
	at           int64
	block        int
	dictionaries map[int64][]*ipcRecord
}

func (p *ipcPass) nextMessage() *ipcMessage {
	if p.table.first > 0 {
		m := p.table.message(p.at)
		if m != nil {
			p.at = m.end
		}
		return m
	}
	if p.block == len(p.table.blocks) {
		return nil
	}
	p.block++
	m := p.table.message(p.table.blocks[p.block-1])
	if m == nil {
		malformed("its footer points at no batch")
	}
	return m
}

// nextRecord returns nil at the end.
func (p *ipcPass) nextRecord() (_ *ipcRecord, err error) {
	defer catchDamage(p.table.path, &err)
	for m := p.nextMessage(); m != nil; m = p.nextMessage() {
		switch m.kind {
		case recordMessage:
			return newIPCRecord(p.table.file, m, m.content, p.table.schema.roots, p.dictionaries), nil
		case dictionaryMessage:
			p.addDictionary(m)
		default:
			malformed("it has a message of the unexpected type %d", m.kind)
		}
	}
	return nil, nil
}

func (p *ipcPass) addDictionary(m *ipcMessage) {
	id := m.content.int64(0)
	values, ok := p.table.schema.dictionaries[id]
	if !ok {
		malformed("it has a dictionary that no column uses")
	}
	var parts []*ipcRecord
	if isDelta := m.content.uint8(2) != 0; isDelta {
		parts = append(parts, p.dictionaries[id]...)
	}
	parts = append(parts, newIPCRecord(p.table.file, m, m.content.table(1), []*ipcType{values}, p.dictionaries))
	p.dictionaries = maps.Clone(p.dictionaries) // earlier batches may not have been decoded yet
	p.dictionaries[id] = parts
}

// ipcBatch is rows [lo, hi) of a record batch that starts at row first of the file.
type ipcBatch struct {
	table         *ipcTable
	record        *ipcRecord
	want          request
	first, lo, hi int
}

func (b *ipcBatch) rows() int { return b.hi - b.lo }

func (b *ipcBatch) place(row int) string { return rowPlace(b.table.path, b.first+b.lo+row) }

func rowPlace(path string, row int) string { return fmt.Sprintf("%s, row %d", path, row+1) }

func (b *ipcBatch) numbers(i int, scratch []float64) (_ array, err error) {
	defer catchDamage(b.table.path, &err)
	index := b.want.numbers[i]
	path := b.table.schema.paths[index]
	if f := b.table.fields[index]; f.kind == textual {
		return numbersOf(b, f.name, b.want.lenient, b.record.cells(path, b.lo, b.hi))
	}
	return b.record.numbers(path, b.lo, b.hi, scratch), nil
}

func (b *ipcBatch) labels() (_ *labels, err error) {
	defer catchDamage(b.table.path, &err)
	path, name := b.table.schema.paths[b.want.label], b.table.fields[b.want.label].name
	if t := path[0]; t.layout == layoutFixed && b.record.node(t, b.hi).nulls == 0 {
		room := borrowBytes()
		defer returnBytes(room)
		return t.scalar.labels(b, name, b.record.itemsIn(room, t, 1, t.scalar.width, b.lo, b.hi))
	}
	return labelsOf(b, name, b.record.cells(path, b.lo, b.hi))
}

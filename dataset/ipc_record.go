package dataset

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// Slots of RecordBatch, in Arrow's Message.fbs.
const (
	batchLength = iota
	batchNodes
	batchBuffers
	batchCompression
	batchVariadic
)

// An ipcRecord is the wanted columns of a record batch or a dictionary, checked but not yet read.
type ipcRecord struct {
	*ipcMessage
	ipcLayout
	rows  int
	types []arrow.DataType
	// cuttable is set if the rows can be read in parts: all columns are uncompressed and of fixed width.
	cuttable bool
}

// An ipcLayout has a length and a null count for each node, an offset and a size for each
// buffer, and a count of further buffers for each node of views.
type ipcLayout struct{ nodes, buffers, variadic []int64 }

func (m *ipcMessage) batch() *flat {
	if m.kind == ipc.MessageDictionaryBatch {
		return m.content().table(1)
	}
	return m.content()
}

func newIPCRecord(m *ipcMessage, types []arrow.DataType, wants func(root int) bool) *ipcRecord {
	batch := m.batch()
	r := &ipcRecord{ipcMessage: m, rows: int(batch.int64(batchLength)), cuttable: batch.table(batchCompression) == nil}
	rest := ipcLayout{batch.int64s(batchNodes, 2), batch.int64s(batchBuffers, 2), batch.int64s(batchVariadic, 1)}
	for root, t := range types {
		if rest.nodes[0] != int64(r.rows) || r.rows < 0 {
			malformed("a batch of %d rows has a column of %d", r.rows, rest.nodes[0])
		}
		if !wants(root) {
			rest.move(t, nil)
			continue
		}
		_, fixed := t.(arrow.FixedWidthDataType)
		rest.move(t, &r.ipcLayout)
		r.types, r.cuttable = append(r.types, t), r.cuttable && fixed
	}
	if len(rest.nodes)+len(rest.buffers) > 0 {
		malformed("a batch has more columns than the schema")
	}
	for node := range slices.Chunk(r.nodes, 2) {
		if node[1] < 0 || node[1] > node[0] {
			malformed("a column has %d values, of which %d are null", node[0], node[1])
		} else if !r.cuttable {
			requireBatch(int(node[0]))
		}
	}
	for buffer := range slices.Chunk(r.buffers, 2) {
		if offset, size := buffer[0], buffer[1]; offset < 0 || size < 0 || offset > m.end-m.body-size {
			malformed("a column lies outside its batch")
		}
	}
	return r
}

// move takes a column of type t from the front of l, and adds it to dst unless that is nil.
func (l *ipcLayout) move(t arrow.DataType, dst *ipcLayout) {
	layout, buffers, views := t.Layout(), 0, 0
	for _, spec := range layout.Buffers {
		if spec.Kind != arrow.KindAlwaysNull {
			buffers++
		}
	}
	if _, isView := t.(arrow.BinaryViewDataType); isView {
		if l.variadic[0] < 0 || l.variadic[0] > int64(len(l.buffers)) {
			malformed("a column has more buffers than its batch")
		}
		buffers, views = buffers+int(l.variadic[0]), 1
	}
	if dst != nil {
		*dst = ipcLayout{append(dst.nodes, l.nodes[:2]...), append(dst.buffers, l.buffers[:2*buffers]...), append(dst.variadic, l.variadic[:views]...)}
	}
	*l = ipcLayout{l.nodes[2:], l.buffers[2*buffers:], l.variadic[views:]}
	if nested, ok := t.(arrow.NestedType); ok {
		for _, child := range nested.Fields() {
			l.move(child.Type, dst)
		}
	}
}

// cut narrows the layout of fixed-width columns to rows [lo, hi), where lo is a multiple of 8.
func (l ipcLayout) cut(types []arrow.DataType, lo, hi int64) {
	narrow := func(buffer []int64, bits int64) {
		from, to := lo*bits/8, (hi*bits+7)/8
		if to < from || to > buffer[1] {
			malformed("a column needs %d bytes of a buffer of %d", to, buffer[1])
		}
		buffer[0], buffer[1] = buffer[0]+from, to-from
	}
	for i, t := range types {
		node, validity, values := l.nodes[2*i:], l.buffers[4*i:], l.buffers[4*i+2:]
		if node[0], node[1] = hi-lo, min(node[1], hi-lo); node[1] > 0 { // the count only has to say that there may be nulls
			narrow(validity, 1)
		} else {
			validity[1] = 0
		}
		narrow(values, int64(t.(arrow.FixedWidthDataType).BitWidth()))
	}
}

// load reads rows [lo, hi) into room, and returns a message that holds nothing else. The library's
// reader has no way to leave out rows or columns.
func (r *ipcRecord) load(file *blob, room *[]byte, lo, hi int) *ipc.Message {
	l := ipcLayout{slices.Clone(r.nodes), slices.Clone(r.buffers), r.variadic}
	if r.cuttable {
		l.cut(r.types, int64(lo), int64(hi))
	}
	m := ipcMessage{kind: r.kind, root: flatRoot(slices.Clone(r.root.t.Bytes))}
	batch, total := m.batch(), int64(0)
	for buffer := range slices.Chunk(l.buffers, 2) {
		total += buffer[1]
	}
	file.require(0, total)
	body, at := resized(room, int(total)), int64(0)
	for buffer := range slices.Chunk(l.buffers, 2) {
		data := body[at:][:buffer[1]]
		file.fill(data, r.body+buffer[0])
		buffer[0], at = at, at+buffer[1]
		if compression := batch.table(batchCompression); compression != nil && len(data) > 0 {
			const zstdCodec, asItIs = 1, -1
			if codec := compression.uint8(0); codec > zstdCodec {
				malformed("it uses the unknown compression %d", codec)
			} else if size := int64(binary.LittleEndian.Uint64(data)); size != asItIs {
				checkFrame(data[8:], codec == zstdCodec, size)
			}
		}
	}
	batch.t.MutateInt64Slot(vtableOffset(batchLength), int64(hi-lo))
	batch.shorten(batchNodes, 2, l.nodes)
	batch.shorten(batchBuffers, 2, l.buffers)
	batch.shorten(batchVariadic, 1, l.variadic)
	return ipc.NewMessage(memory.NewBufferBytes(m.root.t.Bytes), memory.NewBufferBytes(body))
}

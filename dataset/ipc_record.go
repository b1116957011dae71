package dataset

import (
	"encoding/binary"
	"fmt"
	"sync"
)

type ipcCodec int

const (
	uncompressed ipcCodec = iota - 1
	lz4Frame
	zstdFrame
)

// An ipcRecord is a record batch or a dictionary, checked but not yet read.
type ipcRecord struct {
	file         *blob
	rows         int
	codec        ipcCodec
	nodes        map[*ipcType]ipcNode
	dictionaries map[int64][]*ipcRecord
	// entries caches a dictionary's decoded values.
	entries sync.Map
}

type ipcNode struct {
	length, nulls int
	buffers       []ipcBuffer
}

type ipcBuffer struct{ offset, size int64 }

func newIPCRecord(file *blob, m *ipcMessage, batch *flat, roots []*ipcType, dictionaries map[int64][]*ipcRecord) *ipcRecord {
	r := &ipcRecord{file: file, rows: int(batch.int64(0)), codec: uncompressed, nodes: map[*ipcType]ipcNode{}, dictionaries: dictionaries}
	if compression := batch.table(3); compression != nil {
		r.codec = ipcCodec(compression.uint8(0))
	}
	nodes, buffers, variadic := batch.int64s(1, 2), batch.int64s(2, 2), batch.int64s(4, 1)
	var assign func(t *ipcType)
	assign = func(t *ipcType) {
		node, n := ipcNode{length: int(nodes[0]), nulls: int(nodes[1])}, int64(t.buffers)
		if node.nulls < 0 || node.nulls > node.length {
			malformed("a column has %d values, of which %d are null", node.length, node.nulls)
		}
		if t.layout == layoutTextView {
			n, variadic = n+variadic[0], variadic[1:]
		}
		for ; n > 0; n, buffers = n-1, buffers[2:] {
			offset, size := buffers[0], buffers[1]
			if offset < 0 || size < 0 || offset > m.end-m.body-size {
				malformed("a column lies outside its batch")
			}
			node.buffers = append(node.buffers, ipcBuffer{m.body + offset, size})
		}
		r.nodes[t], nodes = node, nodes[2:]
		for _, child := range t.children {
			assign(child)
		}
	}
	for _, root := range roots {
		if assign(root); r.nodes[root].length != r.rows {
			malformed("a batch of %d rows has a column of %d", r.rows, r.nodes[root].length)
		}
	}
	if len(nodes)+len(buffers) > 0 {
		malformed("a batch has more columns than the schema")
	}
	if r.codec != uncompressed {
		requireBatch(r.rows)
	}
	return r
}

// requireBatch stops a decoder that is about to hold more than MaxValues.
func requireBatch(n int) {
	if n < 0 || n > MaxValues {
		panic(unsupportedError(fmt.Sprintf("it claims %d values in one batch and the limit is %d; if it is not damaged, write it in smaller batches", n, MaxValues)))
	}
}

// node returns a node, which must have at least n values.
func (r *ipcRecord) node(t *ipcType, n int) ipcNode {
	node := r.nodes[t]
	if n < 0 || n > node.length {
		malformed("column %q has %d values where %d are needed", abridge(t.name), node.length, n)
	}
	return node
}

// items returns items [lo, hi) of one of a node's buffers.
func (r *ipcRecord) items(t *ipcType, buffer, width, lo, hi int) []byte {
	return r.itemsIn(new([]byte), t, buffer, width, lo, hi)
}

func (r *ipcRecord) itemsIn(room *[]byte, t *ipcType, buffer, width, lo, hi int) []byte {
	b := r.nodes[t].buffers[buffer]
	r.requireBytes(b, lo*width, hi*width)
	data := resized(room, (hi-lo)*width)
	r.fill(data, b, lo*width)
	return data
}

// requireBytes checks a range against a buffer's own length, before memory is set aside for it.
func (r *ipcRecord) requireBytes(b ipcBuffer, lo, hi int) {
	size := b.size
	if r.codec != uncompressed && size >= 8 {
		if size = r.inflatedSize(b); size == -1 {
			size = b.size - 8
		}
	}
	if lo < 0 || lo > hi || int64(hi) > size || hi-lo > maxBufferBytes {
		malformed("a column needs bytes %d to %d of a buffer of %d", lo, hi, size)
	}
}

// inflatedSize is the word before a compressed buffer: -1 where it was left as it is.
func (r *ipcRecord) inflatedSize(b ipcBuffer) int64 {
	return int64(binary.LittleEndian.Uint64(r.file.bytesAt(b.offset, 8)))
}

// fill reads a buffer from a byte onward.
func (r *ipcRecord) fill(dst []byte, b ipcBuffer, from int) {
	r.requireBytes(b, from, from+len(dst))
	switch {
	case len(dst) == 0:
	case r.codec == uncompressed:
		r.file.fill(dst, b.offset+int64(from))
	case r.inflatedSize(b) == -1:
		r.file.fill(dst, b.offset+8+int64(from))
	default:
		room := borrowBytes()
		defer returnBytes(room)
		r.file.fill(resized(room, int(b.size-8)), b.offset+8)
		if r.codec == zstdFrame && int64(len(dst)) == r.inflatedSize(b) {
			inflateZstd(dst, *room)
		} else {
			inflatePart(dst, r.codec, *room, from)
		}
	}
}

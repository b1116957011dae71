package arrowfile

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	flatbuffers "github.com/google/flatbuffers/go"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/table"
)

// Slots of RecordBatch, and values of BodyCompression's codec, in Arrow's Message.fbs.
const (
	batchLength, batchNodes, batchBuffers, batchCompression, batchVariadic = 0, 1, 2, 3, 4
	uncompressed, lz4Codec, zstdCodec                                      = -1, 0, 1
)

// A record is the layout of a record batch or of a dictionary's values, checked but not yet read.
type record struct {
	rows  int
	body  int64
	codec int
	nodes []node
}

// A nodeType is one array among a record's: a column, or a child of the array before it.
type nodeType struct {
	arrow.DataType
	isColumn bool
}

type node struct {
	nodeType
	length, nulls int64
	// buffers has an offset into the body and a size for each.
	buffers []int64
}

func parseRecord(m *message, batch *flat, types []nodeType) *record {
	r := &record{rows: int(batch.int64(batchLength)), body: m.body, codec: uncompressed, nodes: make([]node, len(types))}
	if compression := batch.table(batchCompression); compression != nil {
		if r.codec = compression.uint8(0); r.codec != lz4Codec && r.codec != zstdCodec {
			damage.Malformed("it uses the unknown compression %d", r.codec)
		}
	}
	counts, buffers, variadic := batch.int64s(batchNodes, 2), batch.int64s(batchBuffers, 2), batch.int64s(batchVariadic, 1)
	for buffer := range slices.Chunk(buffers, 2) {
		if offset, size := buffer[0], buffer[1]; offset < 0 || size < 0 || offset > m.end-m.body-size {
			damage.Malformed("a column lies outside its batch")
		}
	}
	for i, t := range types {
		n := int64(t.buffers())
		if t.hasViews() {
			n, variadic = n+int64(uint32(variadic[0])), variadic[1:]
		}
		own := node{t, counts[0], counts[1], buffers[:2*n]}
		if own.isColumn && own.length != int64(r.rows) {
			damage.Malformed("a batch of %d rows has a column of %d", r.rows, own.length)
		}
		if own.nulls < 0 || own.nulls > own.length {
			damage.Malformed("a column has %d values, of which %d are null", own.length, own.nulls)
		}
		r.nodes[i], counts, buffers = own, counts[2:], buffers[2*n:]
	}
	if len(counts)+len(buffers) > 0 {
		damage.Malformed("a batch has more columns than the schema")
	}
	return r
}

// buffers counts those that every array of the type has. An array of views has further ones.
func (t nodeType) buffers() (n int) {
	for _, spec := range t.Layout().Buffers {
		if spec.Kind != arrow.KindAlwaysNull {
			n++
		}
	}
	return n
}

func (t nodeType) hasViews() bool {
	_, ok := t.DataType.(arrow.BinaryViewDataType)
	return ok
}

// canCut reports whether a range of rows is a range of bytes in each buffer of some nodes.
func (r *record) canCut(nodes []int) bool {
	return r.codec == uncompressed && !slices.ContainsFunc(nodes, func(i int) bool {
		_, fixed := r.nodes[i].DataType.(arrow.FixedWidthDataType)
		return !fixed && r.nodes[i].ID() != arrow.STRUCT
	})
}

// cut returns rows [lo, hi) of such a node, where lo is a multiple of 8.
func (n node) cut(lo, hi int64) node {
	narrow := func(buffer []int64, bits int) []int64 {
		from, to := lo*int64(bits)/8, (hi*int64(bits)+7)/8
		if to < from || to > buffer[1] {
			damage.Malformed("a column needs %d bytes of a buffer of %d", to, buffer[1])
		}
		return []int64{buffer[0] + from, to - from}
	}
	part := node{n.nodeType, hi - lo, min(n.nulls, hi-lo), []int64{0, 0}} // the count only has to say that there may be nulls
	if part.nulls > 0 {
		part.buffers = narrow(n.buffers, 1)
	}
	if fixed, ok := n.DataType.(arrow.FixedWidthDataType); ok {
		part.buffers = append(part.buffers, narrow(n.buffers[2:], fixed.BitWidth())...)
	}
	return part
}

// load reads rows [lo, hi) of some nodes into room, and builds a record batch that holds nothing else.
func (r *record) load(b *flatbuffers.Builder, file *blob.Blob, nodes []int, lo, hi int, room *mem.Loan) (batch flatbuffers.UOffsetT, body []byte) {
	var counts, buffers, variadic []int64
	canCut := r.canCut(nodes)
	for _, i := range nodes {
		n := r.nodes[i]
		if canCut {
			n = n.cut(int64(lo), int64(hi))
		}
		table.RequireBatch(int(n.length))
		counts, buffers = append(counts, n.length, n.nulls), append(buffers, n.buffers...)
		if n.hasViews() {
			variadic = append(variadic, int64(len(n.buffers)/2-n.nodeType.buffers()))
		}
	}
	if body = r.read(file, buffers, room); r.codec != uncompressed {
		body = inflate(body, buffers, r.codec, room)
	}
	slots := [...]flatbuffers.UOffsetT{batchNodes: buildInt64s(b, counts, 2), batchBuffers: buildInt64s(b, buffers, 2), batchVariadic: buildInt64s(b, variadic, 1)}
	b.StartObject(len(slots))
	b.PrependInt64Slot(batchLength, int64(hi-lo), 0)
	for slot, offset := range slots {
		b.PrependUOffsetTSlot(slot, offset, 0)
	}
	return b.EndObject(), body
}

// read puts buffers side by side, and changes their offsets to match.
func (r *record) read(file *blob.Blob, buffers []int64, room *mem.Loan) (body []byte) {
	var total, at int64
	for buffer := range slices.Chunk(buffers, 2) {
		total += buffer[1]
	}
	file.Require(0, total)
	body = room.Allocate(int(total))
	for buffer := range slices.Chunk(buffers, 2) {
		file.Fill(body[at:][:buffer[1]], r.body+buffer[0])
		buffer[0], at = at, at+buffer[1]
	}
	return body
}

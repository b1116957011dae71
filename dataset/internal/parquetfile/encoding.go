package parquetfile

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v15/parquet"

	"example.com/planner/dataset/internal/damage"
)

// byteStreamSplit is an encoding that version 15 lacks.
const byteStreamSplit = parquet.Encoding(9)

// vetValues checks the numbers that the module's decoders allocate from, among the n values that end a
// data page from start on. It returns the page, in another encoding where they cannot read its own.
func (p *pages) vetValues(page []byte, start, n int, encoding parquet.Encoding) ([]byte, parquet.Encoding) {
	levels, values := page[:start], page[start:]
	switch encoding {
	case parquet.Encodings.RLEDict, parquet.Encodings.PlainDict:
		if len(values) > 0 && values[0] == 0 { // the decoder panics on packed indices of no bits, so make them one run
			return slices.Concat(levels, binary.AppendUvarint([]byte{0}, 2*uint64(n))), encoding
		} else if len(values) > 0 && int(values[0]) > max(bits.Len(uint(p.dictionary)), 16) { // it allocates up to the largest index
			damage.Malformed("a dictionary of %d values has indices of %d bits", p.dictionary, values[0])
		}
	case parquet.Encodings.DeltaByteArray:
		checkDeltas(checkDeltas(values, n), n)
	case parquet.Encodings.DeltaBinaryPacked, parquet.Encodings.DeltaLengthByteArray:
		checkDeltas(values, n)
	case byteStreamSplit:
		return slices.Concat(levels, joinStreams(values, storedWidth(p.column))), parquet.Encodings.Plain
	}
	return page, encoding
}

// checkDeltas checks the counts of at most n integers stored as differences, and returns what follows them.
func checkDeltas(data []byte, n int) []byte {
	r := bytes.NewBuffer(data)
	next := func() uint64 { return damage.Must(binary.ReadUvarint(r)) }
	block, miniblocks, total, _ := next(), next(), next(), next()
	if block == 0 || block > 1<<20 || miniblocks == 0 || miniblocks > block || block%(8*miniblocks) != 0 || total > uint64(n) {
		damage.Malformed("a page of differences has a faulty header")
	}
	for left, each := int(total)-1, int(block/miniblocks); left > 0; {
		next()
		for _, width := range r.Next(int(miniblocks)) {
			if left > 0 {
				r.Next(each * int(width) / 8)
			}
			left -= each
		}
	}
	return r.Bytes()
}

// joinStreams undoes a layout that has all first bytes, then all second bytes, and so on.
func joinStreams(streams []byte, width int) []byte {
	values, n := make([]byte, len(streams)), len(streams)/width
	for k := range width {
		for i, b := range streams[k*n:][:n] {
			values[i*width+k] = b
		}
	}
	return values
}

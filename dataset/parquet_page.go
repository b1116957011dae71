package dataset

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"
	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

// Version 15 lacks this codec, which is what pyarrow and polars mean by lz4, and this encoding.
const (
	lz4Raw          = compress.Compression(7)
	byteStreamSplit = parquet.Encoding(9)
)

// checkedPages is the library's page reader, with checks on each number that it or its decoders would allocate from.
type checkedPages struct {
	file.PageReader
	*loan
	reused     *[]byte
	column     *schema.Column
	codec      compress.Compression
	pending    []storedPage
	page       file.Page
	dictionary int // entries
}

// A storedPage has levels bytes of levels that are never compressed, and then the packed bytes, if any are.
type storedPage struct {
	levels       int
	packed       []byte
	isDictionary bool
}

func newCheckedPages(source *blob, room *loan, column *schema.Column, chunk *metadata.ColumnChunkMetaData) *checkedPages {
	at := chunk.DataPageOffset()
	if first := chunk.DictionaryPageOffset(); first > 0 && first < at {
		at = first
	}
	source.require(at, chunk.TotalCompressedSize())
	data := room.Allocate(int(chunk.TotalCompressedSize()))
	source.fill(data, at)
	p, codec := &checkedPages{column: column, codec: chunk.Compression(), loan: room, reused: room.borrow()}, chunk.Compression()
	if codec == lz4Raw {
		codec = compress.Codecs.Uncompressed // which makes room for Next to decompress into
	}
	peek := max(2*p.checkHeaders(data, chunk), 1<<14) // it doubles its view until a header fits
	var err error
	if p.PageReader, err = file.NewPageReader(bufio.NewReaderSize(bytes.NewReader(data), peek), chunk.NumValues(), codec, p, nil); err != nil {
		panic(unsupportedError(fmt.Sprintf("its compression (codec %d) cannot be read; write it with snappy, zstd, gzip, brotli or lz4", codec)))
	}
	return p
}

// checkHeaders returns the size of the longest one.
func (p *checkedPages) checkHeaders(data []byte, chunk *metadata.ColumnChunkMetaData) (longest int) {
	// Page types and field numbers, in parquet.thrift.
	const dataPage, dictionaryPage, dataPageV2 = 0, 2, 3
	const pageType, inflatedSize, storedSize, checksum = 1, 2, 3, 4
	const values, definitionBytes, repetitionBytes, isCompressed = 1, 5, 6, 7
	for left := int(chunk.NumValues()); left > 0; {
		protocol, unread := boundedThrift(data)
		header, detail := thriftInts(protocol, true)
		longest = max(longest, len(data)-unread.Len())
		body, size := slices.Clip(unread.Bytes())[:header[storedSize]], header[inflatedSize]
		if sum, ok := header[checksum]; ok && uint32(sum) != crc32.ChecksumIEEE(body) {
			malformed("a page fails its checksum")
		}
		page := storedPage{packed: body}
		switch header[pageType] {
		case dictionaryPage:
			page.isDictionary = true
		case dataPageV2:
			page.levels = detail[definitionBytes] + detail[repetitionBytes]
			page.packed = body[page.levels:]
			if flag, ok := detail[isCompressed]; ok && flag == 0 {
				page.packed = nil
			}
			fallthrough
		case dataPage:
			left -= detail[values]
		default:
			malformed("it has a page of the unexpected type %d", header[pageType])
		}
		if left < 0 || detail[values] < 0 || size < page.levels || int64(size) > min(chunk.TotalUncompressedSize(), maxBufferBytes) {
			malformed("a page is larger than its column")
		}
		p.checkSize(page, len(body), size)
		p.pending, data = append(p.pending, page), unread.Bytes()[len(body):]
	}
	return longest
}

func (p *checkedPages) checkSize(page storedPage, stored, size int) {
	switch {
	case page.packed == nil || p.codec == compress.Codecs.Uncompressed:
	case p.codec == compress.Codecs.Snappy:
		stored = page.levels + must(s2.DecodedLen(page.packed))
	case p.codec == compress.Codecs.Zstd && len(page.packed) > 0:
		checkZstd(page.packed, int64(size-page.levels))
		return
	default:
		return
	}
	if stored != size {
		malformed("a page has the wrong size")
	}
}

// Allocate gives the library room for the next page. Only a dictionary is still needed after the page that follows it.
func (p *checkedPages) Allocate(n int) []byte {
	if p.pending[0].isDictionary {
		return p.loan.Allocate(n)
	}
	return resized(p.reused, n)
}

func (p *checkedPages) Page() file.Page { return p.page }

func (p *checkedPages) Next() bool {
	if !p.PageReader.Next() {
		return must(false, p.Err())
	}
	stored := p.pending[0]
	p.page, p.pending = p.PageReader.Page(), p.pending[1:]
	if dst := p.page.Data()[stored.levels:]; p.codec == lz4Raw && stored.packed != nil && must(lz4.UncompressBlock(stored.packed, dst)) != len(dst) {
		malformed("a page has the wrong size")
	}
	n, values := int(p.page.NumValues()), p.page.Data()[stored.levels:]
	switch p.page.(type) {
	case *file.DictionaryPage:
		p.dictionary = min(n, len(values))
		return true
	case *file.DataPageV1:
		for _, level := range []int16{p.column.MaxRepetitionLevel(), p.column.MaxDefinitionLevel()} {
			if level > 0 {
				values = values[4+int(binary.LittleEndian.Uint32(values)):]
			}
		}
	}
	switch parquet.Encoding(p.page.Encoding()) {
	case parquet.Encodings.RLEDict, parquet.Encodings.PlainDict:
		if len(values) > 0 && values[0] == 0 { // the decoder panics on packed indices of no bits, so make them one run
			p.replace(values, binary.AppendUvarint([]byte{0}, 2*uint64(n)), parquet.Encodings.RLEDict)
		} else if len(values) > 0 && int(values[0]) > max(bits.Len(uint(p.dictionary)), 16) { // it allocates up to the largest index
			malformed("a dictionary of %d values has indices of %d bits", p.dictionary, values[0])
		}
	case parquet.Encodings.DeltaByteArray:
		checkDeltas(checkDeltas(values, n), n)
	case parquet.Encodings.DeltaBinaryPacked, parquet.Encodings.DeltaLengthByteArray:
		checkDeltas(values, n)
	case byteStreamSplit:
		p.replace(values, joinStreams(values, storedWidth(p.column)), parquet.Encodings.Plain)
	}
	return true
}

// checkDeltas checks the counts of at most n integers stored as differences, and returns what follows them.
func checkDeltas(data []byte, n int) []byte {
	r := bytes.NewBuffer(data)
	next := func() uint64 { return must(binary.ReadUvarint(r)) }
	block, miniblocks, total, _ := next(), next(), next(), next()
	if block == 0 || block > 1<<20 || miniblocks == 0 || miniblocks > block || block%(8*miniblocks) != 0 || total > uint64(n) {
		malformed("a page of differences has a faulty header")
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

// replace changes the values that end the current page, and keeps its levels.
func (p *checkedPages) replace(old, values []byte, encoding parquet.Encoding) {
	levels := p.page.Data()[:len(p.page.Data())-len(old)]
	data := memory.NewBufferBytes(slices.Concat(levels, values))
	switch page := p.page.(type) {
	case *file.DataPageV1:
		p.page = file.NewDataPageV1(data, page.NumValues(), encoding, page.DefinitionLevelEncoding(), page.RepetitionLevelEncoding(), 0)
	case *file.DataPageV2:
		p.page = file.NewDataPageV2(data, page.NumValues(), page.NumNulls(), page.NumRows(), encoding, page.DefinitionLevelByteLen(), page.RepetitionLevelByteLen(), 0, false)
	}
}

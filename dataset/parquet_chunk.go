package dataset

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

// A columnChunk is one column of one row group.
type columnChunk struct {
	codec            compress.Compression
	values, inflated int
	offset, size     int64
}

func parseColumnChunk(c thriftStruct, leaf parquetLeaf, rows int) columnChunk {
	const metaData, codec, values, inflated, size, dataOffset, dictionaryOffset = 3, 4, 5, 6, 7, 9, 11
	meta := c.member(metaData)
	chunk := columnChunk{
		compress.Compression(meta.int(codec, 0)), meta.int(values, 0), meta.int(inflated, 0),
		int64(meta.int(dataOffset, 0)), int64(meta.int(size, 0)),
	}
	if at := int64(meta.int(dictionaryOffset, 0)); at > 0 && at < chunk.offset {
		chunk.offset = at
	}
	if chunk.values < rows || len(leaf.lists) == 0 && chunk.values != rows {
		malformed("a row group of %d rows has a column of %d", rows, chunk.values)
	}
	return chunk
}

// Page types, and field numbers of PageHeader, in parquet.thrift.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3

	pageType             = 1
	pageInflated         = 2
	pageSize             = 3
	pageChecksum         = 4
	pageDataHeader       = 5
	pageDictionaryHeader = 7
	pageDataHeaderV2     = 8
)

// A parquetColumn has a value for each entry, null or not. Only lists keep their levels.
type parquetColumn[T any] struct {
	values                   []T
	nulls                    int
	definitions, repetitions []uint8
}

// A chunkReader decodes the pages of one column chunk.
type chunkReader[T any] struct {
	parquetColumn[T]
	inflated, levels, indices *[]byte
	leaf                      parquetLeaf
	chunk                     columnChunk
	null                      T
	dictionary                []T
	// plain decodes a page that does not use the dictionary.
	plain func(dst []T, p page)
}

// readChunk appends a column's values to dst.
func readChunk[T any](file *blob, leaf parquetLeaf, chunk columnChunk, dst []T, null T, plain func([]T, page)) parquetColumn[T] {
	r := chunkReader[T]{leaf: leaf, chunk: chunk, null: null, plain: plain}
	stored := borrowBytes()
	r.inflated, r.levels, r.indices = borrowBytes(), borrowBytes(), borrowBytes()
	defer returnBytes(r.indices, r.levels, r.inflated, stored)
	requireBatch(chunk.values)
	r.values = slices.Grow(dst, min(chunk.values, 1<<22))
	file.require(chunk.offset, chunk.size)
	data := resized(stored, int(chunk.size))
	file.fill(data, chunk.offset)
	for len(r.values) < chunk.values {
		header, rest := parseThrift(data)
		size := header.int(pageSize, 0)
		body := rest[:size:len(rest)]
		if sum, ok := header[pageChecksum].(int64); ok && uint32(sum) != crc32.ChecksumIEEE(body) {
			malformed("a page fails its checksum")
		}
		r.readPage(header, body)
		data = rest[size:]
	}
	return r.parquetColumn
}

func (r *chunkReader[T]) readPage(header thriftStruct, body []byte) {
	size := header.int(pageInflated, 0)
	switch header.int(pageType, none) {
	case dictionaryPage:
		n, data := header.member(pageDictionaryHeader).int(1, 0), r.inflate(body, size)
		if n > len(data) {
			malformed("a dictionary of %d bytes claims %d values", len(data), n)
		}
		r.dictionary = make([]T, n)
		r.plain(r.dictionary, page{parquet.Encodings.Plain, data})
	case dataPage:
		const values, encoding = 1, 2
		detail, data := header.member(pageDataHeader), r.inflate(body, size)
		var repetitions, definitions []byte
		if len(r.leaf.lists) > 0 {
			repetitions, data = cutSized(data)
		}
		if r.leaf.defined > 0 {
			definitions, data = cutSized(data)
		}
		r.readValues(detail.int(values, 0), repetitions, definitions, page{parquet.Encoding(detail.int(encoding, 0)), data})
	case dataPageV2:
		const values, encoding, definitionBytes, repetitionBytes, isCompressed = 1, 4, 5, 6, 7
		detail := header.member(pageDataHeaderV2)
		split := detail.int(repetitionBytes, 0)
		end := split + detail.int(definitionBytes, 0)
		data := body[end:]
		if detail.int(isCompressed, 1) == 1 && size != end {
			data = r.inflate(data, size-end)
		}
		r.readValues(detail.int(values, 0), body[:split], body[split:end], page{parquet.Encoding(detail.int(encoding, 0)), data})
	}
}

// cutSized splits off bytes that follow their 32-bit length.
func cutSized(data []byte) (head, rest []byte) {
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end:len(data)], data[end:]
}

func (r *chunkReader[T]) readValues(n int, repetitions, definitions []byte, p page) {
	if n < 0 || n > r.chunk.values-len(r.values) {
		malformed("a page has more values than its column")
	}
	levels, defined, present := resized(r.levels, n), uint8(r.leaf.defined), n
	if defined > 0 {
		unpackRuns(levels, definitions, bits.Len8(defined))
		present = bytes.Count(levels, []byte{defined})
	}
	at := len(r.values)
	if len(r.leaf.lists) > 0 {
		r.definitions, r.repetitions = append(r.definitions, levels...), slices.Grow(r.repetitions, n)[:at+n]
		unpackRuns(r.repetitions[at:], repetitions, bits.Len(uint(len(r.leaf.lists))))
	}
	r.values, r.nulls = slices.Grow(r.values, n)[:at+n], r.nulls+n-present
	dst := r.values[at:]
	switch {
	case present == 0:
	case p.encoding == parquet.Encodings.RLEDict || p.encoding == parquet.Encodings.PlainDict:
		indices, dictionary := viewAs[uint32](resized(r.indices, 4*present)), r.dictionary
		unpackRuns(indices, p.data[1:], int(p.data[0]))
		for i, index := range indices {
			dst[i] = dictionary[index]
		}
	default:
		r.plain(dst[:present], p)
	}
	for i := n - 1; i >= present; i-- { // spread the values out among the nulls, from the end
		if levels[i] == defined {
			present--
			dst[i] = dst[present]
		} else {
			dst[i] = r.null
		}
	}
}

// lz4Raw is the LZ4 codec that pyarrow and polars write, which the library does not name.
const lz4Raw = compress.Compression(7)

func (r *chunkReader[T]) inflate(data []byte, size int) []byte {
	if r.chunk.codec == compress.Codecs.Uncompressed {
		return data
	}
	if size < 0 || size > min(r.chunk.inflated, maxBufferBytes) {
		malformed("a page is larger than its column")
	}
	dst := resized(r.inflated, size)[:size:size]
	switch r.chunk.codec {
	case compress.Codecs.Snappy:
		if must(s2.DecodedLen(data)) != size {
			malformed("a page has the wrong size")
		}
		must(s2.Decode(dst, data))
	case compress.Codecs.Zstd:
		inflateZstd(dst, data)
	case compress.Codecs.Gzip:
		must(io.ReadFull(must(gzip.NewReader(bytes.NewReader(data))), dst))
	case compress.Codecs.Brotli:
		must(io.ReadFull(brotli.NewReader(bytes.NewReader(data)), dst))
	case lz4Raw:
		dst = dst[:must(lz4.UncompressBlock(data, dst))]
	default:
		panic(unsupportedError(fmt.Sprintf("its compression (codec %d) cannot be read; write it with snappy, zstd, gzip, brotli or lz4", r.chunk.codec)))
	}
	return dst
}

package parquetfile

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"
	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/mem"
)

// Page types, and the field numbers of PageHeader and of each type's own header, in parquet.thrift.
const (
	dataPage, dictionaryPage, dataPageV2                                  = 0, 2, 3
	pageType, inflatedSize, storedSize, checksum                          = 1, 2, 3, 4
	valueCount, valueEncoding, definitionEncoding, repetitionEncoding     = 1, 2, 3, 4
	v2Nulls, v2Rows, v2Encoding, v2Definitions, v2Repetitions, v2IsPacked = 2, 3, 4, 5, 6, 7
)

// lz4Raw is a codec that version 15 lacks, and what pyarrow and polars mean by lz4.
const lz4Raw = compress.Compression(7)

// pages hands a column chunk to the module's decoders. The module's own page reader ignores
// checksums, believes every size, and copies each page twice.
type pages struct {
	file.PageReader // nil: decoders call only the methods below
	column          *schema.Column
	codec           compress.Compression
	room            *mem.Loan
	pending         []storedPage
	dictionary      int // entries
	page            file.Page
	reused          []byte
}

// A storedPage has the integers of its header, and of the header of its own type, by field number.
type storedPage struct {
	header, own map[int16]int
	data        []byte
}

func newPages(source *blob.Blob, room *mem.Loan, column *schema.Column, chunk *metadata.ColumnChunkMetaData) *pages {
	at := chunk.DataPageOffset()
	if first := chunk.DictionaryPageOffset(); first > 0 && first < at {
		at = first
	}
	source.Require(at, chunk.TotalCompressedSize())
	data := room.Allocate(int(chunk.TotalCompressedSize()))
	source.Fill(data, at)
	return &pages{column: column, codec: chunk.Compression(), room: room, pending: splitPages(data, chunk)}
}

// splitPages checks that the pages hold what their chunk claims, before any room is made for that.
func splitPages(data []byte, chunk *metadata.ColumnChunkMetaData) (all []storedPage) {
	for left := int(chunk.NumValues()); left > 0; {
		protocol, rest := boundedThrift(data)
		header, own := thriftInts(protocol, true)
		stored, size := slices.Clip(rest.Bytes())[:header[storedSize]], header[inflatedSize]
		if sum, ok := header[checksum]; ok && uint32(sum) != crc32.ChecksumIEEE(stored) {
			damage.Malformed("a page fails its checksum")
		}
		if header[pageType] != dictionaryPage {
			left -= own[valueCount]
		}
		if left < 0 || own[valueCount] < 0 || size < 0 || int64(size) > min(chunk.TotalUncompressedSize(), blob.MaxBufferBytes) {
			damage.Malformed("a page is larger than its column")
		}
		all, data = append(all, storedPage{header, own, stored}), rest.Bytes()[len(stored):]
	}
	return all
}

func (p *pages) Page() file.Page { return p.page }
func (p *pages) Err() error      { return nil }

func (p *pages) Next() bool {
	if len(p.pending) == 0 {
		return false
	}
	header, own, stored := p.pending[0].header, p.pending[0].own, p.pending[0].data
	size, n := header[inflatedSize], own[valueCount]
	p.pending = p.pending[1:]
	encoding := func(field int16) parquet.Encoding { return parquet.Encoding(own[field]) }
	switch header[pageType] {
	case dictionaryPage:
		data := p.inflate(stored, 0, size)
		p.page, p.dictionary = file.NewDictionaryPage(memory.NewBufferBytes(data), int32(n), encoding(valueEncoding)), min(n, size)
		p.reused = nil // it is still needed after the next page
	case dataPage:
		data, levels := p.inflate(stored, 0, size), 0
		for _, most := range []int16{p.column.MaxRepetitionLevel(), p.column.MaxDefinitionLevel()} {
			if most > 0 {
				levels += 4 + int(binary.LittleEndian.Uint32(data[levels:]))
			}
		}
		data, values := p.vetValues(data, levels, n, encoding(valueEncoding))
		p.page = file.NewDataPageV1(memory.NewBufferBytes(data), int32(n), values, encoding(definitionEncoding), encoding(repetitionEncoding), 0)
	case dataPageV2:
		data, levels := stored, own[v2Definitions]+own[v2Repetitions]
		if packed, ok := own[v2IsPacked]; !ok || packed != 0 {
			data = p.inflate(stored, levels, size)
		}
		data, values := p.vetValues(data, levels, n, encoding(v2Encoding))
		p.page = file.NewDataPageV2(memory.NewBufferBytes(data), int32(n), int32(own[v2Nulls]), int32(own[v2Rows]), values, int32(own[v2Definitions]), int32(own[v2Repetitions]), 0, false)
	default:
		damage.Malformed("it has a page of the unexpected type %d", header[pageType])
	}
	return true
}

// inflate returns the size bytes of a page, whose first plain bytes are never compressed.
func (p *pages) inflate(stored []byte, plain, size int) []byte {
	codec, packed := p.codec, stored[plain:]
	switch {
	case codec == compress.Codecs.Uncompressed || len(packed) == 0:
		requireSize(len(stored), size)
		return stored
	case codec == compress.Codecs.Snappy:
		requireSize(plain+damage.Must(s2.DecodedLen(packed)), size)
	case codec == compress.Codecs.Zstd:
		blob.CheckZstd(packed, int64(size-plain))
	}
	if len(p.reused) < size {
		p.reused = p.room.Allocate(size + size/8)
	}
	data, got := p.reused[:size:size], 0
	if copy(data, stored[:plain]); codec == lz4Raw {
		got = damage.Must(lz4.UncompressBlock(packed, data[plain:]))
	} else if decoder, err := compress.GetCodec(codec); err == nil {
		got = len(decoder.Decode(data[plain:], packed))
	} else {
		damage.Unsupported("its compression (codec %d) cannot be read; write it with snappy, zstd, gzip, brotli or lz4", codec)
	}
	requireSize(plain+got, size)
	return data
}

func requireSize(got, want int) {
	if got != want {
		damage.Malformed("a page has the wrong size")
	}
}

package parquetfile

import (
	"bufio"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/table"
)

// vetPages checks that a chunk's pages hold what it claims, before the library makes room for what they claim.
func vetPages(file *blob.Blob, chunk *format.ColumnMetaData) {
	at := chunk.DataPageOffset
	if first := chunk.DictionaryPageOffset; first > 0 && first < at {
		at = first
	}
	file.Require(at, chunk.TotalCompressedSize)
	table.RequireBatch(int(chunk.NumValues))
	stored := bufio.NewReader(io.NewSectionReader(file, at, chunk.TotalCompressedSize))
	decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(stored))
	for left := chunk.NumValues; left > 0; {
		var page format.PageHeader
		damage.Check(decoder.Decode(&page))
		damage.Must(stored.Discard(int(page.CompressedPageSize)))
		size, entries := int64(page.UncompressedPageSize), page.DictionaryPageHeader.V.NumValues
		left -= int64(page.DataPageHeader.V.NumValues) + int64(page.DataPageHeaderV2.V.NumValues)
		if left < 0 || size > chunk.TotalUncompressedSize || !file.CanHold(size) || int64(entries) > 8*size+1 {
			damage.Malformed("a page is larger than its column")
		}
	}
}

// read adds a chunk of some rows to a column.
func (l leaf) read(c *table.Column, chunk parquet.ColumnChunk, rows int) {
	pages := chunk.Pages()
	defer func() { _ = pages.Close() }()
	// counts holds the number of rows, and then that of the items at each level of lists.
	counts, values := make([]int, len(l.lists)+1), make([]parquet.Value, 1024)
	for level := range l.lists {
		c.Offsets[level] = nil
	}
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			break
		}
		damage.Check(err)
		for reader := page.Values(); !errors.Is(err, io.EOF); {
			var n int
			if n, err = reader.ReadValues(values); n == 0 && !errors.Is(err, io.EOF) {
				damage.Malformed("a page ends early")
			}
			for _, v := range values[:n] {
				l.place(c, v, counts)
			}
		}
		parquet.Release(page)
	}
	if counts[0] != rows {
		damage.Malformed("a column has %d rows of %d", counts[0], rows)
	}
	for level := range l.lists {
		c.Offsets[level] = append(c.Offsets[level], counts[level+1])
	}
}

// place adds a value. Its repetition level is the list that it goes on with, and it begins all lists inside that one,
// as far as its definition level reaches.
func (l leaf) place(c *table.Column, v parquet.Value, counts []int) {
	level := v.RepetitionLevel()
	if level > 0 && (counts[level-1] == 0 || v.DefinitionLevel() < l.lists[level-1]) {
		damage.Malformed("a list has no beginning")
	}
	for ; level < len(l.lists); level++ {
		counts[level]++
		c.Offsets[level] = append(c.Offsets[level], counts[level+1])
		if v.DefinitionLevel() < l.lists[level] {
			return
		}
	}
	if counts[level]++; v.IsNull() {
		c.AddMissing()
	} else {
		l.add(c, v)
	}
}

package parquetfile

import (
	"bytes"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/table"
)

// storedPages stands in for a file, of which it holds one column chunk.
type storedPages struct {
	data []byte
	at   int64
}

func (s storedPages) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(s.data).ReadAt(p, offset-s.at)
}

// vetPages loads a chunk, and checks that its pages hold what it claims before the library makes room for what they
// claim. It leaves out pages without values, which pyarrow can write in a column of lists and the library panics on.
func vetPages(file *blob.Blob, chunk *format.ColumnMetaData) storedPages {
	at := chunk.DataPageOffset
	if first := chunk.DictionaryPageOffset; first > 0 && first < at {
		at = first
	}
	table.RequireBatch(int(chunk.NumValues))
	rest := file.BytesAt(at, chunk.TotalCompressedSize)
	kept := rest[:0]
	for left := chunk.NumValues; left > 0; {
		var page format.PageHeader
		header := new(thrift.CompactProtocol).NewReaderFromBytes(rest)
		damage.Check(thrift.NewDecoder(header).Decode(&page))
		size, entries := int64(page.UncompressedPageSize), int64(page.DictionaryPageHeader.V.NumValues)
		values := int64(page.DataPageHeader.V.NumValues) + int64(page.DataPageHeaderV2.V.NumValues)
		end := header.BytesRead() + int(page.CompressedPageSize)
		left -= values
		mostEntries := 8*size + 1 // of one bit each
		if left < 0 || size > chunk.TotalUncompressedSize || !file.CanHold(size) || entries > mostEntries {
			damage.Malformed("a page is larger than its column")
		}
		if page.CompressedPageSize < 0 || values < 0 {
			damage.Malformed("a page has a negative size")
		}
		if values > 0 || page.Type == format.DictionaryPage {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return storedPages{kept, at}
}

// read adds a chunk of some rows to a column.
func (l leaf) read(c *table.Column, pages parquet.Pages, rows int) {
	defer func() { _ = pages.Close() }()
	// counts holds the number of rows, and then that of the items at each level of lists.
	counts := make([]int, len(l.lists)+1)
	const bufferValues = 1024
	values := make([]parquet.Value, bufferValues)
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
			n, err = reader.ReadValues(values)
			if n == 0 && !errors.Is(err, io.EOF) {
				damage.Malformed("a page ends early")
			}
			l.addAll(c, values[:n], counts)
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

func (l leaf) addAll(c *table.Column, values []parquet.Value, counts []int) {
	for _, v := range values {
		if len(l.lists) > 0 && !l.enter(c, v, counts) {
			continue
		}
		counts[len(l.lists)]++
		if v.IsNull() {
			c.AddMissing()
		} else {
			l.add(c, v)
		}
	}
}

// enter begins the lists inside the one that a value's repetition level goes on with, as far as its definition level
// reaches. It reports false if the value only stands for an empty list.
func (l leaf) enter(c *table.Column, v parquet.Value, counts []int) bool {
	level := v.RepetitionLevel()
	if level > 0 && (counts[level-1] == 0 || v.DefinitionLevel() < l.lists[level-1]) {
		damage.Malformed("a list has no beginning")
	}
	for ; level < len(l.lists); level++ {
		counts[level]++
		c.Offsets[level] = append(c.Offsets[level], counts[level+1])
		if v.DefinitionLevel() < l.lists[level] {
			return false
		}
	}
	return true
}

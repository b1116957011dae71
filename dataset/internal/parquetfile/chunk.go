package parquetfile

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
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
	for level := range l.lists {
		c.Offsets[level] = nil
	}
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			break
		}
		damage.Check(err)
		if l.unit != (table.Unit{}) && (!c.IsNames() || page.NumNulls() == 0) {
			l.addNumbers(c, page, counts)
		} else {
			l.addEach(c, page, counts)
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

// addNumbers adds a page's numbers in bulk, and then moves them apart for its nulls.
func (l leaf) addNumbers(c *table.Column, page parquet.Page, counts []int) {
	first, items := len(c.Values), page.DefinitionLevels()
	data, indexes := page.Data(), []int32(nil)
	if dictionary := page.Dictionary(); dictionary != nil {
		indexes = data.Int32()
		if len(indexes) == 0 {
			indexes = []int32{}
		}
		data = dictionary.Page().Data()
	}
	var n int
	switch data.Kind() {
	case encoding.Double:
		n = addPicked(c, data.Double(), indexes, l.unit)
	case encoding.Float:
		n = addPicked(c, data.Float(), indexes, l.unit)
	case encoding.Int32:
		n = addPicked(c, data.Int32(), indexes, l.unit)
	default:
		n = addPicked(c, data.Int64(), indexes, l.unit)
	}
	if n != int(page.NumValues()-page.NumNulls()) {
		damage.Malformed("a page ends early")
	}
	if len(l.lists) > 0 {
		items = l.enterAll(c, page, counts)
	} else {
		counts[0] += int(page.NumValues())
	}
	if len(items) <= n {
		return
	}
	c.Extend(len(items) - n)
	values := c.Values[first:]
	for i := len(items) - 1; i >= n; i-- {
		if int(items[i]) == l.defined {
			n--
			values[i] = values[n]
		} else {
			values[i] = math.NaN()
		}
	}
}

// addPicked adds the values at some indexes, or all if those are nil, and returns how many.
func addPicked[T table.Number](c *table.Column, values []T, indexes []int32, unit table.Unit) int {
	if indexes == nil {
		table.AddNumbers(c, values, unit)
		return len(values)
	}
	picked := make([]T, min(len(indexes), bufferValues))
	for some := range slices.Chunk(indexes, bufferValues) {
		for i, index := range some {
			picked[i] = values[index]
		}
		table.AddNumbers(c, picked[:len(some)], unit)
	}
	return len(indexes)
}

// enterAll begins a page's lists, and returns the definition levels of their items.
func (l leaf) enterAll(c *table.Column, page parquet.Page, counts []int) []byte {
	repetitions, items := page.RepetitionLevels(), make([]byte, 0, len(page.DefinitionLevels()))
	for i, definition := range page.DefinitionLevels() {
		if l.enter(c, int(repetitions[i]), int(definition), counts) {
			items = append(items, definition)
		}
	}
	return items
}

// bufferValues keeps values in the cache on their way from a page to a column.
const bufferValues = 1024

func (l leaf) addEach(c *table.Column, page parquet.Page, counts []int) {
	values, reader := make([]parquet.Value, min(page.NumValues(), bufferValues)), page.Values()
	for err := error(nil); !errors.Is(err, io.EOF); {
		var n int
		n, err = reader.ReadValues(values)
		if n == 0 && !errors.Is(err, io.EOF) {
			damage.Malformed("a page ends early")
		}
		for _, v := range values[:n] {
			switch {
			case !l.enter(c, v.RepetitionLevel(), v.DefinitionLevel(), counts):
			case v.IsNull():
				c.AddMissing()
			default:
				l.add(c, v)
			}
		}
	}
}

// enter begins the lists inside the one that a value's repetition level goes on with, as far as its definition level
// reaches. It counts the value, or reports false if it only stands for an empty list.
func (l leaf) enter(c *table.Column, level, definition int, counts []int) bool {
	if level > 0 && (counts[level-1] == 0 || definition < l.lists[level-1]) {
		damage.Malformed("a list has no beginning")
	}
	for ; level < len(l.lists); level++ {
		counts[level]++
		c.Offsets[level] = append(c.Offsets[level], counts[level+1])
		if definition < l.lists[level] {
			return false
		}
	}
	counts[len(l.lists)]++
	return true
}

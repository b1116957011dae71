package dataset

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	arrowarray "github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
)

// readChunk returns the values of one column, and the offsets of any lists that they are in. It uses the record
// reader, since ReadBatch loops for ever on a short page and pqarrow panics in goroutines of its own.
func (b *parquetBatch) readChunk(index int, room *loan) (arrow.Array, [][]int) {
	leaf, chunk := b.leaves[index], must(b.group.ColumnChunk(index))
	count := int(chunk.NumValues())
	if requireBatch(count); count < b.rows() || len(leaf.lists) == 0 && count != b.rows() {
		malformed("a row group of %d rows has a column of %d", b.rows(), count)
	}
	r := file.NewRecordReader(leaf.column, leaf.levels, arrow.BinaryTypes.String, room, nil)
	r.SetPageReader(newCheckedPages(b.file, room, leaf.column, chunk))
	// Asking for as many rows as there are values makes it take each page whole, which its delta decoders need.
	if rows := int(must(r.ReadRecords(int64(count)))); rows != b.rows() {
		malformed("a column has %d rows of %d", rows, b.rows())
	}
	values := leaf.values(r)
	if len(leaf.lists) == 0 {
		return values, nil
	}
	return values, leaf.offsets(r.DefLevels()[:count], r.RepLevels()[:r.LevelsPos()], b.rows(), values.Len())
}

// values returns what a reader has read: as text, or laid out as the leaf's scalar.
func (leaf parquetLeaf) values(r file.RecordReader) arrow.Array {
	n, nulls := r.ValuesWritten(), int(r.NullCount())
	valid, data := r.ReleaseValidBits, r.Values()
	switch r.Type() {
	case parquet.Types.ByteArray:
		return arrowarray.NewStringData(r.(file.BinaryRecordReader).GetBuilderChunks()[0].Data())
	case parquet.Types.FixedLenByteArray:
		a := r.(file.BinaryRecordReader).GetBuilderChunks()[0]
		if leaf.scalar.class == decimal {
			for value := range slices.Chunk(leaf.bytes(a), leaf.scalar.width) {
				slices.Reverse(value)
			}
		}
		return a
	case parquet.Types.Int96:
		times := make([]int64, n)
		for i, v := range parquet.Int96Traits.CastFromBytes(data)[:n] {
			times[i] = v.ToTime().UnixNano()
		}
		data = bytesOf(times)
	}
	buffers := []*memory.Buffer{valid(), memory.NewBufferBytes(data)}
	return arrowarray.MakeFromData(arrowarray.NewData(&arrow.FixedSizeBinaryType{ByteWidth: leaf.scalar.width}, n, buffers, nil, nulls, 0))
}

// offsets rebuilds each level of lists, which must lead from the rows to the values.
func (leaf parquetLeaf) offsets(definitions, repetitions []int16, rows, values int) (all [][]int) {
	if len(definitions) != len(repetitions) || repetitions[0] != 0 {
		malformed("a list is incomplete")
	}
	n := rows
	for _, list := range leaf.lists {
		narrow, found := make([]int32, n+2), file.ValidityBitmapInputOutput{ReadUpperBound: int64(n)}
		if must(0, file.DefRepLevelsToListInfo(definitions, repetitions, list, &found, narrow)); found.Read != int64(n) || narrow[0] != 0 {
			malformed("a column has %d lists of %d", found.Read, n)
		}
		offsets := make([]int, n+1)
		widen[int32](offsets, bytesOf(narrow))
		all, n = append(all, offsets), offsets[n]
	}
	if n != values {
		malformed("a column's lists hold %d of %d values", n, values)
	}
	return all
}

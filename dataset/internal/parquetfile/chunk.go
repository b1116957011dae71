package parquetfile

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/columnar"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/table"
)

// read returns the index-th column of a row group. It uses the record
// reader, since ReadBatch loops for ever on a short page and pqarrow panics in goroutines of its own.
func (leaf parquetLeaf) read(source *blob.Blob, group rowGroup, index int, room *mem.Loan) columnar.Column {
	rows, chunk := int(group.NumRows()), damage.Must(group.ColumnChunk(index))
	count := int(chunk.NumValues())
	if table.RequireBatch(count); count < rows || len(leaf.lists) == 0 && count != rows {
		damage.Malformed("a row group of %d rows has a column of %d", rows, count)
	}
	r := file.NewRecordReader(leaf.column, leaf.levels, arrow.BinaryTypes.String, room, nil)
	r.SetPageReader(newPages(source, room, leaf.column, chunk))
	damage.Check(r.Reserve(int64(count)))
	// Asking for as many rows as there are values makes it take each page whole, which its delta decoders need.
	if found := int(damage.Must(r.ReadRecords(int64(count)))); found != rows {
		damage.Malformed("a column has %d rows of %d", found, rows)
	}
	c := columnar.Column{Values: leaf.values(r), Scalar: leaf.Scalar}
	if len(leaf.lists) > 0 {
		c.Lists = leaf.offsets(r.DefLevels()[:count], r.RepLevels()[:r.LevelsPos()], rows, c.Values.Len())
	}
	return c
}

// values returns what a reader has read: as text, or laid out as the leaf's scalar.
func (leaf parquetLeaf) values(r file.RecordReader) arrow.Array {
	n, nulls := r.ValuesWritten(), int(r.NullCount())
	data := r.Values()
	switch r.Type() {
	case parquet.Types.ByteArray:
		return array.NewStringData(r.(file.BinaryRecordReader).GetBuilderChunks()[0].Data())
	case parquet.Types.FixedLenByteArray:
		a := r.(file.BinaryRecordReader).GetBuilderChunks()[0]
		if leaf.Scalar.Class == columnar.Decimal {
			for value := range slices.Chunk(leaf.Scalar.Bytes(a), leaf.Scalar.Width) {
				slices.Reverse(value)
			}
		}
		return a
	case parquet.Types.Int96:
		times := make([]int64, n)
		for i, v := range parquet.Int96Traits.CastFromBytes(data)[:n] {
			times[i] = v.ToTime().UnixNano()
		}
		data = mem.BytesOf(times)
	}
	var valid []byte
	if nulls > 0 {
		valid = r.ReleaseValidBits().Bytes()
	}
	return leaf.Scalar.Wrap(data[:n*leaf.Scalar.Width], valid, nulls)
}

// offsets rebuilds each level of lists, which must lead from the rows to the values.
func (leaf parquetLeaf) offsets(definitions, repetitions []int16, rows, values int) (all [][]int) {
	if len(definitions) != len(repetitions) || repetitions[0] != 0 {
		damage.Malformed("a list is incomplete")
	}
	n := rows
	for _, list := range leaf.lists {
		narrow, found := make([]int32, n+2), file.ValidityBitmapInputOutput{ReadUpperBound: int64(n)}
		if damage.Check(file.DefRepLevelsToListInfo(definitions, repetitions, list, &found, narrow)); found.Read != int64(n) || narrow[0] != 0 {
			damage.Malformed("a column has %d lists of %d", found.Read, n)
		}
		offsets := make([]int, n+1)
		for i := range offsets {
			offsets[i] = int(narrow[i])
		}
		all, n = append(all, offsets), offsets[n]
	}
	if n != values {
		damage.Malformed("a column's lists hold %d of %d values", n, values)
	}
	return all
}

package dataset

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/metadata"
)

const parquetMagic = "PAR1"

// parquetTable reads Parquet one column of one row group at a time.
type parquetTable struct {
	*header
	file   *blob
	leaves []parquetLeaf
	groups []rowGroup
}

type rowGroup struct {
	*metadata.RowGroupMetaData
	first int
}

func openParquet(file *blob) (_ table, err error) {
	defer catchDamage(file.path, &err)
	tail := file.bytesAt(file.size-8, 8)
	if string(tail[4:]) != parquetMagic {
		malformed("its footer is missing")
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	footer := parseFooter(file.bytesAt(file.size-8-size, size))
	t := &parquetTable{header: &header{path: file.path, format: "Parquet", bytes: file.size}, file: file}
	for i := range footer.Schema.Root().NumFields() {
		root := footer.Schema.Root().Field(i)
		t.addFields(footer.Schema, root, root.Name(), parquetLeaf{}, 0)
	}
	rows := 0
	for i := range footer.RowGroups {
		group := rowGroup{footer.RowGroup(i), rows}
		if requireBatch(int(group.NumRows())); group.NumColumns() != len(t.leaves) {
			malformed("a row group lacks columns")
		}
		t.groups, rows = append(t.groups, group), rows+int(group.NumRows())
	}
	if int64(rows) != footer.NumRows {
		malformed("its row groups hold %d of %d rows", rows, footer.NumRows)
	}
	for _, entry := range footer.KeyValueMetadata() {
		t.readEntry(entry.Key, entry.GetValue())
	}
	return t, nil
}

// readEntry takes the problem from the file's metadata, and the units of durations, which only the Arrow schema has.
func (t *parquetTable) readEntry(key, value string) {
	if key == problemKey {
		t.problem = []byte(value)
	}
	if key != "ARROW:schema" {
		return
	}
	const prefix = 8 // a marker and a length
	s := parseIPCSchema(flatRoot(must(base64.StdEncoding.DecodeString(value))[prefix:]).table(2))
	if t.problem == nil {
		t.problem = s.problem
	}
	for i, f := range s.fields {
		if f.typeName != "duration" {
			continue
		}
		at := slices.IndexFunc(t.fields, func(own field) bool { return own.name == f.name })
		if at >= 0 && t.leaves[at].column.PhysicalType() == parquet.Types.Int64 {
			t.fields[at].kind, t.leaves[at].scalar = clock, s.columns[i].scalar
		}
	}
}

func (t *parquetTable) batches(_ context.Context, want request) iter.Seq2[batch, error] {
	var batches []batch
	for _, group := range t.groups {
		if group.NumRows() > 0 {
			batches = append(batches, &parquetBatch{t, group, want})
		}
	}
	return sequenceOf(batches)
}

type parquetBatch struct {
	*parquetTable
	group rowGroup
	want  request
}

func (b *parquetBatch) rows() int            { return int(b.group.NumRows()) }
func (b *parquetBatch) place(row int) string { return rowPlace(b.path, b.group.first+row) }

func (b *parquetBatch) numbers(i int, scratch []float64) (_ array, err error) {
	defer catchDamage(b.path, &err)
	index, room := b.want.numbers[i], &loan{}
	defer room.end()
	values, offsets := b.readChunk(index, room)
	a, err := b.leaves[index].read(b, b.fields[index], b.want.lenient, values, scratch)
	if b.leaves[index].scalar.isFloat64() && values.NullN() == 0 { // these are still in borrowed memory
		a.values = append(sized(scratch, len(a.values))[:0], a.values...)
	}
	return array{a.values, offsets}, err
}

func (b *parquetBatch) labels() (_ *labels, err error) {
	defer catchDamage(b.path, &err)
	room := &loan{}
	defer room.end()
	values, _ := b.readChunk(b.want.label, room)
	return b.leaves[b.want.label].labels(b, b.fields[b.want.label], values)
}

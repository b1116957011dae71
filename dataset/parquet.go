package dataset

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/parquet"
)

const parquetMagic = "PAR1"

// Field numbers of FileMetaData and RowGroup, in parquet.thrift.
const (
	fileSchema    = 2
	fileRows      = 3
	fileRowGroups = 4
	fileEntries   = 5
	groupColumns  = 1
	groupRows     = 3
)

// parquetTable reads Parquet a row group at a time. It decodes pages itself: on a damaged
// page the Arrow module's column reader can loop for ever, or ask for gigabytes.
type parquetTable struct {
	*header
	file   *blob
	leaves []parquetLeaf
	groups []rowGroup
}

type rowGroup struct {
	first, rows int
	chunks      []columnChunk
}

func openParquet(file *blob) (_ table, err error) {
	defer catchDamage(file.path, &err)
	tail := file.bytesAt(file.size-8, 8)
	if string(tail[4:]) != parquetMagic {
		malformed("its footer is missing")
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	footer, _ := parseThrift(file.bytesAt(file.size-8-size, size))
	s := parseParquetSchema(footer.members(fileSchema))
	t := &parquetTable{header: &header{path: file.path, format: "Parquet", bytes: file.size, fields: s.fields}, file: file, leaves: s.leaves}
	rows := 0
	for _, g := range footer.members(fileRowGroups) {
		group := rowGroup{first: rows, rows: g.int(groupRows, 0)}
		requireBatch(group.rows)
		for i, c := range g.members(groupColumns) {
			group.chunks = append(group.chunks, parseColumnChunk(c, t.leaves[i], group.rows))
		}
		if len(group.chunks) != len(t.leaves) {
			malformed("a row group lacks columns")
		}
		t.groups, rows = append(t.groups, group), rows+group.rows
	}
	if rows != footer.int(fileRows, rows) {
		malformed("its row groups hold %d of %d rows", rows, footer.int(fileRows, 0))
	}
	for _, entry := range footer.members(fileEntries) {
		t.readEntry(entry.text(1), entry.text(2))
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
		if at >= 0 && t.leaves[at].physical == parquet.Types.Int64 {
			t.fields[at].kind, t.leaves[at].scalar = clock, s.paths[i][len(s.paths[i])-1].scalar
		}
	}
}

func (t *parquetTable) batches(_ context.Context, want request) iter.Seq2[batch, error] {
	var batches []batch
	for _, group := range t.groups {
		if group.rows > 0 {
			batches = append(batches, &parquetBatch{t, group, want})
		}
	}
	return sequenceOf(batches)
}

type parquetBatch struct {
	table *parquetTable
	group rowGroup
	want  request
}

func (b *parquetBatch) rows() int            { return b.group.rows }
func (b *parquetBatch) place(row int) string { return rowPlace(b.table.path, b.group.first+row) }

func (b *parquetBatch) numbers(i int, scratch []float64) (_ array, err error) {
	defer catchDamage(b.table.path, &err)
	index := b.want.numbers[i]
	leaf, chunk := b.table.leaves[index], b.group.chunks[index]
	if f := b.table.fields[index]; f.kind == textual {
		return numbersOf(b, f.name, b.want.lenient, b.texts(index))
	}
	plain := func(dst []float64, p page) { leaf.scalar.floats(dst, p.fixedValues(leaf, len(dst))) }
	column := readChunk(b.table.file, leaf, chunk, scratch[:0], math.NaN(), plain)
	if len(leaf.lists) == 0 {
		return array{values: column.values}, nil
	}
	a := assembleLists(column, leaf)
	if len(a.offsets[0]) != b.rows()+1 {
		malformed("a column has %d rows of %d", len(a.offsets[0])-1, b.rows())
	}
	return a, nil
}

func (b *parquetBatch) texts(index int) []any {
	return readChunk(b.table.file, b.table.leaves[index], b.group.chunks[index], nil, nil, func(dst []any, p page) {
		texts := p.texts(len(dst))
		copy(dst, textCells(len(dst), func(i int) string { return texts[i] }))
	}).values
}

func (b *parquetBatch) labels() (_ *labels, err error) {
	defer catchDamage(b.table.path, &err)
	index := b.want.label
	leaf, f := b.table.leaves[index], b.table.fields[index]
	switch {
	case f.kind == textual:
		return labelsOf(b, f.name, b.texts(index))
	case leaf.scalar.isInteger():
		plain := func(dst []int64, p page) { integers(dst, p.fixedValues(leaf, len(dst)), leaf.scalar) }
		room := borrowBytes()
		defer returnBytes(room)
		column := readChunk(b.table.file, leaf, b.group.chunks[index], viewAs[int64](resized(room, 8*b.rows()))[:0], math.MinInt64, plain)
		if column.nulls > 0 {
			return nil, noRunError(b.place(slices.Index(column.values, math.MinInt64)), f.name)
		}
		return intLabels(column.values), nil
	}
	a, err := (&parquetBatch{b.table, b.group, request{numbers: []int{index}}}).numbers(0, nil)
	if err != nil {
		return nil, err
	}
	return labelsOf(b, f.name, floatCells(a.values))
}

// assembleLists rebuilds offsets from levels (Melnik et al., Dremel, 2010). The
// repetition level is the depth of the list that an entry continues, and the
// definition level says how far down it has an item.
func assembleLists(c parquetColumn[float64], leaf parquetLeaf) array {
	depth := len(leaf.lists)
	offsets, items := make([][]int, depth), make([]int, depth)
	for i, repetition := range c.repetitions {
		definition := int(c.definitions[i])
		if i == 0 && repetition > 0 || repetition > 0 && definition < leaf.lists[repetition-1] {
			malformed("a list continues that did not begin")
		}
		if repetition > 0 {
			items[repetition-1]++
		}
		for level := int(repetition); level < depth; level++ {
			if offsets[level] = append(offsets[level], items[level]); definition < leaf.lists[level] {
				break
			}
			items[level]++
		}
		if definition >= leaf.lists[depth-1] {
			c.values[items[depth-1]-1] = c.values[i]
		}
	}
	for level := range offsets {
		offsets[level] = append(offsets[level], items[level])
	}
	return array{c.values[:items[depth-1]], offsets}
}

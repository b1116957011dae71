// Package parquetfile reads and writes Parquet, through parquet-go.
package parquetfile

import (
	"context"
	"encoding/base64"
	"iter"
	"slices"

	"github.com/parquet-go/parquet-go"

	"example.com/planner/dataset/internal/arrowfile"
	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
)

// Magic begins and ends a file.
const Magic = "PAR1"

// parquetTable reads the wanted columns of one row group at a time.
type parquetTable struct {
	*table.Header
	source *blob.Blob
	file   *parquet.File
	leaves []leaf
	// firsts holds the first row of each row group, and then the number of rows.
	firsts []int
}

// Open reads a file's footer.
func Open(source *blob.Blob) (_ table.Table, err error) {
	const bufferBytes = 1 << 16
	defer damage.Catch(source.Path, &err)
	h := &table.Header{Path: source.Path, Format: "Parquet", Bytes: source.Size, CanSkip: true}
	t := &parquetTable{Header: h, source: source, firsts: []int{0}}
	t.file = damage.Must(parquet.OpenFile(source, source.Size,
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(bufferBytes)))
	for _, column := range t.file.Root().Columns() {
		t.addFields(column, column.Name(), nil, 0)
	}
	if len(t.Fields) > table.MaxColumns {
		damage.Unsupported("it has more than %d columns; export fewer", table.MaxColumns)
	}
	rows := 0
	for _, group := range t.file.RowGroups() {
		table.RequireBatch(int(group.NumRows()))
		rows += int(group.NumRows())
		t.firsts = append(t.firsts, rows)
	}
	if int64(rows) != t.file.NumRows() {
		damage.Malformed("its row groups hold %d of %d rows", rows, t.file.NumRows())
	}
	if encoded, ok := t.file.Lookup("ARROW:schema"); ok {
		t.takeFromArrow(arrowfile.ParseSchema(damage.Must(base64.StdEncoding.DecodeString(encoded))))
	}
	if problem, ok := t.file.Lookup(table.ProblemKey); ok {
		t.Problem = []byte(problem)
	}
	return t, nil
}

// takeFromArrow takes any problem, and the units of durations, which only the Arrow schema has.
func (t *parquetTable) takeFromArrow(s *arrowfile.Schema) {
	t.Problem = s.Problem
	for _, f := range s.Leaves {
		if f.TypeName != "duration" {
			continue
		}
		isStored := func(own table.Field) bool { return own.Name == f.Name && own.TypeName == "int64" }
		if at := slices.IndexFunc(t.Fields, isStored); at >= 0 {
			t.leaves[at].add = t.leaves[at].clock(&t.Fields[at], f.Unit)
		}
	}
}

func (t *parquetTable) Batches(ctx context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	groups := table.Span(min(want.Skip, len(t.firsts)-1), len(t.firsts)-1)
	return seq.Map(ctx, seq.Of(groups), func(group int) (b *table.Batch, err error) {
		defer damage.Catch(t.Path, &err)
		rows := t.firsts[group+1] - t.firsts[group]
		place := table.RowsFrom(t.Path, t.firsts[group])
		b, err = table.Decode(t.Header, want, rows, place, func(field int, c *table.Column) {
			if rows > 0 {
				stored := vetPages(t.source, &t.file.Metadata().RowGroups[group].Columns[field].MetaData)
				chunk := t.file.RowGroups()[group].ColumnChunks()[field].(*parquet.FileColumnChunk)
				t.leaves[field].read(c, chunk.PagesFrom(stored), rows)
				blob.Spare.Put(stored.data)
			}
		})
		b.Expected = t.firsts[len(t.firsts)-1]
		return b, err
	})
}

// Package parquetfile reads and writes Parquet.
//
// The Arrow module decodes it. It allocates whatever a file claims to hold, so this package checks
// each count and size first, and each page against its checksum.
package parquetfile

import (
	"context"
	"encoding/base64"
	"iter"
	"slices"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/metadata"

	"example.com/planner/dataset/internal/arrowfile"
	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/columnar"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
)

// Magic begins and ends a file.
const Magic = "PAR1"

// parquetTable reads Parquet one column of one row group at a time.
type parquetTable struct {
	*table.Header
	file   *blob.Blob
	leaves []parquetLeaf
	groups []rowGroup
}

type rowGroup struct {
	*metadata.RowGroupMetaData
	first int
}

// Open reads a file's footer.
func Open(file *blob.Blob) (_ table.Table, err error) {
	defer damage.Catch(file.Path, &err)
	footer := parseFooter(file.Footer(Magic))
	t := &parquetTable{Header: &table.Header{Path: file.Path, Format: "Parquet", Bytes: file.Size}, file: file}
	for i := range footer.Schema.Root().NumFields() {
		root := footer.Schema.Root().Field(i)
		t.addFields(footer.Schema, root, root.Name(), parquetLeaf{}, 0)
	}
	rows := 0
	for i := range footer.RowGroups {
		group := rowGroup{footer.RowGroup(i), rows}
		if table.RequireBatch(int(group.NumRows())); group.NumColumns() != len(t.leaves) {
			damage.Malformed("a row group lacks columns")
		}
		t.groups, rows = append(t.groups, group), rows+int(group.NumRows())
	}
	if int64(rows) != footer.NumRows {
		damage.Malformed("its row groups hold %d of %d rows", rows, footer.NumRows)
	}
	for _, entry := range footer.KeyValueMetadata() {
		t.readEntry(entry.Key, entry.GetValue())
	}
	return t, nil
}

// readEntry takes the problem from the file's metadata, and the units of durations, which only the Arrow schema has.
func (t *parquetTable) readEntry(key, value string) {
	if key == table.ProblemKey {
		t.Problem = []byte(value)
	}
	if key != "ARROW:schema" {
		return
	}
	s := arrowfile.ParseSchema(damage.Must(base64.StdEncoding.DecodeString(value)))
	if t.Problem == nil {
		t.Problem = s.Problem
	}
	for _, f := range s.Leaves {
		if f.TypeName != "duration" {
			continue
		}
		at := slices.IndexFunc(t.Fields, func(own table.Field) bool { return own.Name == f.Name })
		if at >= 0 && t.leaves[at].column.PhysicalType() == parquet.Types.Int64 {
			t.Fields[at].Kind, t.leaves[at].Scalar = table.Clock, f.Scalar
		}
	}
}

func (t *parquetTable) Batches(ctx context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	return seq.Map(ctx, seq.Of(t.groups), func(group rowGroup) (*table.Batch, error) {
		if group.NumRows() == 0 {
			return table.NewBatch(t.Header, want), nil
		}
		return columnar.Decode(t.Header, want, group.first, int(group.NumRows()), func(field int, room *mem.Loan) columnar.Column {
			return t.leaves[field].read(t.file, group, field, room)
		})
	})
}

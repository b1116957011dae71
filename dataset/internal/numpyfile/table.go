// Package numpyfile reads NumPy's .npy and .npz files.
package numpyfile

import (
	"archive/zip"
	"context"
	"io"
	"iter"
	"strings"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
)

// npzTable reads NumPy's arrays as columns. Arrays with fewer rows than others end in missing values.
type npzTable struct {
	*table.Header
	arrays []*npyArray
}

// OpenArchive reads the header of each array.
func OpenArchive(file *blob.Blob, archive *zip.Reader) (_ table.Table, err error) {
	defer damage.Catch(file.Path, &err)
	t := &npzTable{Header: &table.Header{Path: file.Path, Format: "NumPy", Bytes: file.Size}}
	for _, entry := range archive.File {
		if name, isArray := strings.CutSuffix(entry.Name, ".npy"); isArray {
			open := func() io.Reader { return damage.Must(entry.Open()) }
			t.add(parseNPY(name, int64(entry.UncompressedSize64), open))
		}
	}
	return t, nil
}

// OpenArray reads a lone array as the column group.
func OpenArray(file *blob.Blob, group string) (_ table.Table, err error) {
	defer damage.Catch(file.Path, &err)
	t := &npzTable{Header: &table.Header{Path: file.Path, Format: "NumPy", Bytes: file.Size}}
	t.add(parseNPY(group, file.Size, func() io.Reader { return file.Stream() }))
	return t, nil
}

func (t *npzTable) add(a *npyArray, f table.Field) {
	t.arrays = append(t.arrays, a)
	t.Fields = append(t.Fields, f)
}

func (t *npzTable) Batches(ctx context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	const batchValues = 8 * table.BatchRows
	wanted, rows, perRow := want.Fields(), 0, 1
	for _, i := range wanted {
		rows = max(rows, t.arrays[i].shape[0])
		perRow += t.arrays[i].perRow()
	}
	for i, a := range t.arrays {
		if len(wanted) == 0 && t.Fields[i].Kind != table.Opaque {
			rows = max(rows, a.shape[0])
		}
	}
	return seq.Produce(func(emit func(*table.Batch) bool) error {
		readers, size := map[int]io.Reader{}, max(batchValues/perRow, 1)
		for first := 0; first < rows; first += size {
			b, err := t.read(want, readers, first, min(size, rows-first))
			if err != nil || !emit(b) {
				return err
			}
		}
		return nil
	})
}

// read returns some rows. readers holds, by field, a reader at the first of them, unless that is row 0.
func (t *npzTable) read(want table.Request, readers map[int]io.Reader, first, rows int) (_ *table.Batch, err error) {
	defer damage.Catch(t.Path, &err)
	data := map[int][]byte{}
	for _, field := range want.Fields() {
		a := t.arrays[field]
		if _, isRead := data[field]; isRead {
			continue
		}
		if first == 0 {
			readers[field] = a.data()
		}
		values := max(min(rows, a.shape[0]-first), 0) * a.perRow()
		table.RequireBatch(values)
		data[field] = readExactly(readers[field], values*a.width)
		if first+rows >= a.shape[0] {
			damage.Must(io.Copy(io.Discard, readers[field])) // to the checksum
		}
	}
	return table.Decode(t.Header, want, rows, table.RowsFrom(t.Path, first), func(field int, c *table.Column) {
		t.arrays[field].add(c, data[field])
	})
}

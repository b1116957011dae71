// Package numpyfile reads NumPy's .npy and .npz files.
package numpyfile

import (
	"context"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/columnar"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/par"
)

// npzTable reads NumPy's arrays as columns. Arrays with fewer rows than others end in missing values.
type npzTable struct {
	*table.Header
	arrays []*npyArray
}

// OpenArchive reads the header of each array.
func OpenArchive(file *blob.Blob) (_ table.Table, err error) {
	defer damage.Catch(file.Path, &err)
	t := &npzTable{Header: &table.Header{Path: file.Path, Format: "NumPy", Bytes: file.Size}}
	for _, entry := range damage.Must(zip.NewReader(file, file.Size)).File {
		if entry.Name == "[Content_Types].xml" || entry.Name == "mimetype" {
			return nil, table.WorkbookError(file.Path)
		}
		if name, isArray := strings.CutSuffix(entry.Name, ".npy"); isArray {
			t.add(parseNPY(name, int64(entry.UncompressedSize64), func() io.Reader { return damage.Must(entry.Open()) }))
		}
	}
	if len(t.Fields) == 0 {
		damage.Unsupported("it is a zip archive without NumPy arrays; unpack it, and name the folder")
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
	t.arrays, t.Fields = append(t.arrays, a), append(t.Fields, f)
}

func (t *npzTable) Batches(ctx context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	wanted, rows, perRow := want.Fields(), 0, 1
	for _, i := range wanted {
		rows, perRow = max(rows, t.arrays[i].shape[0]), perRow+t.arrays[i].perRow()
	}
	for i, a := range t.arrays {
		if len(wanted) == 0 && t.Fields[i].Kind != table.Opaque {
			rows = max(rows, a.shape[0])
		}
	}
	return seq.Produce(func(emit func(*table.Batch) bool) error {
		readers, size := make([]io.Reader, len(wanted)), max(8*table.BatchRows/perRow, 1)
		for first := 0; first < rows; first += size {
			columns, err := par.Map(ctx, len(wanted), func(i int) (columnar.Column, error) { return t.read(t.arrays[wanted[i]], &readers[i], first, size) })
			read := func(field int, _ *mem.Loan) columnar.Column { return columns[slices.Index(wanted, field)] }
			if err != nil {
				return err
			}
			if b, err := columnar.Decode(t.Header, want, first, min(size, rows-first), read); err != nil || !emit(b) {
				return err
			}
		}
		return nil
	})
}

// read returns up to n rows of an array. r is at the first of them, or nil at the start.
func (t *npzTable) read(a *npyArray, r *io.Reader, first, n int) (_ columnar.Column, err error) {
	defer damage.Catch(t.Path, &err)
	if *r == nil {
		*r = a.data()
	}
	data := a.next(*r, max(min(n, a.shape[0]-first), 0))
	if first+n >= a.shape[0] {
		damage.Must(io.Copy(io.Discard, *r)) // to the checksum
	}
	return a.column(data), nil
}

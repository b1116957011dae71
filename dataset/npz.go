package dataset

import (
	"context"
	"io"
	"iter"
	"strings"

	"github.com/klauspost/compress/zip"

	"example.com/planner/internal/par"
)

// npzTable reads NumPy's arrays as columns. Arrays with fewer rows than others end in missing values.
type npzTable struct {
	*header
	arrays []*npyArray
}

func openNPZ(file *blob) (_ table, err error) {
	defer catchDamage(file.path, &err)
	t := &npzTable{header: &header{path: file.path, format: "NumPy", bytes: file.size}}
	for _, entry := range must(zip.NewReader(file, file.size)).File {
		if entry.Name == "[Content_Types].xml" || entry.Name == "mimetype" {
			return nil, workbookError(file.path)
		}
		if name, isArray := strings.CutSuffix(entry.Name, ".npy"); isArray {
			t.add(parseNPY(name, int64(entry.UncompressedSize64), func() io.Reader { return must(entry.Open()) }))
		}
	}
	if len(t.fields) == 0 {
		panic(unsupportedError("it is a zip archive without NumPy arrays; unpack it, and name the folder"))
	}
	return t, nil
}

// openNPY reads a lone array as the column group.
func openNPY(file *blob, group string) (_ table, err error) {
	defer catchDamage(file.path, &err)
	t := &npzTable{header: &header{path: file.path, format: "NumPy", bytes: file.size}}
	t.add(parseNPY(group, file.size, func() io.Reader { return file.stream() }))
	return t, nil
}

func (t *npzTable) add(a *npyArray, f field) {
	t.arrays, t.fields = append(t.arrays, a), append(t.fields, f)
}

func (t *npzTable) batches(ctx context.Context, want request) iter.Seq2[batch, error] {
	wanted := want.numbers
	if want.label != none {
		wanted = append(wanted[:len(wanted):len(wanted)], want.label)
	}
	rows, perRow := 0, 1
	for _, i := range wanted {
		rows, perRow = max(rows, t.arrays[i].shape[0]), perRow+t.arrays[i].perRow()
	}
	for i, a := range t.arrays {
		if len(wanted) == 0 && t.fields[i].kind != opaque {
			rows = max(rows, a.shape[0])
		}
	}
	return produce(func(emit func(batch) bool) error {
		readers, size := make([]io.Reader, len(wanted)), max(8*batchRows/perRow, 1)
		for first := 0; first < rows; first += size {
			b := &decoded{length: min(size, rows-first), arrays: make([]array, len(want.numbers))}
			b.placeOf = func(row int) string { return rowPlace(t.path, first+row) }
			err := par.Each(ctx, len(wanted), func(_, i int) error { return t.read(b, i, wanted[i], &readers[i], first, want.lenient) })
			if err != nil || !emit(b) {
				return err
			}
		}
		return nil
	})
}

// read fills a batch's i-th array, or its labels if it has no more arrays.
func (t *npzTable) read(b *decoded, i, index int, r *io.Reader, first int, lenient bool) (err error) {
	defer catchDamage(t.path, &err)
	a, f := t.arrays[index], t.fields[index]
	if *r == nil {
		*r = a.data()
	}
	rows := max(min(b.length, a.shape[0]-first), 0)
	data := a.next(*r, rows)
	if first+b.length >= a.shape[0] {
		must(io.Copy(io.Discard, *r)) // to the checksum
	}
	isLabel := i == len(b.arrays)
	switch {
	case isLabel && rows < b.length:
		return noRunError(b.place(rows), f.name)
	case isLabel && f.kind == textual:
		b.runs, err = labelsOf(b, f.name, a.texts(data))
	case isLabel:
		b.runs, err = a.scalar.labels(b, f.name, data)
	case f.kind == textual:
		b.arrays[i], err = numbersOf(b, f.name, lenient, a.texts(data))
	default:
		b.arrays[i] = a.numbers(data)
	}
	if err == nil && !isLabel && rows < b.length {
		b.arrays[i] = b.arrays[i].padded(b.length)
	}
	return err
}

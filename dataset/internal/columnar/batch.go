// Package columnar turns the typed columns of Arrow, Parquet and NumPy into numbers and run IDs.
// Each of those formats hands it Arrow arrays.
package columnar

import (
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"

	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/trajectory"
)

// A Column is one field of a batch.
type Column struct {
	// Values has at most one member in each struct. Its innermost values are text, or laid out as Scalar says.
	Values arrow.Array
	Scalar Scalar
	// Lists has the offsets of lists around Values, for a format that keeps them apart.
	Lists [][]int
}

// Decode reads the requested fields of some rows, which begin at first. read returns a field of the header, which may
// lie in room; it runs under damage.Catch. A column with too few rows ends in missing values.
func Decode(h *table.Header, want table.Request, first, rows int, read func(field int, room *mem.Loan) Column) (_ *table.Batch, err error) {
	defer damage.Catch(h.Path, &err)
	b := &table.Batch{Rows: rows, Place: func(row int) string { return table.RowPlace(h.Path, first+row) }}
	room := new(mem.Loan)
	for slot, field := range want.Numbers {
		var a table.Array
		c, f := read(field, room), h.Fields[field]
		if f.Kind != table.Textual {
			a = c.Scalar.numbers(c.Values, room)
		} else if a.Values, err = parse(b, f.Name, c.Scalar.cells(c.Values, room), slot < want.Strict); err != nil {
			return nil, err
		}
		a.Offsets = append(slices.Clip(c.Lists), a.Offsets...)
		b.Numbers = append(b.Numbers, a.Padded(rows))
	}
	for _, field := range want.Labels {
		c := read(field, room)
		l := labelsOf(c.Scalar.cells(c.Values, room))
		l.Add(table.NoLabel, rows-l.Rows())
		b.Labels = append(b.Labels, l)
	}
	return b, nil
}

// parse reads a column of text as a CSV file's would be read.
func parse(b *table.Batch, name string, cells []any, strict bool) ([]float64, error) {
	values := table.Missing(len(cells))
	for row, cell := range cells {
		if text, ok := cell.(string); ok {
			var err error
			if values[row], err = notation.Plain.Parse(text); err != nil && strict {
				return nil, table.BadCellError(b.Place(row), name, text, err)
			}
		}
	}
	return values, nil
}

// labelsOf reads a column of names. Whole floats are integers, since pandas turns integers into them.
func labelsOf(cells []any) (l table.Labels) {
	for _, cell := range cells {
		if v, isFloat := cell.(float64); isFloat && v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
			cell = int64(v)
		} else if isFloat && !math.IsNaN(v) {
			cell = strconv.FormatFloat(v, 'g', -1, 64)
		}
		text, _ := cell.(string)
		if n, ok := cell.(int64); ok {
			l.Add(trajectory.IntID(n), 1)
		} else {
			l.Add(trajectory.TextID(text), 1)
		}
	}
	return l
}

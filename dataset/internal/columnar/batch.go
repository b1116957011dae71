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

// Batch is a table.Batch that reads a column each time that it is asked for, and keeps nothing.
type Batch struct {
	Header        *table.Header
	Want          table.Request
	First, Length int
	// Read returns a field of the header, which may lie in room. It runs under damage.Catch.
	// A column with too few rows ends in missing values.
	Read func(field int, room *mem.Loan) Column
}

func (b *Batch) Rows() int            { return b.Length }
func (b *Batch) Place(row int) string { return table.RowPlace(b.Header.Path, b.First+row) }

func (b *Batch) Numbers(i int, use func(table.Array)) error {
	room := mem.Borrow()
	defer room.Return()
	a, err := b.numbers(b.Want.Numbers[i], room)
	if err == nil {
		use(a)
	}
	return err
}

func (b *Batch) numbers(field int, room *mem.Loan) (a table.Array, err error) {
	defer damage.Catch(b.Header.Path, &err)
	c, f := b.Read(field, room), b.Header.Fields[field]
	if f.Kind == table.Textual {
		a.Values, err = b.parse(f.Name, c.Scalar.cells(c.Values, room))
	} else {
		a = c.Scalar.numbers(c.Values, room)
	}
	a.Offsets = append(slices.Clip(c.Lists), a.Offsets...)
	return a.Padded(b.Length), err
}

// parse reads a column of text as a CSV file's would be read.
func (b *Batch) parse(name string, cells []any) ([]float64, error) {
	values := table.Missing(len(cells))
	for row, cell := range cells {
		if text, ok := cell.(string); ok {
			var err error
			if values[row], err = notation.Plain.Parse(text); err != nil && !b.Want.Lenient {
				return nil, table.BadCellError(b.Place(row), name, text, err)
			}
		}
	}
	return values, nil
}

func (b *Batch) Labels() (l *table.Labels, err error) {
	defer damage.Catch(b.Header.Path, &err)
	room := mem.Borrow()
	defer room.Return()
	c := b.Read(b.Want.Label, room)
	if c.Scalar.holdsIntegers(c.Values) && c.Values.NullN() == 0 {
		l = table.IntLabels(c.Scalar.integers(c.Values, room))
	} else {
		l = labelsOf(c.Scalar.cells(c.Values, room))
	}
	if l.Rows() < b.Length {
		return nil, table.NoRunError(b.Place(l.Rows()), b.Header.Fields[b.Want.Label].Name)
	}
	return l, nil
}

// labelsOf reads a run column up to its first empty cell. Whole floats are integers, since pandas turns integers into them.
func labelsOf(cells []any) *table.Labels {
	l := &table.Labels{}
	for _, cell := range cells {
		if v, isFloat := cell.(float64); isFloat && v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
			cell = int64(v)
		} else if isFloat && !math.IsNaN(v) {
			cell = strconv.FormatFloat(v, 'g', -1, 64)
		}
		if n, ok := cell.(int64); ok {
			l.Add(trajectory.IntID(n), 1)
		} else if text, _ := cell.(string); text != "" {
			l.Add(trajectory.TextID(text), 1)
		} else {
			break
		}
	}
	return l
}

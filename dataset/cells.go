package dataset

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Cells are the way through for columns that are not plain numbers: text,
// dictionaries, and run IDs with gaps. A cell is an int64, a float64, a string or nil.

// textCells shares one cell among equal neighbours, which is how run names come.
func textCells(n int, text func(row int) string) []any {
	cells := make([]any, n)
	previous := ""
	for row := range cells {
		if s := text(row); row > 0 && s == previous {
			cells[row] = cells[row-1]
		} else {
			cells[row], previous = s, s
		}
	}
	return cells
}

func floatCells(values []float64) []any {
	cells := make([]any, len(values))
	for i, v := range values {
		cells[i] = v
	}
	return cells
}

// pick returns the cells at the given indices; none stands for a missing one.
func pick(cells []any, at []int) []any {
	picked := make([]any, len(at))
	for i, j := range at {
		if j != none {
			picked[i] = cells[j]
		}
	}
	return picked
}

// labelsOf reads a run column. Whole floats are integers, since pandas turns integers into them.
func labelsOf(b batch, name string, cells []any) (*labels, error) {
	l := &labels{}
	for row, cell := range cells {
		switch v := cell.(type) {
		case int64:
			l.addInt(v)
		case float64:
			if v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
				l.addInt(int64(v))
			} else if !math.IsNaN(v) {
				l.addText(strconv.FormatFloat(v, 'g', -1, 64))
			}
		case string:
			if v != "" {
				l.addText(v)
			}
		}
		if l.rows() != row+1 {
			return nil, noRunError(b.place(row), name)
		}
	}
	for i, text := range l.texts {
		l.texts[i] = strings.Clone(text) // lets go of the batch's buffer
	}
	return l, nil
}

// numbersOf reads a column of text as a CSV file's would be read.
func numbersOf(b batch, name string, lenient bool, cells []any) (array, error) {
	values := missing(len(cells))
	for row, cell := range cells {
		if text, ok := cell.(string); ok {
			var err error
			if values[row], err = plainNotation.parse(text); err != nil && !lenient {
				return array{}, badCellError(b.place(row), name, text, err)
			}
		}
	}
	return array{values: values}, nil
}

func badCellError(place, column, text string, reason error) error {
	return &ColumnError{place, column, fmt.Sprintf("holds %q, %v", abridge(text), reason)}
}

package table

import (
	"fmt"

	"example.com/planner/internal/phrase"
)

// ColumnError reports a column that is absent, or holds something unusable.
type ColumnError struct {
	// Place is the file, followed by the line or row where one is at fault.
	Place  string
	Column string
	// Reason completes a sentence about the column, and gives the cure.
	Reason string
}

// ColumnErrorf returns a ColumnError whose reason is formatted.
func ColumnErrorf(place, column, format string, args ...any) error {
	return &ColumnError{Place: place, Column: column, Reason: fmt.Sprintf(format, args...)}
}

func (e *ColumnError) Error() string {
	return fmt.Sprintf("%s: column %q %s", e.Place, phrase.Abridge(e.Column), e.Reason)
}

// RowsFrom names the rows of a batch that has some rows before it.
func RowsFrom(path string, first int) func(row int) string {
	return func(row int) string { return fmt.Sprintf("%s, row %d", path, first+row+1) }
}

func EmptyError(path string) error {
	return fmt.Errorf("%s: it is empty; a log needs a row for each step of each run", path)
}

func TooWideError(path string, columns int) error {
	return fmt.Errorf("%s: it has %d columns and the limit is %d; export fewer", path, columns, MaxColumns)
}

func BadCellError(place, column, text string, reason error) error {
	return ColumnErrorf(place, column, "holds %q, %v", phrase.Abridge(text), reason)
}

package dataset

import (
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/table"
)

// Limits on input. Anything beyond them is refused before it is read into memory.
const (
	// MaxColumns is the most columns of a table, and items of a list in a row: 100,000.
	MaxColumns = table.MaxColumns
	// MaxValues is the most numbers in Log.Runs, in one run, and in one batch of a file: 2²⁷.
	MaxValues = table.MaxValues
)

// ColumnError reports a column that is absent, or holds something unusable. Its fields are the
// Place (the file, and the line or row at fault), the Column, and the Reason, which gives the cure.
type ColumnError = table.ColumnError

// DamagedError reports a file that is cut short or corrupt. Its fields are the Path and the Cause.
type DamagedError = damage.Error

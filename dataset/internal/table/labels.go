package table

import (
	"iter"
	"slices"

	"example.com/planner/trajectory"
)

// NoLabel stands for an empty cell in a column of names.
var NoLabel = trajectory.TextID("")

// Labels is a column of names, run-length encoded: stretch i has the name IDs[i], and ends before row Ends[i].
type Labels struct {
	IDs  []trajectory.ID
	Ends []int
}

// A Range is the rows from Lo up to Hi.
type Range struct{ Lo, Hi int }

func (r Range) Len() int { return r.Hi - r.Lo }

// OneLabel gives all rows one name.
func OneLabel(id trajectory.ID, rows int) (l Labels) {
	l.Add(id, rows)
	return l
}

func (l *Labels) Rows() int {
	if len(l.Ends) == 0 {
		return 0
	}
	return l.Ends[len(l.Ends)-1]
}

// Add appends rows of one name.
func (l *Labels) Add(id trajectory.ID, rows int) {
	if last := len(l.IDs) - 1; last >= 0 && l.IDs[last] == id {
		l.Ends[last] += rows
	} else if rows > 0 {
		l.Ends = append(l.Ends, l.Rows()+rows)
		l.IDs = append(l.IDs, id)
	}
}

// At returns the name in a row.
func (l *Labels) At(row int) trajectory.ID {
	i, _ := slices.BinarySearch(l.Ends, row+1)
	return l.IDs[i]
}

// Stretches yields each name with its rows.
func (l *Labels) Stretches() iter.Seq2[trajectory.ID, Range] {
	return func(yield func(trajectory.ID, Range) bool) {
		lo := 0
		for i, hi := range l.Ends {
			if !yield(l.IDs[i], Range{lo, hi}) {
				return
			}
			lo = hi
		}
	}
}

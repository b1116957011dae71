package dataset

import (
	"example.com/planner/trajectory"
)

// labels is the run column of a batch, run-length encoded: stretch i has the
// ID id(i) and ends before row ends[i].
type labels struct {
	ints  []int64
	texts []string // nil while all IDs are integers; "" marks an integer
	ends  []int32
}

func oneLabel(id trajectory.ID, rows int) *labels {
	l := &labels{}
	l.add(id, rows)
	return l
}

func (l *labels) id(i int) trajectory.ID {
	if l.texts != nil && l.texts[i] != "" {
		return trajectory.TextID(l.texts[i])
	}
	return trajectory.IntID(l.ints[i])
}

func (l *labels) start(i int) int {
	if i == 0 {
		return 0
	}
	return int(l.ends[i-1])
}

func (l *labels) rows() int { return l.start(len(l.ends)) }

// add appends rows of one run.
func (l *labels) add(id trajectory.ID, rows int) {
	if rows == 0 {
		return
	}
	switch v := id.Value().(type) {
	case int64:
		l.addInt(v)
	case string:
		l.addText(v)
	}
	l.ends[len(l.ends)-1] += int32(rows - 1)
}

func (l *labels) addInt(n int64) {
	if last := len(l.ends) - 1; last >= 0 && l.ints[last] == n && (l.texts == nil || l.texts[last] == "") {
		l.ends[last]++
		return
	}
	l.ints, l.ends = append(l.ints, n), append(l.ends, int32(l.rows()+1))
	if l.texts != nil {
		l.texts = append(l.texts, "")
	}
}

// addText appends one row of a run whose name is not empty.
func (l *labels) addText(name string) {
	if last := len(l.texts) - 1; last >= 0 && l.texts[last] == name {
		l.ends[last]++
		return
	}
	if l.texts == nil {
		l.texts = make([]string, len(l.ints))
	}
	l.ints, l.texts, l.ends = append(l.ints, 0), append(l.texts, name), append(l.ends, int32(l.rows()+1))
}

func noRunError(place, column string) error {
	return &ColumnError{place, column, "is empty, so the row belongs to no run; fill it in or delete the row"}
}

// extend appends rows [lo, hi) of other.
func (l *labels) extend(other *labels, lo, hi int) {
	for i, end := range other.ends {
		l.add(other.id(i), max(min(int(end), hi)-max(other.start(i), lo), 0))
	}
}

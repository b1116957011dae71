package table

import "example.com/planner/trajectory"

// Labels is the run column of a batch, run-length encoded: stretch i has the ID ID(i), and ends before row Ends[i].
type Labels struct {
	Ends  []int32
	ints  []int64
	texts []string // nil while all IDs are integers; "" marks an integer
}

// OneLabel puts all rows in one run.
func OneLabel(id trajectory.ID, rows int) *Labels {
	l := &Labels{}
	l.Add(id, rows)
	return l
}

// IntLabels encodes a column of integers.
func IntLabels(values []int64) *Labels {
	l := &Labels{}
	for end := 0; end < len(values); {
		v := values[end]
		for end < len(values) && values[end] == v {
			end++
		}
		l.ints, l.Ends = append(l.ints, v), append(l.Ends, int32(end))
	}
	return l
}

// ID returns the run of a stretch.
func (l *Labels) ID(i int) trajectory.ID {
	if l.texts != nil && l.texts[i] != "" {
		return trajectory.TextID(l.texts[i])
	}
	return trajectory.IntID(l.ints[i])
}

// Start returns the first row of a stretch.
func (l *Labels) Start(i int) int {
	if i == 0 {
		return 0
	}
	return int(l.Ends[i-1])
}

func (l *Labels) Rows() int { return l.Start(len(l.Ends)) }

// Add appends rows of one run, whose name is not empty.
func (l *Labels) Add(id trajectory.ID, rows int) {
	if last := len(l.Ends) - 1; last >= 0 && l.ID(last) == id {
		l.Ends[last] += int32(rows)
		return
	} else if rows == 0 {
		return
	}
	n, _ := id.Value().(int64)
	if text, isText := id.Value().(string); isText || l.texts != nil {
		l.texts = append(append(l.texts, make([]string, len(l.ints)-len(l.texts))...), text)
	}
	l.ints, l.Ends = append(l.ints, n), append(l.Ends, int32(l.Rows()+rows))
}

// Extend appends rows [lo, hi) of other.
func (l *Labels) Extend(other *Labels, lo, hi int) {
	for i, end := range other.Ends {
		l.Add(other.ID(i), max(min(int(end), hi)-max(other.Start(i), lo), 0))
	}
}

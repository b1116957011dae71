package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/planner/trajectory"
)

// A Merger puts samples that each have their own time into one table, with a row for each run and time.
// A cell without a sample is missing.
type Merger struct {
	rowOf   map[instant]int
	rows    []mergedRow
	columns [][]float64
}

type instant struct {
	run  trajectory.ID
	time float64
}

// A mergedRow takes its labels and place from the first row that it was made of.
type mergedRow struct {
	instant
	source *Batch
	row    int
}

// NewMerger returns a table of some columns without rows.
func NewMerger(columns int) *Merger {
	return &Merger{rowOf: map[instant]int{}, columns: make([][]float64, columns)}
}

// Row returns the merged row for a row of a batch at a time. The batch's first labels, if it has any, name the run.
func (m *Merger) Row(b *Batch, row int, time float64) (int, error) {
	at := instant{time: time}
	if len(b.Labels) > 0 {
		at.run = b.Labels[0].At(row)
	}
	merged, exists := m.rowOf[at]
	switch {
	case exists:
		return merged, nil
	case math.IsNaN(time):
		return None, fmt.Errorf("%s: the row has no time; fill it in or delete the row", b.Place(row))
	case len(m.rows)*len(m.columns) > MaxValues:
		return None, fmt.Errorf("%s: its samples make more than %d values side by side; split the log",
			b.Place(row), MaxValues)
	}
	m.rowOf[at] = len(m.rows)
	m.rows = append(m.rows, mergedRow{at, b, row})
	for i := range m.columns {
		m.columns[i] = append(m.columns[i], math.NaN())
	}
	return len(m.rows) - 1, nil
}

// Set stores a sample unless the cell holds one already, and returns how far it lies from that one. NaN is no sample.
func (m *Merger) Set(row, column int, value float64) (clash float64) {
	cell := &m.columns[column][row]
	if math.IsNaN(*cell) {
		*cell = value
	}
	if *cell == value || math.IsNaN(value) {
		return 0
	}
	return math.Abs(*cell - value)
}

// Batch returns the rows in order of time within each run.
func (m *Merger) Batch(labels int) *Batch {
	rows, order := m.rows, Span(0, len(m.rows))
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(rows[a].run.Compare(rows[b].run), cmp.Compare(rows[a].time, rows[b].time))
	})
	out := &Batch{Rows: len(rows), Labels: make([]Labels, labels)}
	for _, values := range m.columns {
		out.Numbers = append(out.Numbers, Array{Values: Take(values, order)})
	}
	for _, i := range order {
		for k := range out.Labels {
			out.Labels[k].Add(rows[i].source.Labels[k].At(rows[i].row), 1)
		}
	}
	out.Place = func(row int) string { return rows[order[row]].source.Place(rows[order[row]].row) }
	return out
}

// ClashError reports two samples of one signal at one time.
func ClashError(place, signal string) error {
	const reason = "has two values at one time; delete one, or name the runs with `columns: {run: NAME}`"
	return ColumnErrorf(place, signal, reason)
}

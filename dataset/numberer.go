package dataset

import (
	"example.com/planner/dataset/internal/table"
	"example.com/planner/trajectory"
)

// A numberer names the runs of a table that has no run column.
type numberer struct {
	run  int64
	last float64
	rows int
}

// byRow gives each row a run of its own.
func (n *numberer) byRow(b table.Batch) table.Batch {
	runs := &table.Labels{}
	for range b.Rows() {
		runs.Add(trajectory.IntID(n.run), 1)
		n.run++
	}
	return table.Labelled{Batch: b, Runs: runs}
}

// byRestart begins a new run wherever the order column falls back.
func (n *numberer) byRestart(order []float64) *table.Labels {
	runs := &table.Labels{}
	for _, at := range order {
		if n.rows > 0 && at < n.last {
			n.run++
		}
		runs.Add(trajectory.IntID(n.run), 1)
		n.last, n.rows = at, n.rows+1
	}
	return runs
}

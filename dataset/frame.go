package dataset

import (
	"context"
	"slices"

	"example.com/planner/dataset/internal/mem"
	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

// A frame is whole runs, with rows sorted by run and then by step. Its columns are decoded on demand.
type frame struct {
	ids []trajectory.ID
	// starts has each run's first row, and then the number of rows.
	starts []int
	// order holds the step or time of each row, or is nil.
	order []float64
	// column returns a variable's values, which lie in room and may be changed.
	column func(variable int, room *mem.Loan) ([]float64, error)
	place  func(row int) string
	// window is set where the frame's rows are its batches' rows, one after another.
	window *window
	// last is set on the last of a log's raw frames.
	last bool
}

func (f *frame) rows() int { return f.starts[len(f.ids)] }

func (f *frame) length(run int) int { return f.starts[run+1] - f.starts[run] }

// each visits the first n variables, on all cores.
func (f *frame) each(ctx context.Context, n int, visit func(variable int, values []float64) error) error {
	return par.Each(ctx, n, func(_, variable int) error {
		room := mem.Borrow()
		defer room.Return()
		values, err := f.column(variable, room)
		if err != nil {
			return err
		}
		return visit(variable, values)
	})
}

func (f *frame) inOrder() bool {
	for run := range f.ids {
		if !slices.IsSorted(f.order[f.starts[run]:f.starts[run+1]]) {
			return false
		}
	}
	return true
}

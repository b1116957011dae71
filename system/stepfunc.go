package system

import (
	"context"
	"sync"

	"example.com/planner/internal/rows"
	"example.com/planner/trajectory"
)

// StepFunc is the Simulator of a plain function, which moves the state x of one run forward by a step, in place.
// u holds the controls and then the definition's Inputs, by which noise and time can reach it.
// The function is called concurrently, and must not keep its arguments.
type StepFunc func(x, u []float64)

var rowBuffers = sync.Pool{New: func() any { return new(rows.Buffer) }}

// Step implements Simulator.
func (f StepFunc) Step(_ context.Context, next, x, u trajectory.Batch, _ int, _ []uint64) error {
	buffer := rowBuffers.Get().(*rows.Buffer)
	defer rowBuffers.Put(buffer)
	states, width := len(x.Cols), len(x.Cols)+len(u.Cols)
	runs := buffer.Of(x.Cols, u.Cols)
	for at := 0; at < len(runs); at += width {
		run := runs[at : at+width : at+width]
		f(run[:states:states], run[states:])
	}
	rows.ToColumns(next.Cols, runs, width)
	return nil
}

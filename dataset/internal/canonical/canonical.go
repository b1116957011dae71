// Package canonical is the canonical table as the formats' encoders receive it.
package canonical

import (
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/trajectory"
)

// A Layout is what an encoder needs before the first row.
type Layout struct {
	Names   []string // of the columns after run and step
	TextIDs bool
	Problem string
}

// An Encoder writes one file. It keeps nothing of a piece.
type Encoder interface {
	Encode(Piece) error
	Close() error
}

// A Piece is the rows of whole runs. NaN stands for a missing value.
type Piece struct {
	IDs []trajectory.ID
	// Starts has each run's first row, and then the number of rows.
	Starts  []int
	Columns [][]float64
}

func (p Piece) Rows() int { return p.Starts[len(p.IDs)] }

// Steps returns the step column.
func (p Piece) Steps(room *mem.Loan) []int64 {
	steps := mem.Take[int64](room, p.Rows())
	for run := range p.IDs {
		for t := range p.Starts[run+1] - p.Starts[run] {
			steps[p.Starts[run]+t] = int64(t)
		}
	}
	return steps
}

// RunNumbers returns the run column of a table without TextIDs.
func (p Piece) RunNumbers(room *mem.Loan) []int64 {
	return runColumn(mem.Take[int64](room, p.Rows()), p, func(id trajectory.ID) int64 { return id.Value().(int64) })
}

// RunNames returns the run column as text.
func RunNames[Text ~string | ~[]byte](p Piece) []Text {
	return runColumn(make([]Text, p.Rows()), p, func(id trajectory.ID) Text { return Text(id.String()) })
}

func runColumn[T any](dst []T, p Piece, convert func(trajectory.ID) T) []T {
	for run, id := range p.IDs {
		value := convert(id)
		for row := p.Starts[run]; row < p.Starts[run+1]; row++ {
			dst[row] = value
		}
	}
	return dst
}

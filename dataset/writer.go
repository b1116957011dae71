package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/planner/dataset/internal/canonical"
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

// Writer writes the canonical table a block of runs at a time: a row per run and
// step, with the columns run, step, the states and the controls.
type Writer struct {
	out     io.Writer
	format  Format
	layout  canonical.Layout
	encoder canonical.Encoder
}

// NewWriter returns a writer that embeds problem, the YAML of a problem, unless it is empty.
func NewWriter(w io.Writer, format Format, problem string) *Writer {
	return &Writer{out: struct{ io.Writer }{w}, format: format, layout: canonical.Layout{Problem: problem}}
}

// Write writes all runs of a source as the canonical table.
func Write(ctx context.Context, out io.Writer, format Format, runs trajectory.Source, problem string) error {
	w := NewWriter(out, format, problem)
	pass := func(_ context.Context, block *trajectory.Set) (*trajectory.Set, error) { return block, nil }
	for block, err := range par.Ordered(ctx, runs.Blocks, 2, pass) { // the next blocks are made while one is written
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := w.Write(block); err != nil {
			return err
		}
	}
	return w.Close()
}

// Write adds runs, or candidates if the set has no states. All sets must have the same names.
func (w *Writer) Write(set *trajectory.Set) error {
	starts := make([]int, set.Len()+1)
	for run := range set.Len() {
		starts[run+1] = starts[run] + set.Length(run) + min(len(set.StateNames), 1)
	}
	return w.write(slices.Concat(set.StateNames, set.ControlNames), set.IDs, starts, func(variable, first int, p canonical.Piece, room *mem.Loan) []float64 {
		return lanesOf(set, variable).rows(mem.Take[float64](room, p.Rows()), first, p.Starts)
	})
}

// write cuts runs into record batches or row groups. column returns a variable's rows of a piece, whose runs begin at first.
func (w *Writer) write(names []string, ids []trajectory.ID, starts []int, column func(variable, first int, p canonical.Piece, room *mem.Loan) []float64) error {
	err := w.begin(names, ids)
	rows := min(table.BatchRows, defaultBlockValues/(len(names)+2))
	for lo, hi := 0, 0; lo < len(ids) && err == nil; lo = hi {
		beyond, _ := slices.BinarySearch(starts, starts[lo]+rows+1)
		hi = max(beyond-1, lo+1)
		p, room := canonical.Piece{IDs: ids[lo:hi]}, mem.Borrow()
		for _, start := range starts[lo : hi+1] {
			p.Starts = append(p.Starts, start-starts[lo])
		}
		for variable := range names {
			p.Columns = append(p.Columns, column(variable, lo, p, room))
		}
		err = w.encoder.Encode(p)
		room.Return()
	}
	return err
}

// begin starts the file at the first block, and checks later ones against it.
func (w *Writer) begin(names []string, ids []trajectory.ID) (err error) {
	text := slices.ContainsFunc(ids, func(id trajectory.ID) bool { _, isText := id.Value().(string); return isText })
	if w.encoder != nil {
		if !slices.Equal(names, w.layout.Names) || text && !w.layout.TextIDs && w.format.EmbedsProblem() {
			return errors.New("cannot write runs whose columns, or kind of ID, differ from those of the first runs")
		}
		return nil
	}
	for _, name := range names {
		if name == "run" || name == "step" {
			return fmt.Errorf("cannot write a state or control named %q, which the canonical table keeps for itself; rename it", name)
		}
	}
	w.layout.Names, w.layout.TextIDs = names, text
	w.encoder, err = w.format.newEncoder(w.out, w.layout)
	return err
}

// Close finishes the file. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.encoder == nil {
		return errors.New("there are no runs to write")
	}
	return w.encoder.Close()
}

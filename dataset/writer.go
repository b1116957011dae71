package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/planner/dataset/internal/canonical"
	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

// Writer writes the canonical table a block of runs at a time: a row per run and step, with the columns run and step,
// the states, the exogenous signals and the controls. Runs' groups, order and cuts, if they have any, follow.
type Writer struct {
	out     io.Writer
	format  Format
	problem string
	// textIDs and textGroups say that those columns are text. The first block settles them, unless they are set before.
	textIDs, textGroups bool
	names               []string
	encoder             canonical.Encoder
}

// NewWriter returns a writer that embeds problem, the YAML of a problem, unless it is empty.
func NewWriter(w io.Writer, format Format, problem string) *Writer {
	return &Writer{out: struct{ io.Writer }{w}, format: format, problem: problem}
}

// Write writes all runs of a source as the canonical table.
func Write(ctx context.Context, out io.Writer, format Format, runs trajectory.Source, problem string) error {
	w := NewWriter(out, format, problem)
	pass := func(_ context.Context, block *trajectory.Set) (*trajectory.Set, error) { return block, nil }
	for block, err := range par.Ordered(ctx, runs.Blocks, 2, pass) { // the next blocks are made while one is written
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := w.Write(block); err != nil {
			return err
		}
	}
	return w.Close()
}

// Write adds runs, or candidates if the set has only controls. All sets must have the same names.
func (w *Writer) Write(set *trajectory.Set) error {
	final := min(len(set.StateNames)+len(set.ExogenousNames), 1)
	rows := func(i int) int { return set.Length(i) + final }
	return w.write(set, rows, func(variable int, runs []run, first int) []float64 {
		return lanesOf(set, variable).rows(runs, first)
	})
}

// write cuts the runs that a set describes into record batches or row groups.
// values returns one variable of some runs, which begin at the set's run first.
func (w *Writer) write(
	set *trajectory.Set, rows func(i int) int, values func(variable int, runs []run, first int) []float64,
) error {
	names := slices.Concat(set.StateNames, set.ExogenousNames, set.ControlNames)
	if err := w.admit(set, names); err != nil {
		return err
	}
	limit := min(table.BatchRows, defaultBlockValues/(len(names)+2))
	for first := 0; first < set.Len(); {
		runs := []run{{Range: table.Range{Hi: rows(first)}}}
		for i := first + 1; i < set.Len() && runs[len(runs)-1].Hi+rows(i) <= limit; i++ {
			end := runs[len(runs)-1].Hi
			runs = append(runs, run{Range: table.Range{Lo: end, Hi: end + rows(i)}})
		}
		columns := []canonical.Column{labelColumn("run", set.IDs[first:], runs, w.textIDs), stepColumn(runs)}
		for variable, name := range names {
			columns = append(columns, canonical.Column{Name: name, Numbers: values(variable, runs, first)})
		}
		if err := w.encode(append(columns, w.runColumns(set, runs, first)...)); err != nil {
			return err
		}
		first += len(runs)
	}
	return nil
}

func (w *Writer) admit(set *trajectory.Set, names []string) error {
	for _, name := range names {
		if slices.Contains([]string{"run", "step", groupColumn, orderColumn, cutColumn}, name) {
			return fmt.Errorf("cannot write a state or control named %q, which the canonical table keeps for itself; "+
				"rename it", name)
		}
	}
	textIDs := slices.ContainsFunc(set.IDs, trajectory.ID.IsText)
	textGroups := slices.ContainsFunc(set.Groups, trajectory.ID.IsText)
	if w.encoder != nil && w.format.EmbedsProblem() && (textIDs && !w.textIDs || textGroups && !w.textGroups) {
		return errors.New("cannot write named runs or groups after numbered ones")
	}
	w.textIDs, w.textGroups = w.textIDs || textIDs, w.textGroups || textGroups
	return nil
}

// runColumns returns what a set says of each run besides its ID.
func (w *Writer) runColumns(set *trajectory.Set, runs []run, first int) (columns []canonical.Column) {
	if set.Groups != nil {
		columns = append(columns, labelColumn(groupColumn, set.Groups[first:], runs, w.textGroups))
	}
	if set.Order != nil {
		order := perRow(runs, func(i int) float64 { return set.Order[first+i] })
		columns = append(columns, canonical.Column{Name: orderColumn, Numbers: order})
	}
	if set.Cut != nil {
		flags := map[bool]int64{true: 1}
		cuts := perRow(runs, func(i int) int64 { return flags[set.Cut[first+i]] })
		columns = append(columns, canonical.Column{Name: cutColumn, Integers: cuts})
	}
	return columns
}

func labelColumn(name string, ids []trajectory.ID, runs []run, asText bool) canonical.Column {
	if asText {
		return canonical.Column{Name: name, Texts: perRow(runs, func(i int) string { return ids[i].String() })}
	}
	return canonical.Column{Name: name, Integers: perRow(runs, func(i int) int64 { return ids[i].Value().(int64) })}
}

func stepColumn(runs []run) canonical.Column {
	steps := make([]int64, runs[len(runs)-1].Hi)
	for _, own := range runs {
		for t := range own.Len() {
			steps[own.Lo+t] = int64(t)
		}
	}
	return canonical.Column{Name: "step", Integers: steps}
}

// perRow repeats each run's value over its rows.
func perRow[T any](runs []run, of func(i int) T) []T {
	column := make([]T, runs[len(runs)-1].Hi)
	for i, own := range runs {
		value := of(i)
		for row := own.Lo; row < own.Hi; row++ {
			column[row] = value
		}
	}
	return column
}

// encode starts the file with the first columns, and checks later ones against them.
func (w *Writer) encode(columns []canonical.Column) (err error) {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	if w.encoder == nil {
		if w.encoder, err = w.format.newEncoder(w.out, columns, w.problem); err != nil {
			return err
		}
		w.names = names
	}
	if !slices.Equal(names, w.names) {
		return errors.New("cannot write runs whose columns differ from those of the first runs")
	}
	return w.encoder.Encode(columns)
}

// Close finishes the file. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.encoder == nil {
		return errors.New("there are no runs to write")
	}
	return w.encoder.Close()
}

// GuardCell keeps a spreadsheet from running a CSV cell's text as a formula. Readers here undo it.
func GuardCell(text string) string { return notation.GuardCell(text) }

package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"example.com/planner/trajectory"
)

// Format is a file format that the canonical table can be written in.
type Format int

// The formats. CSV and TSV cannot embed a problem.
const (
	ArrowFile Format = iota
	ArrowStream
	Parquet
	CSV
	TSV
)

// FormatOf picks a format by a file's extension: an Arrow file, unless it names another.
func FormatOf(path string) (Format, error) {
	switch ext := strings.ToLower(filepath.Ext(path)); ext {
	case ".arrows", ".stream":
		return ArrowStream, nil
	case ".parquet", ".parq", ".pq":
		return Parquet, nil
	case ".csv":
		return CSV, nil
	case ".tsv":
		return TSV, nil
	case ".npz", ".npy", ".xlsx", ".json", ".yaml", ".gz", ".zip":
		return 0, fmt.Errorf("cannot write %s: %s is not a format for runs; end the name in .arrow, .arrows, .parquet, .csv or .tsv", path, ext)
	}
	return ArrowFile, nil
}

// EmbedsProblem reports whether the format has room for a problem.
func (f Format) EmbedsProblem() bool { return f != CSV && f != TSV }

// rows is a piece of the canonical table. NaN stands for a missing value.
type rows struct {
	ids     []trajectory.ID
	starts  []int
	columns [][]float64
}

// keys returns the run and step columns, with run(id) for each ID.
func keys[T any](r rows, run func(trajectory.ID) T) (runs []T, steps []int64) {
	runs, steps = make([]T, 0, r.starts[len(r.ids)]), make([]int64, 0, r.starts[len(r.ids)])
	for i, id := range r.ids {
		value := run(id)
		for t := range r.starts[i+1] - r.starts[i] {
			runs, steps = append(runs, value), append(steps, int64(t))
		}
	}
	return runs, steps
}

func intOf(id trajectory.ID) int64 { return id.Value().(int64) }

func isText(id trajectory.ID) bool {
	_, text := id.Value().(string)
	return text
}

// A layout is what an encoder needs before the first row.
type layout struct {
	names   []string // after run and step
	textIDs bool
	problem string
}

type encoder interface {
	encode(rows) error
	Close() error
}

// Writer writes the canonical table a block of runs at a time: a row per run and
// step, with the columns run, step, the states and the controls.
type Writer struct {
	out     io.Writer
	format  Format
	layout  layout
	encoder encoder
	piece   rows
}

// NewWriter returns a writer that embeds problem, the YAML of a problem, unless it is empty.
func NewWriter(w io.Writer, format Format, problem string) *Writer {
	return &Writer{out: struct{ io.Writer }{w}, format: format, layout: layout{problem: problem}}
}

// Write adds runs, or candidates if the set has no states. All sets must have the same names.
func (w *Writer) Write(set *trajectory.Set) error {
	names, states := slices.Concat(set.StateNames, set.ControlNames), len(set.StateNames)
	if err := w.begin(names, set.IDs); err != nil {
		return err
	}
	perPiece := max(w.pieceRows()/(set.Steps+1), 1)
	for lo := 0; lo < set.Len(); lo += perPiece {
		p := &w.piece
		p.ids, p.starts = set.IDs[lo:min(lo+perPiece, set.Len())], append(p.starts[:0], 0)
		for i := range p.ids {
			p.starts = append(p.starts, p.starts[i]+set.Length(lo+i)+min(states, 1))
		}
		for k := range names {
			lanesOf(set, k).rows(resized(&p.columns[k], p.starts[len(p.ids)]), lo, p.starts)
		}
		if err := w.encoder.encode(*p); err != nil {
			return err
		}
	}
	return nil
}

// pieceRows is the size of a record batch or row group.
func (w *Writer) pieceRows() int { return min(batchRows, defaultBlockValues/(len(w.layout.names)+2)) }

// begin starts the file at the first block, and checks later ones against it.
func (w *Writer) begin(names []string, ids []trajectory.ID) (err error) {
	text := slices.ContainsFunc(ids, isText)
	if w.encoder != nil {
		if !slices.Equal(names, w.layout.names) || text && !w.layout.textIDs && w.format.EmbedsProblem() {
			return errors.New("cannot write runs whose columns, or kind of ID, differ from those of the first runs")
		}
		return nil
	}
	for _, name := range names {
		if name == "run" || name == "step" {
			return fmt.Errorf("cannot write a state or control named %q, which the canonical table keeps for itself; rename it", name)
		}
	}
	w.layout.names, w.layout.textIDs, w.piece.columns = names, text, make([][]float64, len(names))
	switch w.format {
	case CSV:
		w.encoder, err = newCSVEncoder(w.out, ',', w.layout)
	case TSV:
		w.encoder, err = newCSVEncoder(w.out, '\t', w.layout)
	case Parquet:
		w.encoder, err = newParquetEncoder(w.out, w.layout)
	default:
		w.encoder, err = newIPCEncoder(w.out, w.format, w.layout)
	}
	return err
}

// Close finishes the file. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.encoder == nil {
		return errors.New("there are no runs to write")
	}
	return w.encoder.Close()
}

// Write writes all runs of a source as the canonical table.
func Write(ctx context.Context, out io.Writer, format Format, runs trajectory.Source, problem string) error {
	w := NewWriter(out, format, problem)
	for block, err := range runs.Blocks(ctx) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := w.Write(block); err != nil {
			return err
		}
	}
	return w.Close()
}

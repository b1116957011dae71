package dataset

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/canonical"
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/phrase"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/progress"
)

// Conversion says what Convert wrote.
type Conversion struct {
	Runs    int      `json:"runs"`
	Rows    int      `json:"rows"`
	Columns []string `json:"columns"`
	Notes   []string `json:"notes"`
}

// Convert streams a log into the canonical table, and embeds problem unless it is empty.
// Runs keep their whole length, whatever the horizon. A schema without states keeps every column of numbers.
func (l *Log) Convert(ctx context.Context, out io.Writer, format Format, s Schema, problem string) (*Conversion, error) {
	var r *reader
	var unread []table.Field
	var err error
	if len(s.States) == 0 {
		r, unread, err = l.readEverything(ctx, s)
	} else {
		r, err = l.newReader(ctx, s)
	}
	if err == nil {
		err = r.prepare(ctx, unwatched)
	}
	if err != nil {
		return nil, err
	}
	names := slices.Concat(r.schema.States, r.schema.Controls)
	c := &Conversion{Runs: r.census.runs, Columns: slices.Concat([]string{"run", "step"}, names), Notes: r.allNotes()}
	if len(unread) > 0 {
		var left []string
		for _, f := range unread {
			left = append(left, fmt.Sprintf("%q", phrase.Abridge(f.Name)))
		}
		c.Notes = append(c.Notes, "only named columns of numbers are kept, which leaves out "+strings.Join(left, ", "))
	}
	w := NewWriter(out, format, problem)
	for f, err := range r.frames(ctx) {
		if err == nil {
			err = w.writeFrame(ctx, r, f, len(s.States) > 0)
		}
		if err != nil {
			return nil, err
		}
		c.Rows += f.rows()
		progress.Report(ctx, "writing rows", c.Rows, r.census.rows)
	}
	return c, w.Close()
}

// writeFrame adds the runs of a frame. If strict, it refuses values that are missing within the horizon.
func (w *Writer) writeFrame(ctx context.Context, r *reader, f *frame, strict bool) error {
	states, names := len(r.schema.States), slices.Concat(r.schema.States, r.schema.Controls)
	columns, room := make([][]float64, len(names)), mem.Borrow()
	defer room.Return()
	for variable := range columns {
		columns[variable] = mem.Take[float64](room, f.rows())
	}
	err := f.each(ctx, len(names), func(variable int, values []float64) error {
		steps := cmp.Or(r.schema.Horizon, f.rows())
		if copy(columns[variable], values); variable < states {
			steps++
		} else {
			for _, end := range f.starts[1:] {
				columns[variable][end-1] = math.NaN()
			}
		}
		if !strict {
			return nil
		}
		return r.checkValues(f, variable, values, steps)
	})
	if err != nil {
		return err
	}
	return w.write(names, f.ids, f.starts, func(variable, first int, p canonical.Piece, _ *mem.Loan) []float64 {
		return columns[variable][f.starts[first]:][:p.Rows()]
	})
}

package dataset

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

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
	var unread []field
	var err error
	if len(s.States) == 0 {
		r, unread, err = l.readEverything(ctx, s, false)
	} else {
		r, err = l.readStream(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	names := slices.Concat(r.schema.States, r.schema.Controls)
	c := &Conversion{Runs: r.census.runs, Columns: slices.Concat([]string{"run", "step"}, names), Notes: r.allNotes()}
	if len(unread) > 0 {
		var left []string
		for _, f := range unread {
			left = append(left, fmt.Sprintf("%q", abridge(f.name)))
		}
		c.Notes = append(c.Notes, "only named columns of numbers are kept, which leaves out "+strings.Join(left, ", "))
	}
	w, room, columns := NewWriter(out, format, problem), newRoom(), make([][]float64, len(names))
	for f, err := range r.frames(ctx) {
		if err != nil {
			return nil, err
		}
		err = f.each(ctx, len(names), room, func(variable int, values []float64) error {
			columns[variable] = append(columns[variable][:0], values...)
			if variable >= len(r.schema.States) {
				for _, end := range f.starts[1:] {
					columns[variable][end-1] = math.NaN()
				}
			}
			if len(s.States) == 0 {
				return nil
			}
			return r.checkValues(f, variable, values, cmp.Or(s.Horizon, f.rows())+min(max(len(s.States)-variable, 0), 1))
		})
		if err == nil {
			err = w.writeRows(names, rows{f.ids, f.starts, columns})
		}
		if err != nil {
			return nil, err
		}
		c.Rows += f.rows()
		progress.Report(ctx, "writing rows", c.Rows, r.census.rows)
	}
	return c, w.Close()
}

// writeRows adds rows, in pieces of whole runs.
func (w *Writer) writeRows(names []string, all rows) error {
	if err := w.begin(names, all.ids); err != nil {
		return err
	}
	for lo := 0; lo < len(all.ids); {
		first := all.starts[lo]
		hi, _ := slices.BinarySearch(all.starts, first+w.pieceRows())
		hi = min(hi, len(all.ids))
		piece := rows{ids: all.ids[lo:hi]}
		for _, start := range all.starts[lo : hi+1] {
			piece.starts = append(piece.starts, start-first)
		}
		for _, column := range all.columns {
			piece.columns = append(piece.columns, column[first:all.starts[hi]])
		}
		if err := w.encoder.encode(piece); err != nil {
			return err
		}
		lo = hi
	}
	return nil
}

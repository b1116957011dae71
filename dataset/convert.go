package dataset

import (
	"context"
	"io"
	"math"

	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/phrase"
	"example.com/planner/internal/progress"
	"example.com/planner/trajectory"
)

// Conversion says what Convert wrote.
type Conversion struct {
	Runs    int      `json:"runs"`
	Rows    int      `json:"rows"`
	Columns []string `json:"columns"`
	Notes   []string `json:"notes"`
}

// Convert streams a log into the canonical table, and embeds problem unless it is empty.
// A schema without states keeps every column of numbers, with its missing values.
func (l *Log) Convert(
	ctx context.Context, out io.Writer, format Format, s Schema, problem string,
) (*Conversion, error) {
	var r *reader
	var unread []table.Field
	var err error
	if len(s.States) == 0 {
		r, unread, err = l.readEverything(ctx, s, copying)
	} else {
		r, err = l.newReader(ctx, s, converting)
	}
	if err == nil {
		err = r.prepare(ctx, unwatched)
	}
	if err != nil {
		return nil, err
	}
	c := &Conversion{Notes: r.allNotes()}
	if len(unread) > 0 {
		var left []string
		for _, f := range unread {
			left = append(left, f.Name)
		}
		c.Notes = append(c.Notes, "only named columns of numbers are kept, which leaves out "+phrase.List(left))
	}
	w := NewWriter(out, format, problem)
	w.textIDs = r.census.hasText
	for f, err := range r.frames(ctx) {
		if err == nil {
			err = w.writeFrame(r, f, c.Runs)
		}
		if err != nil {
			return nil, err
		}
		c.Runs += len(f.runs)
		c.Rows += f.rows()
		progress.Report(ctx, "writing rows", c.Rows, r.census.rows)
	}
	c.Columns = w.names
	return c, w.Close()
}

// writeFrame adds the runs of a frame, which has some runs before it.
func (w *Writer) writeFrame(r *reader, f *frame, before int) error {
	s := r.schema
	set := &trajectory.Set{StateNames: s.States, ExogenousNames: s.Exogenous, ControlNames: s.Controls}
	namesGiveOrder := r.whole != nil && !r.hasAbsoluteClock() && areNumbered(f.runs)
	r.describeRuns(set, f, before)
	if namesGiveOrder && set.Cut == nil {
		set.Order = nil
	}
	rows := func(i int) int { return f.runs[i].Len() }
	return w.write(set, rows, func(variable int, runs []run, first int) []float64 {
		values := make([]float64, 0, runs[len(runs)-1].Hi)
		for _, own := range f.runs[first:][:len(runs)] {
			values = append(values, f.of(variable, own)...)
			if variable >= r.readings {
				values[len(values)-1] = math.NaN()
			}
		}
		return values
	})
}

package dataset

import (
	"context"
	"fmt"
	"slices"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/phrase"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// This file reads the tables that go with a log: candidates, forecasts, histories and lists of points.

// companion fits a log's schema to another table, which may have the canonical names, and no clock to resample by.
func (l *Log) companion(s Schema) Schema {
	h, c := l.table.Describe(), &s.Columns
	for _, name := range []*string{&c.Run, &c.Step, &c.Time} {
		if len(h.Find(*name)) == 0 {
			*name = ""
		}
	}
	c.Group, c.Done = "", nil
	if c.Time == "" && h.Guess(naming.Time, s.values()) == "" {
		s.Resample = problem.TimeStep{}
	}
	return s
}

// Plans reads a candidates file: controls only, a row per step. All must reach the horizon, and are cut there.
func (l *Log) Plans(ctx context.Context, s Schema) (plans *trajectory.Set, notes []string, err error) {
	s.States, s.Exogenous, s.Columns.Controls = nil, nil, ""
	return l.Runs(ctx, l.companion(s))
}

// Forecast reads those of a problem's exogenous signals that the table has. A run of R rows is a scenario of R-1 steps.
func (l *Log) Forecast(ctx context.Context, p *problem.Problem) (*trajectory.Set, []string, error) {
	r, err := l.readForecast(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	if c := r.census; c.shortest() != c.longest() {
		return nil, nil, r.errorf("its scenarios differ in length (%s, %s); give all the same rows",
			r.example(c.shortest()), r.example(c.longest()))
	}
	forecast, notes, err := r.asLogged()
	isForeseen := func(name string) bool { return slices.Contains(r.schema.Exogenous, name) }
	if lacking := slices.DeleteFunc(slices.Clone(p.Exogenous), isForeseen); len(lacking) > 0 {
		notes = append(notes, fmt.Sprintf("%s has no column %s; a signal that is not foreseen varies as in the log",
			l.Name(), phrase.List(lacking)))
	}
	return forecast, notes, err
}

// scenarioNames are the further usual names of a forecast's runs.
var scenarioNames = []string{"scenario", "member"}

func (l *Log) readForecast(ctx context.Context, p *problem.Problem) (*reader, error) {
	if len(p.Exogenous) == 0 {
		return nil, fmt.Errorf("%s: the problem has no signals to forecast; list them under `exogenous`", l.Name())
	}
	h := l.table.Describe()
	s := l.companion(Schema{Exogenous: p.Exogenous, Columns: p.Columns, Resample: p.Resample})
	at := slices.IndexFunc(scenarioNames, func(name string) bool { return len(h.Find(name)) > 0 })
	if at >= 0 && s.Columns.Run == "" && h.Guess(naming.Run, p.Exogenous) == "" {
		s.Columns.Run = scenarioNames[at]
	}
	return l.readWhole(ctx, s, learning)
}

// History reads the latest rows of a plant as one run, which may have one row. The last row's controls may be empty.
func (l *Log) History(ctx context.Context, p *problem.Problem) (*trajectory.Set, []string, error) {
	r, err := l.readHistory(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	if r.census.runs > 1 {
		return nil, nil, r.errorf("it holds %d runs, and a history is the latest rows of one; keep only those", r.census.runs)
	}
	history, notes, err := r.asLogged()
	if err == nil {
		history.ControlNames = p.Controls
	}
	return history, notes, err
}

func (l *Log) readHistory(ctx context.Context, p *problem.Problem) (*reader, error) {
	s := l.companion(SchemaOf(p))
	r, err := l.readWhole(ctx, s, resuming)
	if err == nil {
		return r, nil
	}
	// A single row has no use for controls, and may leave their columns out.
	s.Controls = nil
	if alone, fault := l.readWhole(ctx, s, resuming); fault == nil && alone.census.rows == 1 {
		return alone, nil
	}
	return nil, err
}

// asLogged returns runs of one length, whatever the horizon. Such a table may lack bookkeeping without a note.
func (r *reader) asLogged() (*trajectory.Set, []string, error) {
	notes := slices.Concat(r.header.Notes, r.clockNotes(), r.census.notes())
	r.steps = r.census.longest() - 1
	set, err := r.assemble(r.whole, 0)
	return set, notes, err
}

// Rows reads a plain table that is no log, such as a list of points: the named columns of each row, in order.
func (l *Log) Rows(ctx context.Context, names []string, limit int) ([][]float64, error) {
	r, err := l.newReader(ctx, Schema{States: names}, learning)
	if err != nil {
		return nil, err
	}
	var rows [][]float64
	for b, err := range r.batches(ctx) {
		if err != nil {
			return nil, err
		}
		if len(rows)+b.Rows > limit {
			return nil, r.errorf("it has more than the limit of %d rows; use a part of it", limit)
		}
		for i := range b.Rows {
			row := make([]float64, len(names))
			for k := range row {
				row[k] = b.Numbers[k].Values[i]
				if !isFinite(row[k]) {
					return nil, table.ColumnErrorf(b.Place(i), names[k], "has no finite number; fill it in, or remove the row")
				}
			}
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return nil, r.errorf("it has no rows below its header")
	}
	return rows, nil
}

package dataset

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"example.com/planner/dataset/internal/table"
	"example.com/planner/problem"
)

// A timing is what a table's clock says of its rows. The zero value says nothing.
type timing struct {
	path string
	// column names a clock of plain numbers. It is empty for dates and durations, which are in seconds.
	column string
	step   float64
	// first and last are the dates of the first and last rows, or 0 unless all runs begin at one date.
	first, last float64
}

// CheckTiming sets the clocks of a log, a history and a forecast side by side. Any of them may be nil.
// Different steps are an error, and a forecast that does not begin where the history ends gets a note.
func CheckTiming(ctx context.Context, p *problem.Problem, log, history, forecast *Log) (notes []string, err error) {
	past, err := timingOf(ctx, p, history, (*Log).readHistory)
	if err != nil {
		return nil, err
	}
	future, err := timingOf(ctx, p, forecast, (*Log).readForecast)
	if err != nil || past.path == "" && future.path == "" {
		return nil, err
	}
	logged, err := timingOf(ctx, p, log, (*Log).readThrough)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(past.checkStep(logged), future.checkStep(logged), future.checkStep(past)); err != nil {
		return nil, err
	}
	if past.last == 0 || future.first == 0 || math.Abs(future.first-past.last) <= future.step/2 {
		return nil, nil
	}
	return []string{fmt.Sprintf("%s begins at %s and %s ends at %s, but both rows are taken as step 0; "+
		"if the dates are right, begin the forecast where the history ends",
		future.path, dateOf(future.first), past.path, dateOf(past.last))}, nil
}

// readThrough takes the census of a log of any size.
func (l *Log) readThrough(ctx context.Context, p *problem.Problem) (*reader, error) {
	s := SchemaOf(p)
	s.Horizon = 1 // any run with a step will do
	r, err := l.newReader(ctx, s, learning)
	if err != nil {
		return nil, err
	}
	return r, r.prepare(ctx, unwatched)
}

func timingOf(
	ctx context.Context, p *problem.Problem, l *Log, read func(*Log, context.Context, *problem.Problem) (*reader, error),
) (timing, error) {
	if l == nil {
		return timing{}, nil
	}
	r, err := read(l, ctx, p)
	if err != nil || r.time == table.None || r.hasSideClock() && r.census.time.isCoarse() {
		return timing{}, err
	}
	c := r.census
	t := timing{path: l.Name(), step: c.timeStep()}
	switch {
	case !r.isClock(r.time):
		t.column = table.Fold(r.variables[r.time].name)
	case !c.timeOfDay && c.earliest > day && c.earliest == c.latest:
		t.first, t.last = c.earliest, c.earliest+float64(c.longest()-1)*t.step
	}
	return t, nil
}

// checkStep refuses a table whose rows come at another rate than those of a table with the same kind of clock.
func (t timing) checkStep(other timing) error {
	if t.step <= 0 || other.step <= 0 || t.column != other.column || math.Abs(t.step/other.step-1) <= jitter {
		return nil
	}
	unit := ""
	if t.column == "" {
		unit = "s"
	}
	own, wanted := fmt.Sprintf("%.6g%s", t.step, unit), fmt.Sprintf("%.6g%s", other.step, unit)
	return fmt.Errorf("%s: its rows lie %s apart, and those of %s %s; give it a row for each step, "+
		"or set `resample: %[4]s` in the problem", t.path, own, other.path, wanted)
}

func dateOf(seconds float64) string { return time.Unix(int64(seconds), 0).UTC().Format(time.DateTime) }

package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/table"
)

// sortRows orders each run's rows by their step or time.
func (r *reader) sortRows(f *frame, c *census) error {
	if r.order == table.None {
		return nil
	}
	if r.hasSideClock() {
		f.sortBy(r.order)
	}
	if r.isClock(r.time) && !slices.ContainsFunc(f.columns[r.time], func(t float64) bool { return t < 0 || t >= day }) {
		c.timeOfDay = true
		for _, own := range f.runs {
			passMidnight(f.of(r.time, own))
		}
	}
	f.sortBy(r.order)
	return nil
}

// passMidnight makes times of day go on past midnight. That is certain if they then only rise, only fall,
// or lie within half a day; other times stay as they are.
func passMidnight(times []float64) {
	continued := slices.Clone(times)
	unwrap(continued, day)
	rises := slices.IsSorted(continued)
	falls := slices.IsSortedFunc(continued, func(a, b float64) int { return cmp.Compare(b, a) })
	if rises || falls || slices.Max(continued)-slices.Min(continued) < day/2 {
		copy(times, continued)
	}
}

// checkOrder measures the clocks, and refuses rows without a place of their own in their run.
func (r *reader) checkOrder(f *frame, c *census) error {
	if r.order == table.None {
		return nil
	}
	c.order.add(f, r.order)
	if r.hasSideClock() {
		c.time.add(f, r.time)
	}
	if r.purpose == describing {
		return nil
	}
	order := f.columns[r.order]
	if c.order.repeats == 0 && areFinite(order) {
		return r.checkStarts(f)
	}
	for _, own := range f.runs {
		for row := own.Lo; row < own.Hi; row++ {
			if !isFinite(order[row]) {
				return r.fault(f, row, r.order, "is missing in run %s; fill it in or delete the row", own.name())
			}
			if row > own.Lo && order[row] == order[row-1] {
				return r.fault(f, row, r.order, "repeats %.12g in run %s, first seen at %s; delete the duplicate row, "+
					"or name the right run column with `columns: {run: NAME}`", order[row], own.name(), f.place(row-1))
			}
		}
	}
	return r.checkStarts(f)
}

// checkStarts refuses a run that begins after the step at which most runs begin.
func (r *reader) checkStarts(f *frame) error {
	isClock := r.order == r.time || naming.RoleOf(r.variables[r.order].name) == naming.Time
	if isClock || r.schema.Resample.Size > 0 || len(r.done) > 0 {
		return nil
	}
	order, usual := f.columns[r.order], math.Inf(1)
	for _, own := range f.runs {
		usual = min(usual, order[own.Lo])
	}
	var late []run
	for _, own := range f.runs {
		if order[own.Lo] != usual {
			late = append(late, own)
		}
	}
	if len(late) == 0 || 2*len(late) >= len(f.runs) {
		return nil
	}
	return r.fault(f, late[0].Lo, r.order, "has a gap at the start of run %s: it begins at %.12g, and most runs "+
		"begin at %.12g; restore the missing rows, or leave the run out", late[0].name(), order[late[0].Lo], usual)
}

// checkRate refuses a run whose clock, beside its even steps, goes at another rate than the log's.
// Over a stretch of steps a clock may gain or lose a share of them, or what one late stamp would explain.
func (r *reader) checkRate(f *frame, c *census, own run) error {
	const stretch, drift = 16, 0.15
	if c.time.isCoarse() || !c.time.rises() {
		return nil
	}
	times, steps := f.columns[r.time], min(stretch, own.Len()-1)
	for row := own.Lo; row+steps < own.Hi; row++ {
		elapsed := times[row+steps] - times[row]
		if math.Abs(elapsed/c.time.interval-float64(steps)) > max(maxGap-1, drift*float64(steps)) {
			return r.fault(f, row, r.time, "advances by %.6g a step in run %s, and usually by %.6g; set `resample` "+
				"to put all runs on one step, or %s", elapsed/float64(steps), own.name(), c.time.interval, r.ignoringTheClock())
		}
	}
	return nil
}

func (r *reader) ignoringTheClock() string {
	return fmt.Sprintf("`columns: {time: %s}` if only the steps count", r.variables[r.order].name)
}

func (r *reader) fault(f *frame, row, variable int, format string, args ...any) error {
	return table.ColumnErrorf(f.place(row), r.variables[variable].name, format, args...)
}

func (r *reader) clockNotes() []string {
	const noticeable = 1e-3
	if r.order == table.None || r.purpose == describing {
		return nil
	}
	c, name := r.census, r.variables[r.order].name
	switch {
	case r.schema.Resample.Size > 0:
		return []string{fmt.Sprintf("runs were resampled every %g of %q, with states interpolated and controls held; "+
			"logged rows lie %.6g to %.6g apart", c.grid.step, name, c.order.least, c.order.most)}
	case c.order.gaps == 0 && c.order.most-c.order.least > noticeable*c.order.interval:
		return []string{fmt.Sprintf("%q advances by %.6g to %.6g, which is taken as an even step; "+
			"set `resample` to interpolate", name, c.order.least, c.order.most)}
	}
	return nil
}

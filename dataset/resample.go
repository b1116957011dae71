package dataset

import (
	"math"
	"slices"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/par"
)

const (
	// snap is the share of a step within which a logged time counts as on the grid.
	snap = 1e-3
	// slack is the share of a state's interval by which its last stamp may be early, and still end the last step.
	slack = 0.25
	// bridged is the longest gap that is filled, in intervals.
	bridged = maxGap * (1 + jitter)
)

// A grid is the even step that runs are resampled to, in the units of their clock.
type grid struct {
	step float64
	// intervals holds the usual time between each variable's samples, and sampling that of the slowest state.
	intervals []float64
	sampling  float64
}

// reach is the longest time between two rows that is not an outage.
func (g *grid) reach() float64 { return bridged * max(g.step, g.sampling) }

// settleGrid fixes the grid by the first frame.
func (r *reader) settleGrid(f *frame, c *census) (err error) {
	if r.schema.Resample.Size == 0 || c.grid.step > 0 {
		return nil
	}
	g := &c.grid
	for variable := range r.width {
		g.intervals = append(g.intervals, usualInterval(f, r.order, variable))
	}
	g.sampling = slices.Max(g.intervals)
	if r.states > 0 && r.width > r.states {
		g.sampling = slices.Max(g.intervals[:r.states])
	}
	if g.step, err = r.stepOnClock(g.sampling, c); err != nil {
		return err
	}
	if g.sampling > bridged*g.step && r.states > 0 && r.width > r.states {
		return table.ColumnErrorf(r.header.Path, r.variables[slices.Index(g.intervals, g.sampling)].name,
			"is logged every %.6g of %q, and a step of %g would make up most of its values; "+
				"raise `resample`", g.sampling, r.variables[r.order].name, g.step)
	}
	return nil
}

// stepOnClock returns the schema's step in the units of the clock. Where neither the clock's type nor its name gives
// those, they are the one of four, a thousandfold apart, that brings the step near the time between samples.
func (r *reader) stepOnClock(sampling float64, c *census) (float64, error) {
	const mostSamples = 100
	step, name := r.schema.Resample, r.variables[r.order].name
	switch unit := naming.UnitSeconds(name); {
	case step.Unit == "":
		return step.Size, nil
	case r.isClock(r.order):
		return step.Seconds(), nil
	case unit > 0:
		return step.Seconds() / unit, nil
	}
	for i, unit := range []string{"seconds", "milliseconds", "microseconds", "nanoseconds"} {
		size := step.Seconds() * math.Pow10(3*i)
		if sampling == 0 || bridged*size >= sampling && size <= mostSamples*sampling {
			c.remarkf("%q is taken to count %s", name, unit)
			return size, nil
		}
	}
	return 0, table.ColumnErrorf(r.header.Path, name, "advances by %.6g, in units that are not known; "+
		"give `resample` as a plain number of those units, in place of %v", sampling, step)
}

// detectAsynchrony tells by the first frame whether signals come at their own times, so that empty cells are no loss.
func (r *reader) detectAsynchrony(f *frame, c *census) error {
	const emptyOneIn = 4 // rows, from which a column has times of its own
	if c.runs > 0 || r.order == table.None {
		return nil
	}
	incomplete := 0
	for _, values := range f.columns[:r.width] {
		if areFinite(values) {
			continue
		}
		missing := 0
		for _, own := range f.runs {
			for _, v := range values[own.Lo : own.Hi-1] {
				if math.IsNaN(v) {
					missing++
				}
			}
		}
		if known := f.rows() - len(f.runs) - missing; known > len(f.runs) {
			incomplete = max(incomplete, missing)
		}
	}
	c.asynchronous = incomplete > maxGap && emptyOneIn*incomplete > f.rows()
	return nil
}

// span returns the first and last time that a run's grid may have.
func (r *reader) span(f *frame, c *census, own run) (from, to float64) {
	times := f.of(r.order, own)
	from, to = times[0], times[len(times)-1]
	if r.purpose == describing || !c.asynchronous {
		return from, to
	}
	for variable := range r.width {
		values := f.of(variable, own)
		first, last := slices.IndexFunc(values, isFinite), len(values)-1
		if first < 0 {
			continue
		}
		for !isFinite(values[last]) {
			last--
		}
		if variable < r.states {
			from, to = max(from, times[first]), min(to, times[last])
		} else if times[first] > from+(0.5-snap)*c.grid.step {
			from = times[first]
		}
	}
	return min(from, to), to
}

// resample puts each run on the grid: from its start or, for rows that lead up to now, back from its end.
func (r *reader) resample(f *frame, c *census) error {
	g := &c.grid
	if r.schema.Resample.Size == 0 {
		return nil
	}
	logged, place, times := *f, f.place, f.columns[r.order]
	f.runs = make([]run, len(logged.runs))
	f.columns = make([][]float64, r.width)
	starts, rows := make([]float64, len(f.runs)), 0
	for i, own := range logged.runs {
		from, to := r.span(&logged, c, own)
		steps := math.Floor((to - from + max(slack*min(g.step, g.sampling), snap*g.step)) / g.step)
		if !((float64(rows)+steps)*float64(r.rowCost()) < table.MaxValues) {
			return r.errorf("resampling every %g makes more than %d values; raise `resample`", g.step, table.MaxValues)
		}
		starts[i] = from
		if r.purpose == resuming {
			starts[i] = to - steps*g.step
		}
		f.runs[i] = own.part(rows, rows+int(steps)+1, own.cut)
		rows = f.runs[i].Hi
		r.countUnaligned(&logged, c, own, from, to)
	}
	runs := slices.Clone(f.runs)
	f.runs = slices.DeleteFunc(f.runs, func(own run) bool { return own.cut && own.Len() == 1 })
	c.leftOut += len(runs) - len(f.runs)
	f.place = func(row int) string {
		i := slices.IndexFunc(runs, func(own run) bool { return row < own.Hi })
		own := logged.runs[i]
		at, _ := slices.BinarySearch(times[own.Lo:own.Hi], starts[i]+(float64(row-runs[i].Lo)-snap)*g.step)
		return place(min(own.Lo+at, own.Hi-1))
	}
	par.Split(r.width, rows, func(variable int) {
		f.columns[variable] = make([]float64, rows)
		var s signal
		for i, own := range logged.runs {
			s.load(logged.of(r.order, own), logged.of(variable, own), starts[i], g.step)
			if period := r.period(variable); period > 0 {
				unwrap(s.values, period)
			}
			if variable < r.states {
				s.interpolate(f.of(variable, runs[i]))
			} else {
				s.hold(f.of(variable, runs[i]), max(g.intervals[variable]/g.step, 1))
			}
		}
	})
	logged.columns = nil // f.place keeps logged alive
	return nil
}

// countUnaligned counts the rows outside a run's grid, and the values missing from rows that should be complete.
func (r *reader) countUnaligned(f *frame, c *census, own run, from, to float64) {
	for row := own.Lo; row < own.Hi; row++ {
		if t := f.columns[r.order][row]; t < from || t > to {
			c.unaligned++
		}
		for variable := 0; variable < r.width && !c.asynchronous && row < own.Hi-1; variable++ {
			if math.IsNaN(f.columns[variable][row]) {
				c.filled++
			}
		}
	}
}

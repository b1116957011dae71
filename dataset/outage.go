package dataset

import (
	"cmp"
	"fmt"
	"math"

	"example.com/planner/dataset/internal/table"
)

// isRecording reports whether a run of some steps may be split where the logging stopped. One that holds the horizon
// twice may, since plans can start anywhere in it. A shorter one is one attempt at the task, and must be whole.
// Without a horizon, only a lone run that is being converted counts as a recording.
func (r *reader) isRecording(c *census, steps float64) bool {
	if r.schema.Horizon == 0 {
		return r.purpose == converting && c.named == 1
	}
	return (r.purpose == learning || r.purpose == converting) && r.states > 0 && steps >= 2*float64(r.schema.Horizon)
}

// A gap is a jump of a clock, just before a row.
type gap struct{ row, clock int }

// splitAtGaps splits recordings where the clock jumps, and refuses any other uneven step that will not be resampled.
func (r *reader) splitAtGaps(f *frame, c *census) error {
	if r.order == table.None || r.purpose == describing && r.schema.Resample.Size == 0 {
		return nil
	}
	if err := r.settleGrid(f, c); err != nil {
		return err
	}
	if c.order.gaps == 0 && r.schema.Resample.Size == 0 && !r.hasSideClock() {
		return nil
	}
	pieces := make([]run, 0, len(f.runs))
	for _, whole := range f.runs {
		gaps, steps, err := r.findGaps(f, c, whole)
		switch {
		case err != nil:
			return err
		case len(gaps) == 0:
			pieces = append(pieces, whole)
			continue
		case !r.isRecording(c, steps) && r.purpose != describing:
			return r.gapError(f, c, whole, gaps[0])
		}
		c.outages += len(gaps)
		first := gaps[0]
		c.noteOutage(f.place(first.row), r.variables[first.clock].name, "jumps")
		lo := whole.Lo
		for _, g := range append(gaps, gap{row: whole.Hi}) {
			pieces = c.keep(pieces, whole.part(lo, g.row, true))
			lo = g.row
		}
	}
	f.runs = pieces
	for _, own := range f.runs {
		if err := r.checkRate(f, c, own); err != nil {
			return err
		}
	}
	return nil
}

// noteOutage keeps the place of the first outage, and what a column does there.
func (c *census) noteOutage(place, column, what string) {
	c.firstOutage = cmp.Or(c.firstOutage, fmt.Sprintf("%s, where %q %s", place, column, what))
}

// findGaps returns a run's gaps, and how many steps it has outside them. Several gaps in a row are another rate.
func (r *reader) findGaps(f *frame, c *census, own run) (gaps []gap, steps float64, err error) {
	const dropped = 1.5       // intervals: nearer to two than to one
	const inARow = 2 * maxGap // gaps after a first one, which show another rate
	order, resampled := f.columns[r.order], r.schema.Resample.Size > 0
	for row := own.Lo + 1; row < own.Hi; row++ {
		advance := order[row] - order[row-1]
		switch {
		case resampled && advance <= c.grid.reach():
			steps += advance / c.grid.step
		case resampled || advance > dropped*c.order.interval:
			gaps = append(gaps, gap{row, r.order})
		case !c.order.isEven(advance):
			return nil, 0, r.gapError(f, c, own, gap{row, r.order})
		case c.time.rises() && math.Abs(f.columns[r.time][row]-f.columns[r.time][row-1]) > maxGap*c.time.interval:
			gaps = append(gaps, gap{row, r.time})
		default:
			steps++
		}
		if first := len(gaps) - 1 - inARow; first >= 0 && gaps[first].row == row-inARow && r.purpose != describing {
			return nil, 0, r.gapError(f, c, own, gaps[first])
		}
	}
	return gaps, steps, nil
}

func (r *reader) gapError(f *frame, c *census, own run, g gap) error {
	from, to := f.columns[g.clock][g.row-1], f.columns[g.clock][g.row]
	usual := c.order.interval
	what := "has a gap or is uneven"
	cure := fmt.Sprintf("restore the missing rows, or set `resample: %.6g` in the problem to interpolate", usual)
	pauseCure := fmt.Sprintf("no gap of more than %d steps is filled, so restore the rows or leave the run out", maxGap)
	switch {
	case g.clock != r.order:
		usual = c.time.interval
		what, cure = "pauses", "leave the run out, or set "+r.ignoringTheClock()
	case r.schema.Resample.Size > 0:
		what, cure = "has a gap", pauseCure
	case c.asynchronous:
		slowest := 0.0
		for variable := range r.width {
			slowest = max(slowest, usualInterval(f, r.order, variable))
		}
		cure = fmt.Sprintf("its signals come at different times, so set `resample: %.6g` in the problem", slowest)
	case to-from > bridged*usual:
		what, cure = "has a gap", pauseCure
	}
	return r.fault(f, g.row, g.clock, "%s in run %s: it goes from %.12g to %.12g, and usually advances by %.6g; %s",
		what, own.name(), from, to, usual, cure)
}

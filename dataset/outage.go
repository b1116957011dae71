package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"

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
		c.firstOutage = cmp.Or(c.firstOutage, fmt.Sprintf("%s, where %q jumps", f.place(gaps[0].row),
			r.variables[gaps[0].clock].name))
		lo := whole.Lo
		for _, g := range append(gaps, gap{row: whole.Hi}) {
			pieces, lo = c.keep(pieces, whole.part(lo, g.row, true)), g.row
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

// findGaps returns a run's gaps, and how many steps it has outside them. Several gaps in a row are another rate.
func (r *reader) findGaps(f *frame, c *census, own run) (gaps []gap, steps float64, err error) {
	const dropped = 1.5 // intervals: nearer to two than to one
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
		case c.time.rises() && math.Abs(f.columns[r.time][row]-f.columns[r.time][row-1]) > few*c.time.interval:
			gaps = append(gaps, gap{row, r.time})
		default:
			steps++
		}
		if n := len(gaps); n > 2*few && gaps[n-1-2*few].row == row-2*few && r.purpose != describing {
			return nil, 0, r.gapError(f, c, own, gaps[n-1-2*few])
		}
	}
	return gaps, steps, nil
}

func (r *reader) gapError(f *frame, c *census, own run, g gap) error {
	from, to := f.columns[g.clock][g.row-1], f.columns[g.clock][g.row]
	usual := c.order.interval
	what, cure := "has a gap or is uneven", fmt.Sprintf("restore the missing rows, or set `resample: "+
		"%.6g` in the problem to interpolate", usual)
	const pauseCure = "no gap of more than %d steps is filled, so restore the rows or leave the run out"
	switch {
	case g.clock != r.order:
		usual, what, cure = c.time.interval, "pauses", "leave the run out, or set "+r.ignoringTheClock()
	case r.schema.Resample.Size > 0:
		what, cure = "has a gap", fmt.Sprintf(pauseCure, few)
	case c.asynchronous:
		slowest := 0.0
		for variable := range r.width {
			slowest = max(slowest, usualInterval(f, r.order, variable))
		}
		cure = fmt.Sprintf("its signals come at different times, so set `resample: %.6g` in the problem", slowest)
	case to-from > bridged*usual:
		what, cure = "has a gap", fmt.Sprintf(pauseCure, few)
	}
	return r.fault(f, g.row, g.clock, "%s in run %s: it goes from %.12g to %.12g, and usually advances by %.6g; %s",
		what, own.name(), from, to, usual, cure)
}

// What a row lacks.
const (
	lacksReading = 1 << iota
	lacksControl
)

// splitAtMissing splits recordings where values are missing, and ends other runs there if that is past the horizon.
// Any other missing value is an error.
func (r *reader) splitAtMissing(f *frame, c *census) error {
	if r.purpose == copying || r.purpose == describing {
		return nil
	}
	lacks := r.findMissing(f)
	pieces := make([]run, 0, len(f.runs))
	for _, whole := range f.runs {
		at := slices.IndexFunc(lacks[whole.Lo:whole.Hi], func(lack byte) bool { return lack != 0 })
		if at < 0 {
			pieces = append(pieces, whole)
			continue
		}
		parts := completeParts(whole, lacks)
		holdsHorizon := func(part run) bool { return part.Len() > r.schema.Horizon }
		switch {
		case whole.cut && r.purpose != resuming:
		case r.isRecording(c, float64(whole.Len()-1)) && slices.ContainsFunc(parts, holdsHorizon):
		case r.isRecording(c, math.Inf(1)) && len(parts) > 0 && parts[0].Lo == whole.Lo && holdsHorizon(parts[0]):
			parts = parts[:1]
		default:
			return r.missingError(f, c, whole, whole.Lo+at)
		}
		c.outages += max(len(parts)-1, 1)
		c.leftOut += whole.Len()
		c.firstOutage = cmp.Or(c.firstOutage,
			fmt.Sprintf("%s, where %q has no value", f.place(whole.Lo+at),
				r.variables[r.missingIn(f, whole.Lo+at)].name))
		for _, part := range parts {
			part.began += float64(part.Lo-whole.Lo) * c.timeStep()
			pieces = c.keep(pieces, part)
			c.leftOut -= part.Len()
		}
	}
	f.runs = pieces
	return nil
}

// findMissing returns what each row lacks. A run's last row needs no controls, and may repeat the exogenous signals.
func (r *reader) findMissing(f *frame) []byte {
	lacks := make([]byte, len(f.columns[0]))
	for variable, values := range f.columns[:r.width] {
		lack, unused := byte(lacksReading), 0
		if variable >= r.readings {
			lack, unused = lacksControl, r.finalRows()
		}
		for _, own := range f.runs {
			if last := own.Hi - 1; variable >= r.states && variable < r.readings && last > own.Lo &&
				math.IsNaN(values[last]) {
				values[last] = values[last-1]
			}
			for row := own.Lo; row < own.Hi-unused; row++ {
				if !isFinite(values[row]) {
					lacks[row] |= lack
				}
			}
		}
	}
	return lacks
}

// completeParts returns the stretches of a run that lack nothing, but for the controls of their last rows.
func completeParts(whole run, lacks []byte) (parts []run) {
	lo := whole.Lo
	for row := lo; row < whole.Hi; row++ {
		if lacks[row] == 0 && row < whole.Hi-1 {
			continue
		}
		hi := row + 1 - int(lacks[row]&lacksReading)
		if hi > lo {
			parts = append(parts, whole.part(lo, hi, true))
		}
		lo = row + 1
	}
	if len(parts) == 1 && parts[0].Lo == whole.Lo { // readings that never come back may be those of a crash
		parts[0].cut = whole.cut
	}
	return parts
}

func (r *reader) missingIn(f *frame, row int) (variable int) {
	return slices.IndexFunc(f.columns, func(values []float64) bool { return !isFinite(values[row]) })
}

func (r *reader) missingError(f *frame, c *census, own run, row int) error {
	variable := r.missingIn(f, row)
	what, cure := "empty or NaN", "fill it in, or end the run before it"
	switch {
	case !math.IsNaN(f.columns[variable][row]):
		what = "infinite"
	case r.schema.Resample.Size > 0:
		cure = fmt.Sprintf("`resample` fills only gaps of up to %d steps between two values, so %s", few, cure)
	case c.order.interval > 0:
		cure = fmt.Sprintf("fill it in, end the run before it, or set `resample: %.6g` to interpolate",
			c.order.interval)
	}
	return r.fault(f, row, variable, "is %s in run %s at step %d; %s", what, own.name(), row-own.Lo, cure)
}

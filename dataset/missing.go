package dataset

import (
	"fmt"
	"math"
	"slices"

	"example.com/planner/dataset/internal/table"
	"example.com/planner/problem"
)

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
	if lacks == nil {
		return nil
	}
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
		c.noteOutage(f.place(whole.Lo+at), r.variables[f.missingIn(whole.Lo+at)].name, "has no value")
		for _, part := range parts {
			part.began += float64(part.Lo-whole.Lo) * c.timeStep()
			pieces = c.keep(pieces, part)
			c.leftOut -= part.Len()
		}
	}
	f.runs = pieces
	return nil
}

// findMissing returns what each row lacks, or nil if none lacks anything.
// A run's last row needs no controls, and may repeat the exogenous signals.
func (r *reader) findMissing(f *frame) (lacks []byte) {
	for variable, values := range f.columns[:r.width] {
		if areFinite(values) {
			continue
		}
		lack, unused := byte(lacksReading), 0
		if variable >= r.readings {
			lack, unused = lacksControl, r.finalRows()
		}
		isExogenous := variable >= r.states && variable < r.readings
		for _, own := range f.runs {
			if last := own.Hi - 1; isExogenous && last > own.Lo && math.IsNaN(values[last]) {
				values[last] = values[last-1]
			}
			for i, v := range values[own.Lo : own.Hi-unused] {
				if isFinite(v) {
					continue
				}
				if lacks == nil {
					lacks = make([]byte, len(values))
				}
				lacks[own.Lo+i] |= lack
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

func (f *frame) missingIn(row int) (variable int) {
	return slices.IndexFunc(f.columns, func(values []float64) bool { return !isFinite(values[row]) })
}

func (r *reader) missingError(f *frame, c *census, own run, row int) error {
	variable := f.missingIn(row)
	values := f.columns[variable]
	what, cure := "empty or NaN", "fill it in, or "+r.omitting()
	isLate := r.readings > 0 && variable >= r.readings && row == own.Lo && isFinite(values[own.Hi-1])
	switch {
	case !math.IsNaN(values[row]):
		what = "infinite"
	case r.order == table.None && !r.series:
		cure = "no column orders the rows, so name one with `columns: {step: NAME}` if they are out of order; " +
			"otherwise " + cure
	case isLate && r.schema.Columns.Controls != problem.PreviousControls:
		cure = lateControlsCure + "; otherwise fill it in"
	case r.schema.Resample.Size > 0:
		cure = fmt.Sprintf("`resample` fills only gaps of up to %d steps between two values, so %s", maxGap, cure)
	case c.order.interval > 0 && row > own.Lo:
		cure = fmt.Sprintf("fill it in, %s, or set `resample: %.6g` to interpolate", r.omitting(), c.order.interval)
	}
	return r.fault(f, row, variable, "is %s in run %s at step %d; %s", what, own.name(), row-own.Lo, cure)
}

const lateControlsCure = "if a row holds the controls that led to it, set `columns: {controls: previous}`"

// omitting says how to do without a row.
func (r *reader) omitting() string {
	if r.purpose == resuming {
		return "begin the history after it"
	}
	return "end the run before it"
}

package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/table"
)

// snap is the share of a step within which a logged time counts as on the grid, so that rounded clocks lose no step.
const snap = 1e-3

// resample is resampled, counting the missing values that it fills.
func (r *reader) resample(ctx context.Context, f *frame, c *census) (*frame, error) {
	filled := make([]int, r.width())
	err := f.each(ctx, r.width(), func(variable int, values []float64) error {
		for run := range f.ids {
			end := f.starts[run+1]
			if variable >= len(r.schema.States) {
				end -= r.finalRows()
			}
			for _, v := range values[f.starts[run]:end] {
				if math.IsNaN(v) {
					filled[variable]++
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, n := range filled {
		c.filled += n
	}
	return r.resampled(f)
}

// resampled returns a frame with a row every schema.Resample from each run's first.
func (r *reader) resampled(f *frame) (*frame, error) {
	step := r.schema.Resample
	out := &frame{ids: f.ids, starts: make([]int, len(f.starts))}
	for run := range f.ids {
		rows := math.Floor((f.order[f.starts[run+1]-1]-f.order[f.starts[run]])/step+snap) + 1
		if (float64(out.starts[run])+rows)*float64(r.rowCost()) > table.MaxValues {
			return nil, fmt.Errorf("%s: resampling every %g makes more than %d values; raise `resample`, which is in the units of %q", r.path, step, table.MaxValues, r.order().name)
		}
		out.starts[run+1] = out.starts[run] + int(rows)
	}
	out.place = func(row int) string {
		next, _ := slices.BinarySearch(out.starts, row+1)
		lo, hi := f.starts[next-1], f.starts[next]
		at, _ := slices.BinarySearch(f.order[lo:hi], f.order[lo]+float64(row-out.starts[next-1])*step)
		return f.place(min(lo+at, hi-1))
	}
	out.column = func(variable int, room *mem.Loan) ([]float64, error) {
		logged, err := f.column(variable, room)
		if err != nil {
			return nil, err
		}
		values := mem.Take[float64](room, out.rows())
		for run := range f.ids {
			lo, hi := f.starts[run], f.starts[run+1]
			if r.isAngle(variable) {
				unwrap(logged[lo:hi])
			}
			interpolate(values[out.starts[run]:out.starts[run+1]], f.order[lo:hi], logged[lo:hi], step, variable >= len(r.schema.States))
		}
		return values, nil
	}
	return out, nil
}

// interpolate samples a signal every step from times[0], passing over missing
// values: linearly, or by holding the last value. Outside the known values it is NaN.
func interpolate(dst, times, values []float64, step float64, hold bool) {
	before, after := table.None, 0
	for i := range dst {
		at := float64(i) * step
		for ; after < len(times) && (math.IsNaN(values[after]) || times[after]-times[0] <= at+snap*step); after++ {
			if !math.IsNaN(values[after]) {
				before = after
			}
		}
		switch {
		case before == table.None:
			dst[i] = math.NaN()
		case hold || times[before]-times[0] >= at-snap*step:
			dst[i] = values[before]
		case after == len(times):
			dst[i] = math.NaN()
		default:
			share := (at - (times[before] - times[0])) / (times[after] - times[before])
			dst[i] = values[before] + share*(values[after]-values[before])
		}
	}
}

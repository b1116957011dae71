package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/trajectory"
)

// assemble lays a frame out as a set of r.steps steps.
func (r *reader) assemble(ctx context.Context, f *frame, room []scratch) (*trajectory.Set, error) {
	runs, final := len(f.ids), r.finalRows()
	if runs*(r.steps+1)*r.width() > 2*MaxValues {
		return nil, fmt.Errorf("%s: most runs are far shorter than the horizon of %d; lower `horizon`", r.path, r.steps)
	}
	set := r.newSet(f.ids, r.steps)
	for run := range runs {
		if steps := f.length(run) - final; steps < r.steps {
			if set.Lengths == nil {
				set.Lengths = slices.Repeat([]int{r.steps}, runs)
			}
			set.Lengths[run] = steps
		}
	}
	err := f.each(ctx, r.width(), room, func(variable int, values []float64) error {
		if r.isAngle(variable) {
			r.unwrapRuns(f, variable, values)
		}
		data, stride, steps, unused := set.X[min(variable*runs, len(set.X)):], len(set.StateNames)*runs, r.steps+1, 0
		if k := variable - len(set.StateNames); k >= 0 {
			data, stride, steps, unused = set.U[k*runs:], len(set.ControlNames)*runs, r.steps, final
		}
		if transpose(data, stride, values, f.starts, steps, unused) {
			return nil
		}
		return r.checkValues(f, variable, values, steps)
	})
	if err != nil {
		return nil, err
	}
	return set, nil
}

func (r *reader) newSet(ids []trajectory.ID, steps int) *trajectory.Set {
	s := r.schema
	return &trajectory.Set{
		StateNames: s.States, ControlNames: s.Controls, IDs: ids, Steps: steps,
		X: make([]float64, (steps+1)*len(s.States)*len(ids)), U: make([]float64, steps*len(s.Controls)*len(ids)),
	}
}

// transpose sets dst[t·stride + run] to each run's row t, or to NaN from its last unused rows on.
// It reports whether all values taken are finite.
func transpose(dst []float64, stride int, values []float64, starts []int, steps, unused int) (finite bool) {
	const tile = 64 // runs whose rows stay in cache while each step's lanes are written
	finite = true
	for first := 0; first < len(starts)-1; first += tile {
		bounds := starts[first:min(first+tile+1, len(starts))]
		for t := range steps {
			lanes := dst[t*stride+first:][:len(bounds)-1]
			for i := range lanes {
				if row := bounds[i] + t; row < bounds[i+1]-unused {
					lanes[i] = values[row]
					if !isFinite(values[row]) {
						finite = false
					}
				} else {
					lanes[i] = math.NaN()
				}
			}
		}
	}
	return finite
}

// checkValues reports the first value that is needed and not finite, within the first steps of each run.
func (r *reader) checkValues(f *frame, variable int, values []float64, steps int) error {
	unused := 0
	if variable >= len(r.schema.States) {
		unused = r.finalRows()
	}
	for run, id := range f.ids {
		first := f.starts[run]
		for t, v := range values[first:][:min(f.length(run)-unused, steps)] {
			if isFinite(v) {
				continue
			}
			what, cure := "empty or NaN", "fill it in, or end the run before it"
			if !math.IsNaN(v) {
				what = "infinite"
			} else if r.ordered && r.schema.Resample == 0 && r.census.interval > 0 {
				cure = fmt.Sprintf("fill it in, end the run before it, or set `resample: %.6g` to interpolate", r.census.interval)
			}
			return &ColumnError{f.place(first + t), r.variables[variable].name, fmt.Sprintf("is %s in run %s at step %d; %s", what, abridge(id.String()), t, cure)}
		}
	}
	return nil
}

// transitions lays a frame out as a one-step run for each pair of neighbouring rows. An angle starts within π of 0.
func (r *reader) transitions(ctx context.Context, f *frame) (*trajectory.Set, error) {
	ids, rows := make([]trajectory.ID, 0, f.rows()-len(f.ids)), make([]int32, 0, f.rows())
	for run, id := range f.ids {
		for row := f.starts[run]; row < f.starts[run+1]-1; row++ {
			ids, rows = append(ids, id), append(rows, int32(row))
		}
	}
	set := r.newSet(ids, 1)
	err := f.each(ctx, r.width(), newRoom(), func(variable int, values []float64) error {
		if k := variable - len(set.StateNames); k >= 0 {
			gather(set.Control(0, k), values, rows)
		} else {
			from, to := gather(set.State(0, variable), values, rows), gather(set.State(1, variable), values[1:], rows)
			if r.isAngle(variable) {
				for i := range from {
					from[i] = nearest(from[i], 0)
					to[i] = nearest(to[i], from[i])
				}
			}
		}
		return r.checkValues(f, variable, values, f.rows())
	})
	if err != nil {
		return nil, err
	}
	return set, nil
}

package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/planner/dataset/internal/phrase"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/memory"
	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

// assemble lays a frame out as a set of r.steps steps.
func (r *reader) assemble(ctx context.Context, f *frame) (*trajectory.Set, error) {
	runs, final := len(f.ids), r.finalRows()
	if runs*(r.steps+1)*r.width() > 2*table.MaxValues {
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
	if f.window != nil && len(r.schema.Angles) == 0 {
		if finite, err := fillByBatch(ctx, set, f); err != nil {
			return nil, err
		} else if finite {
			return set, nil
		}
	}
	err := f.each(ctx, r.width(), func(variable int, values []float64) error {
		if r.isAngle(variable) {
			r.unwrapRuns(f, variable, values)
		}
		if l := lanesOf(set, variable); !l.fill(values, 0, f.starts) {
			return r.checkValues(f, variable, values, l.steps)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return set, nil
}

// fillByBatch lays out rows that are already in order, a batch at a time, so that they never leave the cache.
func fillByBatch(ctx context.Context, set *trajectory.Set, f *frame) (finite bool, err error) {
	w, width := f.window, len(set.StateNames)+len(set.ControlNames)
	var faulty atomic.Bool
	err = par.Each(ctx, width*len(w.batches), func(_, task int) error {
		i, variable := task/width, task%width
		return w.batches[i].Numbers(variable, func(a table.Array) {
			if !lanesOf(set, variable).fill(a.Values, w.firsts[i], f.starts) {
				faulty.Store(true)
			}
		})
	})
	return !faulty.Load(), err
}

func (r *reader) newSet(ids []trajectory.ID, steps int) *trajectory.Set {
	set := &trajectory.Set{StateNames: r.schema.States, ControlNames: r.schema.Controls, IDs: ids, Steps: steps}
	var zeroed sync.WaitGroup
	zeroed.Go(func() { set.U = memory.Zeros[float64](steps * len(set.ControlNames) * len(ids)) })
	set.X = memory.Zeros[float64]((steps + 1) * len(set.StateNames) * len(ids))
	zeroed.Wait()
	return set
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
			return table.ColumnErrorf(f.place(first+t), r.variables[variable].name, "is %s in run %s at step %d; %s", what, phrase.Abridge(id.String()), t, cure)
		}
	}
	return nil
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

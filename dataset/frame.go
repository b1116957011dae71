package dataset

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

// A frame is whole runs, with rows sorted by run and then by step. Its columns are decoded on demand.
type frame struct {
	ids []trajectory.ID
	// starts has each run's first row, and then the number of rows.
	starts []int
	// order holds the step or time of each row, or is nil.
	order []float64
	// column returns a variable's values, which last until scratch is used again.
	column func(variable int, s *scratch) ([]float64, error)
	place  func(row int) string
	// window is set where the frame's rows are its batches' rows, one after another.
	window *window
	// interval is set where order advances by exactly that on every row.
	interval float64
}

func (f *frame) rows() int          { return f.starts[len(f.ids)] }
func (f *frame) length(run int) int { return f.starts[run+1] - f.starts[run] }

// scratch is one worker's room for a column at each stage: as read, sorted, and resampled.
type scratch [3][]float64

func (s *scratch) take(stage, n int) []float64 {
	return resized(&s[stage], n)
}

// each visits the first n variables, on all cores.
func (f *frame) each(ctx context.Context, n int, room []scratch, visit func(variable int, values []float64) error) error {
	return par.Each(ctx, n, func(worker, variable int) error {
		values, err := f.column(variable, &room[worker])
		if err != nil {
			return err
		}
		return visit(variable, values)
	})
}

// A window is consecutive batches whose labels are known.
type window struct {
	batches []labelled
	firsts  []int // row of each batch
	rows    int
}

func (w *window) add(b labelled) {
	if b.rows() > 0 {
		w.batches, w.firsts, w.rows = append(w.batches, b), append(w.firsts, w.rows), w.rows+b.rows()
	}
}

func (w *window) place(row int) string {
	i, _ := slices.BinarySearch(w.firsts, row+1)
	return w.batches[i-1].place(row - w.firsts[i-1])
}

// read fills dst with a column, in the order of the file.
func (w *window) read(ctx context.Context, variable int, dst []float64) error {
	return par.Each(ctx, len(w.batches), func(_, i int) error {
		part := dst[w.firsts[i]:][:w.batches[i].rows()]
		a, err := w.batches[i].numbers(variable, part)
		if err == nil && &a.values[0] != &part[0] {
			copy(part, a.values)
		}
		return err
	})
}

// sorted makes a frame of a window. order is the variable that orders a run's rows, or none.
func (w *window) sorted(ctx context.Context, order int) (*frame, error) {
	f := &frame{}
	rowOf := w.group(f) // the window's row for each of the frame's, or nil where they agree
	f.place = func(row int) string {
		if rowOf != nil {
			row = int(rowOf[row])
		}
		return w.place(row)
	}
	f.column = func(variable int, s *scratch) ([]float64, error) {
		values := s.take(0, w.rows)
		if err := w.read(ctx, variable, values); err != nil || rowOf == nil {
			return values, err
		}
		return gather(s.take(1, w.rows), values, rowOf), nil
	}
	if order == none {
		if rowOf == nil {
			f.window = w
		}
		return f, nil
	}
	f.order = largeFloats(w.rows)
	if err := w.read(ctx, order, f.order); err != nil {
		return nil, err
	}
	if rowOf == nil && (f.findInterval(ctx) || f.inOrder()) {
		f.window = w
		return f, nil
	}
	if rowOf == nil {
		rowOf = make([]int32, w.rows)
		for row := range rowOf {
			rowOf[row] = int32(row)
		}
	}
	err := par.Chunks(ctx, len(f.ids), 256, func(_, lo, hi int) error {
		for run := lo; run < hi; run++ {
			slices.SortStableFunc(rowOf[f.starts[run]:f.starts[run+1]], func(a, b int32) int { return cmp.Compare(f.order[a], f.order[b]) })
		}
		return nil
	})
	f.order = gather(make([]float64, w.rows), f.order, rowOf)
	return f, err
}

func gather(dst, values []float64, rows []int32) []float64 {
	for i, row := range rows {
		dst[i] = values[row]
	}
	return dst
}

// findInterval sets interval, and reports whether there is one.
func (f *frame) findInterval(ctx context.Context) bool {
	if f.length(0) < 2 || !(f.order[1] > f.order[0]) {
		return false
	}
	interval := f.order[1] - f.order[0]
	uneven := errors.New("uneven")
	if par.Chunks(ctx, len(f.ids), 4096, func(_, lo, hi int) error {
		for run := lo; run < hi; run++ {
			own := f.order[f.starts[run]:f.starts[run+1]]
			for i := 1; i < len(own); i++ {
				if own[i]-own[i-1] != interval {
					return uneven
				}
			}
		}
		return nil
	}) == nil {
		f.interval = interval
	}
	return f.interval > 0
}

func (f *frame) inOrder() bool {
	for run := range f.ids {
		if !slices.IsSorted(f.order[f.starts[run]:f.starts[run+1]]) {
			return false
		}
	}
	return true
}

// group sets a frame's runs, and returns the rows of the window by run, or nil if they are already so.
func (w *window) group(f *frame) []int32 {
	stretches := 0
	for _, b := range w.batches {
		stretches += len(b.runs.ends)
	}
	if w.groupSorted(f, stretches) {
		return nil
	}
	index, runOf := map[trajectory.ID]int32{}, make([]int32, 0, stretches)
	var ids []trajectory.ID
	var next []int // first each run's rows, then where its next row goes
	w.eachStretch(func(id trajectory.ID, lo, hi int) bool {
		run, seen := index[id]
		if !seen {
			run, ids, next = int32(len(ids)), append(ids, id), append(next, 0)
			index[id] = run
		}
		runOf, next[run] = append(runOf, run), next[run]+hi-lo
		return true
	})
	slices.SortFunc(ids, trajectory.ID.Compare)
	f.ids, f.starts = ids, make([]int, len(ids)+1)
	for i, id := range ids {
		run := index[id]
		f.starts[i+1], next[run] = f.starts[i]+next[run], f.starts[i]
	}
	rowOf := make([]int32, w.rows)
	w.eachStretch(func(_ trajectory.ID, lo, hi int) bool {
		run := runOf[0]
		for runOf = runOf[1:]; lo < hi; lo++ {
			rowOf[next[run]] = int32(lo)
			next[run]++
		}
		return true
	})
	return rowOf
}

// groupSorted is group for runs that are together and in ascending order.
func (w *window) groupSorted(f *frame, stretches int) bool {
	room := min(stretches, w.rows/4)
	f.ids, f.starts = make([]trajectory.ID, 0, room), make([]int, 0, room+1)
	sorted := w.eachStretch(func(id trajectory.ID, lo, _ int) bool {
		direction := 1
		if len(f.ids) > 0 {
			direction = id.Compare(f.ids[len(f.ids)-1])
		}
		if direction > 0 {
			f.ids, f.starts = append(f.ids, id), append(f.starts, lo)
		}
		return direction >= 0
	})
	f.starts = append(f.starts, w.rows)
	return sorted
}

func (w *window) eachStretch(visit func(id trajectory.ID, lo, hi int) bool) (finished bool) {
	for i, b := range w.batches {
		for k, end := range b.runs.ends {
			if !visit(b.runs.id(k), w.firsts[i]+b.runs.start(k), w.firsts[i]+int(end)) {
				return false
			}
		}
	}
	return true
}

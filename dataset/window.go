package dataset

import (
	"cmp"
	"context"
	"slices"

	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/memory"
	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

// A window is consecutive batches whose labels are known.
type window struct {
	batches []table.Labelled
	firsts  []int // row of each batch
	rows    int
}

func (w *window) add(b table.Labelled) {
	if b.Rows() > 0 {
		w.batches, w.firsts, w.rows = append(w.batches, b), append(w.firsts, w.rows), w.rows+b.Rows()
	}
}

func (w *window) place(row int) string {
	i, _ := slices.BinarySearch(w.firsts, row+1)
	return w.batches[i-1].Place(row - w.firsts[i-1])
}

// read fills dst with a column, in the order of the file.
func (w *window) read(ctx context.Context, variable int, dst []float64) error {
	return par.Each(ctx, len(w.batches), func(_, i int) error {
		return w.batches[i].Numbers(variable, func(a table.Array) { copy(dst[w.firsts[i]:], a.Values) })
	})
}

// sorted makes a frame of a window. order is the variable that orders a run's rows, or table.None.
func (w *window) sorted(ctx context.Context, order int) (*frame, error) {
	f := &frame{}
	rowOf := w.group(f) // the window's row for each of the frame's, or nil where they agree
	f.place = func(row int) string {
		if rowOf != nil {
			row = int(rowOf[row])
		}
		return w.place(row)
	}
	f.column = func(variable int, room *mem.Loan) ([]float64, error) {
		values := mem.Take[float64](room, w.rows)
		if err := w.read(ctx, variable, values); err != nil || rowOf == nil {
			return values, err
		}
		return gather(mem.Take[float64](room, w.rows), values, rowOf), nil
	}
	if order == table.None {
		if rowOf == nil {
			f.window = w
		}
		return f, nil
	}
	f.order = memory.Zeros[float64](w.rows)
	if err := w.read(ctx, order, f.order); err != nil {
		return nil, err
	}
	if rowOf == nil && f.inOrder() {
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

// group sets a frame's runs, and returns the rows of the window by run, or nil if they are already so.
func (w *window) group(f *frame) []int32 {
	stretches := 0
	for _, b := range w.batches {
		stretches += len(b.Runs.Ends)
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
		for k, end := range b.Runs.Ends {
			if !visit(b.Runs.ID(k), w.firsts[i]+b.Runs.Start(k), w.firsts[i]+int(end)) {
				return false
			}
		}
	}
	return true
}

// finishRun splits a batch into the rows that continue the window's last run, and the rest.
func (w *window) finishRun(ctx context.Context, b table.Labelled, variables int) (head, rest table.Labelled, err error) {
	nothing := table.Labelled{Batch: &table.Decoded{}}
	last := w.batches[len(w.batches)-1].Runs
	if b.Runs.ID(0) != last.ID(len(last.Ends)-1) {
		return nothing, b, nil
	}
	if len(b.Runs.Ends) == 1 {
		return b, nothing, nil
	}
	arrays, err := table.Decode(ctx, b, variables)
	if err != nil {
		return head, rest, err
	}
	slice := func(lo, hi int) table.Labelled {
		part := &table.Decoded{Length: hi - lo, Runs: &table.Labels{}, PlaceOf: func(row int) string { return b.Place(lo + row) }}
		for _, a := range arrays {
			part.Arrays = append(part.Arrays, table.Array{Values: a.Values[lo:hi]})
		}
		part.Runs.Extend(b.Runs, lo, hi)
		return table.Labelled{Batch: part, Runs: part.Runs}
	}
	cut := int(b.Runs.Ends[0])
	return slice(0, cut), slice(cut, b.Rows()), nil
}

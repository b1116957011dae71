package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/trajectory"
)

// flatten returns a batch with a row per step, whose i-th field is the binding's i-th variable.
func (b *binding) flatten(ctx context.Context, in batch, want request) (batch, error) {
	slots := make([][]int, len(b.variables))
	plain := !b.series
	for i, v := range b.variables {
		for _, index := range v.fields {
			slot, _ := slices.BinarySearch(want.numbers, index)
			slots[i] = append(slots[i], slot)
		}
		plain = plain && v.item == none
	}
	if plain {
		return projected{in, slots}, nil
	}
	arrays, err := decode(ctx, in, len(want.numbers))
	if err != nil {
		return nil, err
	}
	out := &decoded{length: in.rows(), arrays: make([]array, len(b.variables)), placeOf: in.place}
	if out.runs, err = in.labels(); err != nil {
		return nil, err
	}
	for i, v := range b.variables {
		out.arrays[i] = arrays[slots[i][0]]
		if len(v.fields) > 1 {
			out.arrays[i] = interleave(arrays, slots[i])
		} else if v.item != none {
			if out.arrays[i], err = items(out.arrays[i], v, in, want.lenient); err != nil {
				return nil, err
			}
		}
	}
	if b.series {
		return b.explode(out)
	}
	return out, nil
}

// projected renumbers the fields of a batch.
type projected struct {
	batch
	slots [][]int
}

func (p projected) numbers(i int, scratch []float64) (array, error) {
	return p.batch.numbers(p.slots[i][0], scratch)
}

// items takes one item from each innermost list.
func items(a array, v variable, in batch, lenient bool) (array, error) {
	depth := len(a.offsets) - 1
	offsets := a.offsets[depth]
	values, found := missing(len(offsets)-1), lenient || len(a.values) == 0
	for i := range values {
		if at := offsets[i] + v.item; at < offsets[i+1] && at >= 0 {
			values[i], found = a.values[at], true
		}
	}
	if !found {
		return a, &ColumnError{in.place(0), v.name, fmt.Sprintf("is past the end of a list of %d; items count from 0", shapeOf(offsets).items)}
	}
	return array{values, a.offsets[:depth]}, nil
}

// interleave makes a list of each row's values in several columns.
func interleave(arrays []array, slots []int) array {
	rows := len(arrays[slots[0]].values)
	values := make([]float64, rows*len(slots))
	for t, slot := range slots {
		for row, v := range arrays[slot].values {
			values[row*len(slots)+t] = v
		}
	}
	return array{values: values}.nested(evenOffsets(0, rows, len(slots)))
}

// explode turns a row per run into a row per step. Scalars are repeated, and the padding that ends a run is dropped.
func (b *binding) explode(in *decoded) (batch, error) {
	out := &decoded{arrays: make([]array, len(in.arrays)), runs: &labels{}}
	for i, end := range in.runs.ends {
		if int(end) != i+1 {
			return nil, listError(in.place(i), b.variables[slices.IndexFunc(b.variables, func(v variable) bool { return v.series })].name)
		}
		out.runs.add(in.runs.id(i), b.steps(in, i))
	}
	if out.length = out.runs.rows(); len(out.runs.ends) < in.length {
		return nil, fmt.Errorf("%s: the batch repeats a run; give each row a run of its own", in.place(0))
	}
	if out.length*len(in.arrays) > MaxValues {
		return nil, fmt.Errorf("%s: one batch has more than %d values; write the file in smaller batches", in.place(0), MaxValues)
	}
	for k, a := range in.arrays {
		values := missing(out.length)
		for row, end := range out.runs.ends {
			steps := values[out.runs.start(row):end]
			if lo, hi := a.extent(row); b.variables[k].series {
				copy(steps, a.values[lo:hi])
				continue
			}
			for t := range steps {
				steps[t] = a.values[row]
			}
		}
		out.arrays[k].values = values
	}
	place, ends := in.placeOf, out.runs.ends
	out.placeOf = func(step int) string {
		row, _ := slices.BinarySearch(ends, int32(step+1))
		return place(row)
	}
	return out, nil
}

// steps returns how many rows one run needs: up to its last value, and at least one.
func (b *binding) steps(in *decoded, row int) int {
	steps := 1
	for k, a := range in.arrays {
		if !b.variables[k].series || b.ordered && k == len(in.arrays)-1 && k > 0 {
			continue
		}
		lo, hi := a.extent(row)
		for hi > lo && math.IsNaN(a.values[hi-1]) {
			hi--
		}
		steps = max(steps, hi-lo)
	}
	return steps
}

// A numberer names the runs of a table that has no run column.
type numberer struct {
	run  int64
	last float64
	rows int
}

// byRow gives each row a run of its own.
func (n *numberer) byRow(b batch) batch {
	runs := &labels{}
	for range b.rows() {
		runs.add(trajectory.IntID(n.run), 1)
		n.run++
	}
	return labelled{b, runs}
}

// byRestart begins a new run wherever the order column falls back.
func (n *numberer) byRestart(order []float64) *labels {
	runs := &labels{}
	for _, at := range order {
		if n.rows > 0 && at < n.last {
			n.run++
		}
		runs.addInt(n.run)
		n.last, n.rows = at, n.rows+1
	}
	return runs
}

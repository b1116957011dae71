package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/dataset/internal/table"
)

// flatten returns a batch with a row per step, whose i-th field is the binding's i-th variable.
func (b *binding) flatten(ctx context.Context, in table.Batch, want table.Request) (table.Batch, error) {
	slots := make([][]int, len(b.variables))
	plain := !b.series
	for i, v := range b.variables {
		for _, index := range v.fields {
			slot, _ := slices.BinarySearch(want.Numbers, index)
			slots[i] = append(slots[i], slot)
		}
		plain = plain && v.item == table.None
	}
	if plain {
		return projected{in, slots}, nil
	}
	arrays, err := table.Decode(ctx, in, len(want.Numbers))
	if err != nil {
		return nil, err
	}
	out := &table.Decoded{Length: in.Rows(), Arrays: make([]table.Array, len(b.variables)), PlaceOf: in.Place}
	if out.Runs, err = in.Labels(); err != nil {
		return nil, err
	}
	for i, v := range b.variables {
		out.Arrays[i] = arrays[slots[i][0]]
		if len(v.fields) > 1 {
			out.Arrays[i] = interleave(arrays, slots[i])
		} else if v.item != table.None {
			if out.Arrays[i], err = items(out.Arrays[i], v, in, want.Lenient); err != nil {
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
	table.Batch
	slots [][]int
}

func (p projected) Numbers(i int, use func(table.Array)) error {
	return p.Batch.Numbers(p.slots[i][0], use)
}

// items takes one item from each innermost list.
func items(a table.Array, v variable, in table.Batch, lenient bool) (table.Array, error) {
	depth := len(a.Offsets) - 1
	offsets := a.Offsets[depth]
	values, found := table.Missing(len(offsets)-1), lenient || len(a.Values) == 0
	for i := range values {
		if at := offsets[i] + v.item; at < offsets[i+1] && at >= 0 {
			values[i], found = a.Values[at], true
		}
	}
	if !found {
		return a, table.ColumnErrorf(in.Place(0), v.name, "is past the end of a list of %d; items count from 0", shapeOf(offsets).items)
	}
	return table.Array{Values: values, Offsets: a.Offsets[:depth]}, nil
}

// interleave makes a list of each row's values in several columns.
func interleave(arrays []table.Array, slots []int) table.Array {
	rows := len(arrays[slots[0]].Values)
	values := make([]float64, rows*len(slots))
	for t, slot := range slots {
		for row, v := range arrays[slot].Values {
			values[row*len(slots)+t] = v
		}
	}
	return table.Array{Values: values}.Nested(table.EvenOffsets(rows, len(slots)))
}

// explode turns a row per run into a row per step. Scalars are repeated, and the padding that ends a run is dropped.
func (b *binding) explode(in *table.Decoded) (table.Batch, error) {
	out := &table.Decoded{Arrays: make([]table.Array, len(in.Arrays)), Runs: &table.Labels{}}
	for i, end := range in.Runs.Ends {
		if int(end) != i+1 {
			return nil, listError(in.Place(i), b.variables[slices.IndexFunc(b.variables, func(v variable) bool { return v.series })].name)
		}
		out.Runs.Add(in.Runs.ID(i), b.steps(in, i))
	}
	if out.Length = out.Runs.Rows(); len(out.Runs.Ends) < in.Length {
		return nil, fmt.Errorf("%s: the batch repeats a run; give each row a run of its own", in.Place(0))
	}
	if out.Length*len(in.Arrays) > table.MaxValues {
		return nil, fmt.Errorf("%s: one batch has more than %d values; write the file in smaller batches", in.Place(0), table.MaxValues)
	}
	for k, a := range in.Arrays {
		values := table.Missing(out.Length)
		for row, end := range out.Runs.Ends {
			steps := values[out.Runs.Start(row):end]
			if lo, hi := a.Extent(row); b.variables[k].series {
				copy(steps, a.Values[lo:hi])
				continue
			}
			for t := range steps {
				steps[t] = a.Values[row]
			}
		}
		out.Arrays[k].Values = values
	}
	place, ends := in.PlaceOf, out.Runs.Ends
	out.PlaceOf = func(step int) string {
		row, _ := slices.BinarySearch(ends, int32(step+1))
		return place(row)
	}
	return out, nil
}

// steps returns how many rows one run needs: up to its last value, and at least one.
func (b *binding) steps(in *table.Decoded, row int) int {
	steps := 1
	for k, a := range in.Arrays {
		if !b.variables[k].series || b.ordered && k == len(in.Arrays)-1 && k > 0 {
			continue
		}
		lo, hi := a.Extent(row)
		for hi > lo && math.IsNaN(a.Values[hi-1]) {
			hi--
		}
		steps = max(steps, hi-lo)
	}
	return steps
}

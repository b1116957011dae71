package dataset

import (
	"fmt"
	"math"
	"slices"

	"example.com/planner/dataset/internal/table"
)

// flatten returns a batch with a row per step, whose i-th numbers are the binding's i-th variable.
// slots says where the batch has each field.
func (b *binding) flatten(in *table.Batch, slots map[int]int, lenient bool) (_ *table.Batch, err error) {
	out := *in
	out.Numbers = make([]table.Array, len(b.variables))
	taken := make([]bool, len(in.Numbers))
	for i, v := range b.variables {
		slot := slots[v.fields[0]]
		out.Numbers[i] = in.Numbers[slot]
		if len(v.fields) > 1 {
			out.Numbers[i] = interleave(in, v.fields, slots)
		} else if v.item != table.None {
			if out.Numbers[i], err = items(out.Numbers[i], v, in, lenient); err != nil {
				return nil, err
			}
		} else if taken[slot] { // a column with two roles, which a batch must not hold twice
			out.Numbers[i].Values = slices.Clone(out.Numbers[i].Values)
		}
		taken[slot] = true
	}
	if b.series {
		return b.explode(&out)
	}
	return &out, nil
}

// items takes one item from each innermost list.
func items(a table.Array, v variable, in *table.Batch, lenient bool) (table.Array, error) {
	depth := len(a.Offsets) - 1
	offsets := a.Offsets[depth]
	values, found := table.Missing(len(offsets)-1), lenient || len(a.Values) == 0
	for i := range values {
		if at := offsets[i] + v.item; at < offsets[i+1] && at >= 0 {
			values[i], found = a.Values[at], true
		}
	}
	if !found {
		return a, table.ColumnErrorf(in.Place(0), v.name, "is past the end of a list of %d; items count from 0",
			shapeOf(offsets).items)
	}
	return table.Array{Values: values, Offsets: a.Offsets[:depth]}, nil
}

// interleave makes a list of each row's values in several columns.
func interleave(in *table.Batch, fields []int, slots map[int]int) table.Array {
	values := make([]float64, in.Rows*len(fields))
	for t, field := range fields {
		for row, v := range in.Numbers[slots[field]].Values {
			values[row*len(fields)+t] = v
		}
	}
	return table.Array{Values: values}.Nested(table.EvenOffsets(in.Rows, len(fields)))
}

// explode turns a row per run into a row per step. Scalars are repeated, and the padding that ends a run is dropped.
func (b *binding) explode(in *table.Batch) (*table.Batch, error) {
	for _, rows := range in.Labels[0].Stretches() {
		if rows.Len() > 1 {
			list := slices.IndexFunc(b.variables, func(v variable) bool { return v.series })
			return nil, listError(in.Place(rows.Lo), b.variables[list].name)
		}
	}
	out := &table.Batch{Labels: make([]table.Labels, len(in.Labels))}
	for row := range in.Rows {
		steps := b.steps(in, row)
		for k := range out.Labels {
			out.Labels[k].Add(in.Labels[k].At(row), steps)
		}
		out.Rows += steps
	}
	if out.Rows*len(in.Numbers) > table.MaxValues {
		return nil, fmt.Errorf("%s: one batch has more than %d values; write the file in smaller batches",
			in.Place(0), table.MaxValues)
	}
	place, ends := in.Place, out.Labels[0].Ends
	for k, a := range in.Numbers {
		values, start := table.Missing(out.Rows), 0
		for row, end := range ends {
			if lo, hi := a.Extent(row); b.variables[k].series {
				copy(values[start:end], a.Values[lo:hi])
			} else {
				copy(values[start:end], slices.Repeat(a.Values[lo:hi], end-start))
			}
			start = end
		}
		out.Numbers = append(out.Numbers, table.Array{Values: values})
	}
	out.Place = func(step int) string {
		row, _ := slices.BinarySearch(ends, step+1)
		return place(row)
	}
	return out, nil
}

// steps returns how many rows one run needs: up to its last value, and at least one.
func (b *binding) steps(in *table.Batch, row int) int {
	steps := 1
	for k, a := range in.Numbers[:b.width] {
		if !b.variables[k].series {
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

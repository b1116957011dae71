package dataset

import (
	"context"

	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/par"
)

// A shape describes a list column by its first rows.
type shape struct {
	items  int  // the length of the innermost lists
	ragged bool // whether that length varies
}

// firstShapes returns the shapes of the lists of numbers in a table, by field.
func firstShapes(ctx context.Context, t table.Table) (map[int]shape, error) {
	want, shapes := table.Request{Label: table.None, Lenient: true}, map[int]shape{}
	for i, f := range t.Describe().Fields {
		if (f.Depth == 1 || f.Depth == 2) && (f.Kind == table.Numeric || f.Kind == table.Clock) {
			want.Numbers = append(want.Numbers, i)
		}
	}
	if len(want.Numbers) == 0 {
		return shapes, nil
	}
	for b, err := range t.Batches(ctx, want) {
		if err != nil {
			return nil, err
		}
		found, err := par.Map(ctx, len(want.Numbers), func(i int) (s shape, err error) {
			err = b.Numbers(i, func(a table.Array) { s = shapeOf(a.Offsets[len(a.Offsets)-1]) })
			return s, err
		})
		for i, field := range want.Numbers {
			shapes[field] = found[i]
		}
		if err != nil || b.Rows() > 0 {
			return shapes, err
		}
	}
	return shapes, nil
}

func shapeOf(offsets []int) (s shape) {
	for i := 1; i < len(offsets); i++ {
		if n := offsets[i] - offsets[i-1]; n > 0 {
			s = shape{min(max(s.items, n), table.MaxColumns), s.ragged || s.items > 0 && n != s.items}
		}
	}
	return s
}

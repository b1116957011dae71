package dataset

import (
	"context"

	"example.com/planner/dataset/internal/table"
)

// A shape describes a list column by its first rows.
type shape struct {
	items  int  // the length of the innermost lists
	ragged bool // whether that length varies
}

// firstShapes returns the shapes of the lists of numbers in a table, by field.
func firstShapes(ctx context.Context, t table.Table) (map[int]shape, error) {
	want, shapes := table.Request{}, map[int]shape{}
	for i, f := range t.Describe().Fields {
		if (f.Depth == 1 || f.Depth == 2) && (f.Kind == table.Numeric || f.Kind == table.Clock) {
			want.Numbers = append(want.Numbers, i)
		}
	}
	if len(want.Numbers) == 0 {
		return shapes, nil
	}
	b, err := table.First(ctx, t, want)
	if err != nil {
		return nil, err
	}
	for i, a := range b.Numbers {
		shapes[want.Numbers[i]] = shapeOf(a.Offsets[len(a.Offsets)-1])
	}
	return shapes, nil
}

func shapeOf(offsets []int) (s shape) {
	for i := 1; i < len(offsets); i++ {
		if n := offsets[i] - offsets[i-1]; n > 0 {
			s.ragged = s.ragged || s.items > 0 && n != s.items
			s.items = min(max(s.items, n), table.MaxColumns)
		}
	}
	return s
}

package dataset

import (
	"context"
	"fmt"

	"example.com/planner/dataset/internal/table"
)

// Rows reads a plain table that is no log, such as a list of points: the named columns of each row, in the file's order.
func (l *Log) Rows(ctx context.Context, names []string, limit int) ([][]float64, error) {
	r, err := l.newReader(ctx, Schema{States: names})
	if err != nil {
		return nil, err
	}
	var rows [][]float64
	for b, err := range r.batches(ctx) {
		if err != nil {
			return nil, err
		}
		if len(rows)+b.Rows() > limit {
			return nil, fmt.Errorf("%s: it has more than the limit of %d rows; use a part of it", r.path, limit)
		}
		columns, err := table.Decode(ctx, b, len(names))
		if err != nil {
			return nil, err
		}
		for i := range b.Rows() {
			row := make([]float64, len(names))
			for k, column := range columns {
				if row[k] = column.Values[i]; !isFinite(row[k]) {
					return nil, table.ColumnErrorf(b.Place(i), names[k], "has no finite number; fill it in, or remove the row")
				}
			}
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s: it has no rows below its header", r.path)
	}
	return rows, nil
}

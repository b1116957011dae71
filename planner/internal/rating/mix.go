package rating

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/lp"
)

// Mix returns the cheapest mixture of finalists whose bounds meet the limits, or an *lp.InfeasibleError.
func Mix(ctx context.Context, finalists []*Rating, limits []float64) (lp.Solution, error) {
	program := lp.Problem{Rows: make([][]float64, len(limits)), Limits: limits}
	for _, c := range finalists {
		program.Cost = append(program.Cost, c.Cost)
		for k, bound := range c.Bound {
			program.Rows[k] = append(program.Rows[k], bound)
		}
	}
	return lp.Solve(ctx, program)
}

// offset tightens the bounds of the mixture's entries. Adding their margins assumes that their sampling errors
// all go the same way, but candidates that fail for different reasons have errors that partly cancel.
func (r *race) offset(ctx context.Context, limits []float64) error {
	if len(r.finalists) < 2 || len(r.Readings) > 1 {
		return nil
	}
	before, err := r.price(ctx, r.finalists, limits)
	if err != nil || !before.feasible || len(before.Columns) < 2 {
		return err
	}
	n := min(r.scenarios(), mostErrorReplays)
	mixed := slices.Collect(slices.Chunk(make([]float64, len(limits)*n), n))
	apart := make([]float64, len(limits))
	for i, column := range before.Columns {
		c := r.finalists[column]
		outcomes, err := r.Scan(c.Law).Outcomes(ctx, c.asCase(), r.Readings[0], n)
		if err != nil {
			return err
		}
		for k, fails := range outcomes.Fails {
			simd.Axpy(mixed[k], before.Weights[i], fails)
			apart[k] += before.Weights[i] * math.Sqrt(scatter(fails))
		}
	}
	offsets := make([]float64, len(limits))
	for k := range offsets {
		// One failure that all entries share is added, so that a handful cannot make them look independent.
		offsets[k] = 1 - min(math.Sqrt((scatter(mixed[k])+1)/(apart[k]*apart[k]+1)), 1)
	}
	for _, column := range before.Columns {
		r.setBounds(r.finalists[column], offsets)
	}
	after, err := r.price(ctx, r.finalists, limits)
	if !slices.Equal(after.Columns, before.Columns) { // the tighter bounds hold only for these entries together
		r.rebound()
	}
	return err
}

// scatter returns the sum of squared deviations from the mean.
func scatter(values []float64) float64 {
	total := simd.Sum(values)
	return max(simd.Dot(values, values)-total*total/float64(len(values)), 0)
}

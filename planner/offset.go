package planner

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
)

// offset tightens the bounds of the mixture's entries. Adding their margins assumes that their sampling errors
// all go the same way, but plans that fail for different reasons have errors that partly cancel.
func (r *race) offset(ctx context.Context) error {
	if len(r.finalists) < 2 {
		return nil
	}
	limits := deltas(r.result.Problem)
	before, err := r.solve(ctx, r.finalists, limits)
	if err != nil || !before.feasible || len(before.Columns) < 2 {
		return err
	}
	entries := make([]*candidate, len(before.Columns))
	for i, column := range before.Columns {
		entries[i] = r.finalists[column]
	}
	n := min(r.bank.Runs, localRuns)
	fails, err := r.scan.Failures(ctx, casesOf(entries), r.bank, n)
	if err != nil {
		return err
	}
	for k := range limits {
		mixed, apart := make([]float64, n), 0.0
		for i, weight := range before.Weights {
			own := fails[(i*len(limits)+k)*n:][:n]
			simd.Axpy(mixed, weight, own)
			apart += weight * math.Sqrt(scatter(own))
		}
		// One failure that all entries share is added, so that a handful cannot make them look independent.
		share := min(math.Sqrt((scatter(mixed)+1)/(apart*apart+1)), 1)
		for _, c := range entries {
			c.bound[k] = r.boundOf(c, k, share)
		}
	}
	after, err := r.solve(ctx, r.finalists, limits)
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

package embed

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
)

// Ridge is a regression of many outputs on linear and Nyström features: the
// prediction at x is φ(x)ᵀ·Coef. It is plain data and can be saved with encoding/gob.
type Ridge struct {
	Design
	// Coef has a row per feature and a column per output.
	Coef *mat.Dense
	// Root is upper triangular, and Root·Rootᵀ = (ΦᵀΦ + penalty)⁻¹. The leverage at x
	// is |φ(x)ᵀ·Root|², and Root·ε for white noise ε is a draw of Coef's error.
	Root *mat.Dense
	// Count is the number of samples fitted.
	Count int
}

// Design is a tuned choice of features and penalties. For data that comes in
// blocks: TuneRidge on a sample, add up the Statistics of all blocks, and Solve.
// It can be saved with encoding/gob.
type Design struct {
	Features
	// Whitener is upper triangular and turns the kernel features into an orthonormal basis of functions.
	Whitener *mat.Dense
	// Level is taken from the outputs before they are summed, for precision.
	Level []float64
	// LinearPenalty weighs the squared slopes, and KernelPenalty the squared norm of the kernel part.
	LinearPenalty, KernelPenalty float64
}

// FitRidge tunes and fits a regression of the rows of y on those of x, in time
// linear in the rows. Distances in x must make sense: scale its columns first.
func FitRidge(ctx context.Context, x, y *mat.Dense, o RidgeOptions) (*Ridge, error) {
	best, err := tune(ctx, x, y, o)
	if err != nil {
		return nil, err
	}
	if best.statistics.Count < height(x) {
		if best.statistics, err = best.Statistics(ctx, x, y); err != nil {
			return nil, err
		}
	}
	return best.Solve(ctx, best.statistics)
}

// Statistics summarises a block of samples for Solve.
func (d Design) Statistics(ctx context.Context, x, y *mat.Dense) (Statistics, error) {
	if err := d.check(x, y); err != nil {
		return Statistics{}, err
	}
	return gather(ctx, height(x), d.Len(), width(y), func(features, outputs *mat.Dense, lo, hi int) {
		d.prepare(features, outputs, rowsOf(x, lo, hi), rowsOf(y, lo, hi))
	})
}

func (d Design) check(x, y *mat.Dense) error {
	if err := checkPairs(x, y, len(d.Offset)); err != nil {
		return err
	}
	if width(y) != len(d.Level) {
		return fmt.Errorf("there are %d outputs but the regression has %d", width(y), len(d.Level))
	}
	return nil
}

// prepare writes the whitened features of x and the levelled outputs y.
func (d Design) prepare(features, outputs, x, y *mat.Dense) {
	d.Map(features, x)
	if d.Centres != nil {
		linalg.MulUpper(colsOf(features, d.linear(), d.Len()), d.Whitener)
	}
	for i := range height(y) {
		floats.SubTo(outputs.RawRowView(i), y.RawRowView(i), d.Level)
	}
}

// factor returns the Cholesky factor of the penalised Gram matrix of the first n features.
func (d Design) factor(ctx context.Context, gram *mat.Dense, n int) (*linalg.Cholesky, error) {
	normal := mat.DenseCopyOf(gram.Slice(0, n, 0, n))
	for i := 1; i < n; i++ {
		penalty, row := d.KernelPenalty, normal.RawRowView(i)
		if i < d.linear() {
			penalty = d.LinearPenalty
		}
		// The floor outweighs rounding when far more samples come than were tuned on.
		row[i] += max(penalty, 1e-12*row[i])
	}
	return linalg.Factor(ctx, normal, 0)
}

// Solve fits the regression to the summed statistics of all blocks.
func (d Design) Solve(ctx context.Context, s Statistics) (*Ridge, error) {
	if s.Count == 0 {
		return nil, errors.New("there are no samples")
	}
	factor, err := d.factor(ctx, s.Gram, d.Len())
	if err != nil {
		return nil, err
	}
	r := &Ridge{Design: d, Root: factor.Whitener(), Count: s.Count}
	if r.Coef, err = factor.Solve(s.Moment); err != nil {
		return nil, err
	}
	if d.Centres != nil {
		for _, m := range []*mat.Dense{r.Coef, r.Root} {
			kernelRows := rowsOf(m, d.linear(), d.Len())
			linalg.Mul(kernelRows, d.Whitener, mat.DenseCopyOf(kernelRows))
		}
	}
	floats.Add(r.Coef.RawRowView(0), d.Level)
	return r, nil
}

// Into writes the predictions at a few hundred checked queries to dst and their
// leverages to leverage, on the calling goroutine. Either may be nil.
func (r *Ridge) Into(dst *mat.Dense, leverage []float64, query *mat.Dense) {
	features := borrow(height(query), r.Len())
	defer features.release()
	r.Map(&features.Dense, query)
	if dst != nil {
		linalg.Mul(dst, &features.Dense, r.Coef)
	}
	if leverage != nil {
		linalg.MulUpper(&features.Dense, r.Root)
		for i := range leverage {
			leverage[i] = squaredLength(features.RawRowView(i))
		}
	}
}

// At returns the predictions, a row per query.
func (r *Ridge) At(ctx context.Context, query *mat.Dense) (*mat.Dense, error) {
	if err := checkQueries(query, len(r.Offset)); err != nil {
		return nil, err
	}
	values := mat.NewDense(height(query), width(r.Coef), nil)
	return values, eachTile(ctx, height(query), func(lo, hi int) {
		r.Into(rowsOf(values, lo, hi), nil, rowsOf(query, lo, hi))
	})
}

// Leverage returns the variance of each query's prediction, in units of the
// noise's variance. It is below 1 at the samples and grows away from them.
func (r *Ridge) Leverage(ctx context.Context, query *mat.Dense) ([]float64, error) {
	if err := checkQueries(query, len(r.Offset)); err != nil {
		return nil, err
	}
	leverage := make([]float64, height(query))
	return leverage, eachTile(ctx, height(query), func(lo, hi int) {
		r.Into(nil, leverage[lo:hi], rowsOf(query, lo, hi))
	})
}

// LeaveOneOut takes samples that were in the fit, and returns each row of y less
// its prediction from all the other samples, (y − ŷ) / (1 − h), and its leverage h.
func (r *Ridge) LeaveOneOut(
	ctx context.Context, x, y *mat.Dense,
) (residuals *mat.Dense, leverage []float64, err error) {
	if err := r.check(x, y); err != nil {
		return nil, nil, err
	}
	residuals, leverage = mat.NewDense(height(y), width(y), nil), make([]float64, height(y))
	return residuals, leverage, eachTile(ctx, height(x), func(lo, hi int) {
		r.Into(rowsOf(residuals, lo, hi), leverage[lo:hi], rowsOf(x, lo, hi))
		for i := lo; i < hi; i++ {
			row := residuals.RawRowView(i)
			floats.Scale(heldOut(leverage[i]), floats.SubTo(row, y.RawRowView(i), row))
		}
	})
}

// heldOut returns the ratio of a sample's leave-one-out residual to its residual.
func heldOut(leverage float64) float64 { return 1 / max(1-leverage, 1e-13) }

package dp

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
)

// smoother is ridge regression on a chart's features at fixed states.
type smoother struct {
	// features has a column for each state.
	features *mat.Dense
	factor   *linalg.Cholesky
}

// newSmoother penalises all features but the first, the constant.
func newSmoother(ctx context.Context, features *mat.Dense, polynomials int) (*smoother, error) {
	gram, err := linalg.Gram(ctx, features.T())
	if err != nil {
		return nil, err
	}
	for i := 1; i < height(gram); i++ {
		penalty := kernelPenalty
		if i < polynomials {
			penalty = polynomialPenalty
		}
		gram.Set(i, i, gram.At(i, i)*(1+1e-10)+penalty)
	}
	factor, err := linalg.Factor(ctx, gram, 0)
	return &smoother{features, factor}, err
}

// fit returns the coefficients of each column of values.
func (s *smoother) fit(ctx context.Context, values *mat.Dense) (*mat.Dense, error) {
	moment, err := linalg.Product(ctx, s.features, values)
	if err != nil {
		return nil, err
	}
	return s.factor.Solve(moment)
}

package embed

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Support estimates the set that samples come from, as the points whose score
// k(q)ᵀ(G + λM·I)⁻¹k(q) under the separating Abel kernel reaches Threshold.
type Support struct {
	exact *Exact
	// Threshold is a low quantile of the scores that the samples get from one another.
	Threshold float64
}

// FitSupport estimates the support of the rows of x. A smaller sigma follows finer
// detail. A new sample falls outside with a probability of about miss + 1/(M+1).
func FitSupport(ctx context.Context, x *mat.Dense, sigma, miss float64) (*Support, error) {
	const ridge = 1e-3
	if err := checkSamples("inputs", x); err != nil {
		return nil, err
	}
	if !(miss >= 0 && miss < 1) {
		return nil, fmt.Errorf("the share of samples to miss is %v: it must be from 0 to below 1", miss)
	}
	exact, err := FitExact(ctx, Abel{sigma}, x, ridge/float64(height(x)))
	if err != nil {
		return nil, err
	}
	precision, err := exact.inverseDiagonal(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(precision)
	return &Support{exact, 1 + ridge - 1/precision[int(miss*float64(len(precision)))]}, nil
}

// Scores returns each query's score, which is near 1 at the samples and falls to 0 away from them.
func (s *Support) Scores(ctx context.Context, query *mat.Dense) ([]float64, error) {
	b := s.exact.basis
	if err := checkQueries(query, width(b.Centres)); err != nil {
		return nil, err
	}
	return s.exact.quadraticForms(ctx, height(query), func(dst *mat.Dense, lo, hi int) {
		b.Kernel.Block(dst, rowsOf(query, lo, hi), b.Centres)
	})
}

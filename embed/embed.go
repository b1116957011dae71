// Package embed estimates conditional expectations with kernel mean embeddings.
//
// Samples are the rows of gonum matrices. Fit factors the inputs once; Mean then
// gives E[f | query] for any functions f, in tiles, so that the sample × query
// matrix is never stored. FitRidge is a self-tuning regression with held-out
// residuals. Fitted values are read-only and safe to share, and no result
// depends on the number of threads.
package embed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
)

// Defaults of Options.
const (
	DefaultLambda     = 1e-7
	DefaultExactLimit = 10000
	DefaultCentres    = 1000
)

// Options configures Fit.
type Options struct {
	// Kernel defaults to a Gaussian whose bandwidth is the inputs' MedianDistance.
	Kernel Kernel
	// Lambda is the regulariser λ; default DefaultLambda.
	Lambda float64
	// ExactLimit is the most samples solved exactly, in 4·M² bytes; default DefaultExactLimit.
	ExactLimit int
	// Centres is the size of the Nyström basis above that limit; default DefaultCentres.
	Centres int
	// Seed chooses the centres.
	Seed uint64
}

// Embedding is a conditional mean embedding of fixed inputs: *Exact or *Nystrom.
type Embedding interface {
	// Mean estimates E[f | ·]. f has a row per sample and a column per function.
	// Sample weights may be negative, so an estimated probability can leave [0, 1].
	Mean(ctx context.Context, f *mat.Dense) (*Mean, error)
}

// Fit embeds the inputs x, exactly if they are few enough. It keeps x.
func Fit(ctx context.Context, x *mat.Dense, o Options) (Embedding, error) {
	if err := checkSamples("inputs", x); err != nil {
		return nil, err
	}
	if o.Kernel == nil {
		o.Kernel = Gaussian{Sigma: MedianDistance(x)}
	}
	lambda := cmp.Or(o.Lambda, DefaultLambda)
	if height(x) <= cmp.Or(o.ExactLimit, DefaultExactLimit) {
		return FitExact(ctx, o.Kernel, x, lambda)
	}
	if o.Centres < 0 {
		return nil, fmt.Errorf("the number of centres is %d: it must be positive", o.Centres)
	}
	return FitNystrom(ctx, Basis{o.Kernel, Subsample(x, cmp.Or(o.Centres, DefaultCentres), o.Seed)}, x, lambda)
}

// Mean is a fitted function, q ↦ k(q, Centres)·Coef. It can be saved with encoding/gob.
type Mean struct {
	Basis
	// Coef has a row per centre and a column per function.
	Coef *mat.Dense
}

// At returns the function's values, a row per query.
func (m *Mean) At(ctx context.Context, query *mat.Dense) (*mat.Dense, error) {
	if err := checkQueries(query, width(m.Centres)); err != nil {
		return nil, err
	}
	values := mat.NewDense(height(query), width(m.Coef), nil)
	return values, eachTile(ctx, height(query), func(lo, hi int) {
		m.Into(rowsOf(values, lo, hi), rowsOf(query, lo, hi))
	})
}

// Into is At for a few hundred checked queries, on the calling goroutine.
func (m *Mean) Into(dst, query *mat.Dense) {
	dst.Zero()
	m.addTerms(dst, query, 0, height(m.Centres), 1)
}

// addTerms adds to dst a multiple of the terms of the centres [first, end).
func (m *Mean) addTerms(dst, query *mat.Dense, first, end int, multiple float64) {
	for lo := first; lo < end; lo += tileRows {
		hi := min(lo+tileRows, end)
		block := borrow(height(query), hi-lo)
		m.Kernel.Block(&block.Dense, query, rowsOf(m.Centres, lo, hi))
		linalg.MulAdd(dst, multiple, &block.Dense, rowsOf(m.Coef, lo, hi), 1)
		block.release()
	}
}

// GeneralisationBound returns how far the true risk of an exact embedding can lie
// above its risk on the M samples, for a kernel bounded by rho and a
// sigma-admissible loss: σ²ρ²/(λM) + (2σ²ρ²/λ + ρ)·√(log(1/η) / 2M), where
// η = 1 − confidence. It is a diagnostic: at useful λ it is far above 1.
func GeneralisationBound(samples int, lambda, rho, sigma, confidence float64) float64 {
	m, stability := float64(samples), sigma*sigma*rho*rho/lambda
	return stability/m + (2*stability+rho)*math.Sqrt(-math.Log1p(-confidence)/(2*m))
}

// explainFactoring gives the cure for a Gram matrix that has no Cholesky factor.
func explainFactoring(err error, lambda float64) error {
	if errors.Is(err, linalg.ErrNotPositive) {
		return fmt.Errorf("lambda %g is too small for these samples (%w): raise it", lambda, err)
	}
	return err
}

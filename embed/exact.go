package embed

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
	"example.com/planner/internal/par"
)

// Exact estimates E[f | q] as k(q)ᵀ(G + λM·I)⁻¹f from M samples, where G is their
// Gram matrix. Fitting takes M³/3 operations and 4·M² bytes, and each Mean M².
type Exact struct {
	basis  Basis
	ridge  float64
	factor *linalg.Cholesky
}

// FitExact factors the Gram matrix of x. It keeps x.
func FitExact(ctx context.Context, k Kernel, x *mat.Dense, lambda float64) (*Exact, error) {
	if err := errors.Join(checkKernel(k, x), checkPositive("lambda", lambda)); err != nil {
		return nil, err
	}
	empty := Exact{basis: Basis{Kernel: k}, ridge: lambda * float64(height(x)), factor: new(linalg.Cholesky)}
	return empty.extend(ctx, x)
}

// Add returns the embedding of the old samples followed by the rows of x, in
// O(M²) operations a row. It holds λM fixed, so λ falls as samples arrive.
func (e *Exact) Add(ctx context.Context, x *mat.Dense) (*Exact, error) {
	if err := checkQueries(x, width(e.basis.Centres)); err != nil {
		return nil, err
	}
	var all mat.Dense
	all.Stack(e.basis.Centres, x)
	return e.extend(ctx, &all)
}

func (e *Exact) extend(ctx context.Context, x *mat.Dense) (*Exact, error) {
	grown := &Exact{basis: Basis{e.basis.Kernel, x}, ridge: e.ridge}
	var err error
	grown.factor, err = e.factor.Extend(ctx, height(x), e.ridge, func(dst *mat.Dense, row, col int) {
		e.basis.Kernel.Block(dst, rowsOf(x, row, row+height(dst)), rowsOf(x, col, col+width(dst)))
	})
	if err != nil {
		return nil, explainFactoring(err, grown.Lambda())
	}
	return grown, nil
}

// Len returns the number of samples M.
func (e *Exact) Len() int { return height(e.basis.Centres) }

// Lambda returns the regulariser λ.
func (e *Exact) Lambda() float64 { return e.ridge / float64(e.Len()) }

// solvedTogether is how many functions share a pass over the factor, on one core.
const solvedTogether = 32

// Mean implements Embedding.
func (e *Exact) Mean(ctx context.Context, f *mat.Dense) (*Mean, error) {
	if err := errors.Join(ctx.Err(), checkOutputs(f, e.Len())); err != nil {
		return nil, err
	}
	coef := mat.NewDense(e.Len(), width(f), nil)
	err := par.Chunks(ctx, width(f), solvedTogether, func(_, lo, hi int) error {
		solved, err := e.factor.Solve(colsOf(f, lo, hi))
		if err == nil {
			colsOf(coef, lo, hi).Copy(solved)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Mean{e.basis, coef}, nil
}

// LeaveOneOut returns each row of f less its prediction from all other samples,
// (A⁻¹f)ᵢ / (A⁻¹)ᵢᵢ with A = G + λM·I. It takes M³ operations.
func (e *Exact) LeaveOneOut(ctx context.Context, f *mat.Dense) (*mat.Dense, error) {
	mean, err := e.Mean(ctx, f)
	if err != nil {
		return nil, err
	}
	precision, err := e.inverseDiagonal(ctx)
	if err != nil {
		return nil, err
	}
	for i, p := range precision {
		floats.Scale(1/p, mean.Coef.RawRowView(i))
	}
	return mean.Coef, nil
}

func (e *Exact) inverseDiagonal(ctx context.Context) ([]float64, error) {
	return e.quadraticForms(ctx, e.Len(), func(dst *mat.Dense, lo, hi int) {
		dst.Zero()
		for i := lo; i < hi; i++ {
			dst.Set(i-lo, i, 1)
		}
	})
}

// quadraticForms returns vᵀA⁻¹v for n vectors v, of which fill writes [lo, hi) as rows.
func (e *Exact) quadraticForms(ctx context.Context, n int, fill func(dst *mat.Dense, lo, hi int)) ([]float64, error) {
	forms := make([]float64, n)
	return forms, eachTile(ctx, n, func(lo, hi int) {
		v := borrow(hi-lo, e.Len())
		defer v.release()
		fill(&v.Dense, lo, hi)
		e.factor.Whiten(&v.Dense)
		for i := lo; i < hi; i++ {
			forms[i] = squaredLength(v.RawRowView(i - lo))
		}
	})
}

// TuneExact fits each pair of kernel and λ, and returns the fit with the least
// squared leave-one-out error on f, with its kernel.
func TuneExact(ctx context.Context, x, f *mat.Dense, kernels []Kernel, lambdas []float64) (*Exact, Kernel, error) {
	var best *Exact
	least := math.Inf(1)
	for _, k := range kernels {
		for _, lambda := range lambdas {
			e, err := FitExact(ctx, k, x, lambda)
			if errors.Is(err, linalg.ErrNotPositive) {
				continue
			} else if err != nil {
				return nil, nil, err
			}
			residuals, err := e.LeaveOneOut(ctx, f)
			if err != nil {
				return nil, nil, err
			}
			if size := residuals.Norm(2); size < least {
				best, least = e, size
			}
		}
	}
	if best == nil {
		return nil, nil, errors.New(
			"no kernel and lambda could be fitted: give at least one of each, and larger lambdas")
	}
	return best, best.basis.Kernel, nil
}

func squaredLength(v []float64) float64 { return floats.Dot(v, v) }

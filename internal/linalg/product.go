package linalg

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/par"
)

// productTile is the edge of one parallel task.
const productTile = 256

// Mul sets dst = a·b. Here and below, a factor is a *mat.Dense or its T(), and
// dst has the right shape and overlaps no factor.
func Mul(dst *mat.Dense, a, b mat.Matrix) { MulAdd(dst, 1, a, b, 0) }

// MulAdd sets dst = alpha·a·b + beta·dst.
func MulAdd(dst *mat.Dense, alpha float64, a, b mat.Matrix, beta float64) {
	gemm(viewOf(dst), alpha, viewOf(a), viewOf(b), beta)
}

// MulUpper sets b = b·u for an upper triangular u, in half the time of a product.
func MulUpper(b, u *mat.Dense) { trmm(viewOf(b), viewOf(u)) }

// Product returns a·b, computed on all cores.
func Product(ctx context.Context, a, b mat.Matrix) (*mat.Dense, error) {
	left, right := viewOf(a), viewOf(b)
	rows, inner := left.dims()
	_, cols := right.dims()
	if inner > 4*max(rows, cols, productTile) {
		return sumOver(ctx, inner, rows, cols, func(dst view, lo, hi int) {
			gemm(dst, 1, left.cols(lo, hi), right.rows(lo, hi), 0)
		})
	}
	product := mat.NewDense(rows, cols, nil)
	dst := viewOf(product)
	return product, par.Chunks(ctx, max(rows, cols), productTile, func(_, lo, hi int) error {
		if rows >= cols {
			gemm(dst.rows(lo, hi), 1, left.rows(lo, hi), right, 0)
		} else {
			gemm(dst.cols(lo, hi), 1, left, right.cols(lo, hi), 0)
		}
		return nil
	})
}

// AddGram adds aᵀ·a to the symmetric matrix dst, in half the time of a product.
func AddGram(dst *mat.Dense, a mat.Matrix) {
	AddLowerGram(dst, a)
	Mirror(dst)
}

// AddLowerGram is AddGram for the lower triangle alone, for a sum of many terms that ends in one Mirror.
func AddLowerGram(dst *mat.Dense, a mat.Matrix) { syrk(viewOf(dst), 1, viewOf(a).t(), 1) }

// Gram returns aᵀ·a, computed on all cores.
func Gram(ctx context.Context, a mat.Matrix) (*mat.Dense, error) {
	v := viewOf(a)
	inner, n := v.dims()
	gram, err := sumOver(ctx, inner, n, n, func(dst view, lo, hi int) { syrk(dst, 1, v.rows(lo, hi).t(), 0) })
	if err != nil {
		return nil, err
	}
	Mirror(gram)
	return gram, nil
}

// sumOver cuts [0, inner) into a few ranges, and adds up in order the matrices that term makes of them.
func sumOver(ctx context.Context, inner, rows, cols int, term func(dst view, lo, hi int)) (*mat.Dense, error) {
	const maxTerms = 16
	count := min(maxTerms, (inner/max(2*productTile, 2*rows, 2*cols)+2)&^1)
	if inner < productTile {
		count = 1
	}
	terms, err := par.Map(ctx, count, func(i int) (*mat.Dense, error) {
		dst := mat.NewDense(rows, cols, nil)
		term(viewOf(dst), i*inner/count, (i+1)*inner/count)
		return dst, nil
	})
	if err != nil {
		return nil, err
	}
	for _, t := range terms[1:] {
		terms[0].Add(terms[0], t)
	}
	return terms[0], nil
}

// Mirror copies the lower triangle to the upper one.
func Mirror(m *mat.Dense) {
	a := viewOf(m)
	for i := range a.Rows {
		for j, v := range a.row(i)[:i] {
			a.Data[j*a.Stride+i] = v
		}
	}
}

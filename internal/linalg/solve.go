package linalg

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/rng"
)

// ErrResidual says that a solution does not satisfy its equations.
var ErrResidual = errors.New("a linear solve failed its residual check: the values are too large, " +
	"or OpenBLAS misjudges this processor (update it, or set OPENBLAS_CORETYPE)")

// Solve returns x = A⁻¹·b. It checks the residual along one fixed direction p,
// (A·p)ᵀx = pᵀb, which costs O(n) and covers the factorisation too.
func (c *Cholesky) Solve(b mat.Matrix) (*mat.Dense, error) {
	x := mat.DenseCopyOf(b)
	v := viewOf(x)
	residual := newView(v.Cols, 1, make([]float64, v.Cols))
	gemm(residual, 1, v.t(), probe(0, c.n), 0)
	c.SolveL(x)
	c.SolveLT(x)
	gemm(residual, -1, v.t(), newView(c.n, 1, c.probed), 1)
	size := make([]float64, v.Cols)
	for i := range c.n {
		for j, value := range v.row(i) {
			size[j] += math.Abs(value)
		}
	}
	for j, r := range residual.Data {
		if !(math.Abs(r) <= 1e-11*float64(c.n)*c.largest*size[j]+1e-290) {
			return nil, ErrResidual
		}
	}
	return x, nil
}

// SolveL sets b = L⁻¹·b.
func (c *Cholesky) SolveL(b *mat.Dense) {
	for k := range c.panels {
		top, below, head, tail := c.split(k, viewOf(b))
		solveLeft(top, head)
		gemm(tail, -1, below, head, 1)
	}
}

// SolveLT sets b = L⁻ᵀ·b.
func (c *Cholesky) SolveLT(b *mat.Dense) {
	for k := len(c.panels) - 1; k >= 0; k-- {
		top, below, head, tail := c.split(k, viewOf(b))
		if below.Rows > 0 {
			gemm(head, -1, below.t(), tail, 1)
		}
		solveLeft(top.t(), head)
	}
}

// Whiten sets b = b·L⁻ᵀ, after which a row r has the squared length rᵀA⁻¹r.
func (c *Cholesky) Whiten(b *mat.Dense) {
	for k := range c.panels {
		top, below, head, tail := c.split(k, viewOf(b).t())
		solveRight(top, head.t())
		gemm(tail.t(), -1, head.t(), below.t(), 1)
	}
}

// Whitener returns the upper triangular W = L⁻ᵀ, for which A⁻¹ = W·Wᵀ.
func (c *Cholesky) Whitener() *mat.Dense {
	w := mat.NewDense(c.n, c.n, nil)
	for i := range c.n {
		w.Set(i, i, 1)
	}
	c.Whiten(w)
	return w
}

// split returns panel k's triangle and the rest of it, and the rows of b that face each.
func (c *Cholesky) split(k int, b view) (top, below, head, tail view) {
	if rows, _ := b.dims(); rows != c.n {
		panic(mat.ErrShape)
	}
	p, col := c.panels[k], k*panelWidth
	return p.rows(0, p.Cols), p.rows(p.Cols, p.Rows), b.rows(col, col+p.Cols), b.rows(col+p.Cols, c.n)
}

// probe returns the entries [lo, hi) of a fixed column of random signs.
func probe(lo, hi int) view {
	signs := make([]float64, hi-lo)
	for i := range signs {
		signs[i] = float64(rng.Mix(uint64(lo+i))&2) - 1
	}
	return newView(hi-lo, 1, signs)
}

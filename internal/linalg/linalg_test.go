package linalg

import (
	"context"
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/rng"
)

// random returns a view whose stride exceeds its width.
func random(rows, cols int) *mat.Dense {
	r := rng.New(0, "test", rows, cols)
	m := mat.NewDense(rows, cols+3, nil)
	m.Apply(func(_, _ int, _ float64) float64 { return r.NormFloat64() }, m)
	return m.Slice(0, rows, 1, cols+1).(*mat.Dense)
}

func product(a, b mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Mul(a, b)
	return &m
}

// decay is the positive definite matrix exp(-|i-j|/10).
func decay(dst *mat.Dense, row, col int) {
	dst.Apply(func(i, j int, _ float64) float64 { return math.Exp(-0.1 * math.Abs(float64(row+i-col-j))) }, dst)
}

func TestProductsMatchGonum(t *testing.T) {
	for _, s := range [][3]int{{1, 1, 1}, {5, 7, 1}, {1, 4, 6}, {600, 9, 5}, {5, 9, 513}, {4, 3000, 3}} {
		for _, a := range []mat.Matrix{random(s[0], s[1]), random(s[1], s[0]).T()} {
			for _, b := range []mat.Matrix{random(s[1], s[2]), random(s[2], s[1]).T()} {
				got, err := Product(t.Context(), a, b)
				require.NoError(t, err)
				require.True(t, mat.EqualApprox(product(a, b), got, 1e-11), s)
				MulAdd(got, -2, a, b, 2)
				require.Less(t, mat.Norm(got, math.Inf(1)), 1e-9)
			}
			gram, err := Gram(t.Context(), a.T())
			require.NoError(t, err)
			AddGram(gram, a.T())
			gram.Scale(0.5, gram)
			require.True(t, mat.EqualApprox(product(a, a.T()), gram, 1e-11), s)
		}
	}
}

func TestCholeskySolvesAndExtends(t *testing.T) {
	grown := new(Cholesky)
	for _, n := range []int{1, 50, panelWidth, panelWidth + 1, 500, taskRows + 2*panelWidth + 7} {
		a, b := mat.NewDense(n, n, nil), random(n, 1+n%3)
		decay(a, 0, 0)
		fresh, err := Factor(t.Context(), a, 0.5)
		require.NoError(t, err)
		grown, err = grown.Extend(t.Context(), n, 0.5, decay)
		require.NoError(t, err)
		for i := range n {
			a.Set(i, i, 1.5)
		}
		for _, c := range []*Cholesky{fresh, grown} {
			x, err := c.Solve(b)
			require.NoError(t, err)
			require.True(t, mat.EqualApprox(b, product(a, x), 1e-10), n)
			white := mat.DenseCopyOf(b.T())
			c.Whiten(white)
			require.True(t, mat.EqualApprox(product(b.T(), x), product(white, white.T()), 1e-10), n)
			if n <= 500 {
				again := mat.DenseCopyOf(b.T())
				MulUpper(again, c.Whitener())
				require.True(t, mat.EqualApprox(white, again, 1e-10), n)
			}
		}
	}
}

func TestCholeskyFailures(t *testing.T) {
	_, err := FactorBlocks(t.Context(), 700, -0.06, decay)
	require.ErrorIs(t, err, ErrNotPositive)
	_, err = Factor(t.Context(), mat.NewDense(2, 2, []float64{1, math.NaN(), math.NaN(), 1}), 0)
	require.ErrorIs(t, err, ErrNotPositive)

	ctx, cancel := context.WithCancel(t.Context())
	_, err = FactorBlocks(ctx, 700, 0, func(dst *mat.Dense, row, col int) { decay(dst, row, col); cancel() })
	require.ErrorIs(t, err, context.Canceled)

	c, err := FactorBlocks(t.Context(), 300, 0, decay)
	require.NoError(t, err)
	c.panels[0].row(200)[7] += 1e-2
	_, err = c.Solve(random(300, 1))
	require.ErrorIs(t, err, ErrResidual)
}

func TestSameBitsOnAnyThreadCount(t *testing.T) {
	solve := func(threads int) *mat.Dense {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		gram, err := Gram(t.Context(), random(2000, 450))
		require.NoError(t, err)
		c, err := Factor(t.Context(), gram, 1)
		require.NoError(t, err)
		x, err := c.Solve(random(450, 2))
		require.NoError(t, err)
		return x
	}
	require.True(t, mat.Equal(solve(1), solve(7)))
}

func TestEigen(t *testing.T) {
	a := mat.NewDense(40, 40, nil)
	decay(a, 0, 0)
	values, vectors, err := Eigen(a)
	require.NoError(t, err)
	require.IsIncreasing(t, values)
	require.True(t, mat.EqualApprox(a, product(product(vectors, mat.NewDiagDense(40, values)), vectors.T()), 1e-12))
	a.Set(3, 2, math.Inf(1))
	_, _, err = Eigen(a)
	require.Error(t, err)
}

func BenchmarkCholesky(b *testing.B) {
	a := mat.NewDense(2500, 2500, nil)
	decay(a, 0, 0)
	for b.Loop() {
		_, err := Factor(b.Context(), a, 0)
		require.NoError(b, err)
	}
}

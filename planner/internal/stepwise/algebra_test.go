package stepwise

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

func randomGram(n int) *mat.Dense {
	r, rows := rand.New(rand.NewPCG(3, 4)), mat.NewDense(3*n, n, nil)
	rows.Apply(func(int, int, float64) float64 { return r.NormFloat64() }, rows)
	var gram mat.Dense
	gram.Mul(rows.T(), rows)
	return &gram
}

func TestSweepingSolvesTheRidgeRegression(t *testing.T) {
	gram := randomGram(7)
	r := solveAll(gram)
	r.toggle(5)
	r.toggle(4)
	normal := mat.DenseCopyOf(gram.Slice(0, 4, 0, 4))
	for j := range 4 {
		normal.Set(j, j, normal.At(j, j)+ridge)
	}
	var want mat.Dense
	require.NoError(t, want.Solve(normal, gram.Slice(0, 4, 6, 7)))
	assert.InDeltaSlice(t, want.RawMatrix().Data, r.expansion(make([]Term, 6)).Coefs, 1e-9)
}

func TestAnEMStepMatchesDenseAlgebra(t *testing.T) {
	const q, runs, variance = 4, 300, 0.7
	r, spread := rand.New(rand.NewPCG(5, 6)), randomGram(q)
	sums := slices.Collect(slices.Chunk(make([]float64, q*(q+3)/2*runs), runs))
	ev := newEvidence([]int{q}, runs, sums)
	var prior mat.Dense
	prior.Apply(func(a, b int, v float64) float64 { return v * (1 + 1e-4*float64(btoi(a == b))) }, spread)
	require.NoError(t, prior.Inverse(&prior))
	moments, explained := mat.NewDense(q, q, nil), 0.0
	for run := range runs {
		effects, b := mat.NewDense(3, q, nil), mat.NewVecDense(q, nil)
		effects.Apply(func(int, int, float64) float64 { return r.NormFloat64() }, effects)
		var h, second, weighted mat.Dense
		h.Mul(effects.T(), effects)
		for a := range q {
			b.SetVec(a, r.NormFloat64())
			ev.b[a][run] = b.AtVec(a)
			for c := range a + 1 {
				ev.h[a*q+c][run] = h.At(a, c)
			}
		}
		second.Scale(1/variance, &h)
		second.Add(&second, &prior)
		require.NoError(t, second.Inverse(&second))
		var mean mat.VecDense
		mean.MulVec(&second, b)
		mean.ScaleVec(1/variance, &mean)
		second.RankOne(&second, 1, &mean, &mean)
		weighted.Mul(&h, &second)
		moments.Add(moments, &second)
		explained += 2*mat.Dot(b, &mean) - mat.Trace(&weighted)
	}
	moments.Scale(1.0/runs, moments)
	gotMoments, gotExplained := ev.posterior(spread.RawMatrix().Data).improve(variance)
	assert.InDeltaSlice(t, moments.RawMatrix().Data, gotMoments, 1e-8)
	assert.InEpsilon(t, explained, gotExplained, 1e-8)
}

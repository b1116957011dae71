package embed

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

func TestMMDOfShiftedNormals(t *testing.T) {
	x, y := normal(1, 2000, 1), plus(normal(2, 1500, 1), 1)
	// With σ = 1, E k(X, Y) = exp(−shift²/6)/√3.
	require.InEpsilon(t, 2*(1-math.Exp(-1.0/6))/math.Sqrt(3), must(MMD(t.Context(), Gaussian{1}, x, y)), 0.15)
	witness := must(must(Witness(Gaussian{1}, x, y)).At(t.Context(), mat.NewDense(1, 1, []float64{-1})))
	require.InDelta(t, (math.Exp(-0.25)-math.Exp(-1))/math.Sqrt2, witness.At(0, 0), 0.03)
}

func TestMMDIsItsSumOverPairs(t *testing.T) {
	x, y := normal(1, 2*tileRows+5, 3), plus(normal(2, tileRows-9, 3), 0.5)
	mean := func(a, b *mat.Dense) float64 {
		sum, pairs := 0.0, 0.0
		for i := range height(a) {
			for j := range height(b) {
				if a != b || i != j {
					sum += math.Exp(-squaredDistance(a.RawRowView(i), b.RawRowView(j)) / 2)
					pairs++
				}
			}
		}
		return sum / pairs
	}
	require.InDelta(t, mean(x, x)+mean(y, y)-2*mean(x, y), must(MMD(t.Context(), Gaussian{1}, x, y)), 1e-13)
}

func TestPermutationTestHasItsLevelAndPower(t *testing.T) {
	rejections := func(shift float64) (count int) {
		for seed := range uint64(200) {
			x, y := normal(2*seed, 30, 2), plus(normal(2*seed+1, 45, 2), shift)
			options := TestOptions{Permutations: 99, Seed: seed}
			if must(TwoSampleTest(t.Context(), Gaussian{1.5}, x, y, options)).PValue <= 0.1 {
				count++
			}
		}
		return count
	}
	require.InDelta(t, 20, rejections(0), 12)
	require.Greater(t, rejections(0.8), 185)
}

func TestFourierFeaturesApproximateTheirKernel(t *testing.T) {
	x := normal(1, 20, 3)
	for _, k := range []Kernel{Gaussian{2}, Abel{2}, Matern{2, 1.5}} {
		features := must(NewFourier(k, 3, 20000, 0))
		requireClose(t, must(Gram(t.Context(), k, x, x)), must(Gram(t.Context(), features, x, x)), 0.02)
	}
	_, err := NewFourier(Delta{}, 3, 10, 0)
	require.ErrorContains(t, err, "Gaussian")
}

func TestRulesOnALinearGaussianModel(t *testing.T) {
	// Y = X + N(0, 0.5²), with the prior X ~ N(1, 0.5²).
	x, points := normal(1, 1500, 1), normal(2, 1000, 1)
	x.Scale(1.5, x)
	points.Scale(0.5, points)
	y, prior := apply(x, 0.5, func(x []float64) float64 { return x[0] }), Empirical(plus(points, 1))
	e := must(FitExact(t.Context(), Gaussian{1}, x, 1e-5))
	require.InDelta(t, 1.5, must(e.SumRule(t.Context(), prior, y)).Expect(func(y []float64) float64 {
		return y[0] * y[0]
	}), 0.1)
	require.InDelta(t, 1.25, must(e.ChainRule(t.Context(), prior, y)).Expect(func(p []float64) float64 {
		return p[0] * p[1]
	}), 0.1)
	posterior := must(e.BayesRule(t.Context(), prior, y, Gaussian{1}, 1e-4, []float64{0}))
	require.InDelta(t, 0.5, posterior.Expect(func(x []float64) float64 { return x[0] }), 0.08)
}

func TestSupportOfARing(t *testing.T) {
	ring := func(seed uint64, n int) *mat.Dense {
		x := normal(seed, n, 2)
		for i := range n {
			row := mat.NewVecDense(2, x.RawRowView(i))
			row.ScaleVec((1+0.2*math.Tanh(row.Norm(2)))/row.Norm(2), row)
		}
		return x
	}
	s := must(FitSupport(t.Context(), ring(1, 500), 0.5, 0))
	outside := 0
	for _, score := range must(s.Scores(t.Context(), ring(2, 1000))) {
		if score < s.Threshold {
			outside++
		}
	}
	require.Less(t, outside, 15)
	for _, score := range must(s.Scores(t.Context(), mat.NewDense(3, 2, []float64{0, 0, 0.7, 0, 0, 1.5}))) {
		require.Less(t, score, s.Threshold)
	}
}

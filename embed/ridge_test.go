package embed

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func rms(m *mat.Dense) float64 { return m.Norm(2) / math.Sqrt(float64(height(m)*width(m))) }

func TestRidgeFindsTheNoiseLevel(t *testing.T) {
	for name, c := range map[string]struct {
		inputs int
		f      func(x []float64) float64
	}{
		"linear": {30, floats.Sum},
		"smooth": {3, wave},
		"wiggly": {1, func(x []float64) float64 { return math.Sin(25*x[0]) * math.Exp(-x[0]*x[0]) }},
	} {
		x := normal(1, 6000, c.inputs)
		y := plus(apply(x, 0.1, c.f), 5e6)
		x = plus(x, 5e6)
		r := roundTrip(t, must(FitRidge(t.Context(), x, y, RidgeOptions{})))
		residuals, _, err := r.LeaveOneOut(t.Context(), x, y)
		require.NoError(t, err)
		require.InEpsilon(t, 0.1, rms(residuals), 0.15, name)
		require.Equal(t, name == "linear", r.Centres == nil, name)
	}
}

func TestRidgeLeaveOneOutMatchesARefit(t *testing.T) {
	for _, shape := range [][2]int{{400, 2}, {41, 244}, {3, 2}} {
		n := shape[0]
		x := normal(1, n, shape[1])
		y := apply(x, 0.1, wave)
		r := must(FitRidge(t.Context(), x, y, RidgeOptions{}))
		residuals, leverage, err := r.LeaveOneOut(t.Context(), x, y)
		require.NoError(t, err)
		var others Statistics
		for _, block := range [][2]int{{1, 2}, {2, n}} {
			others.Add(must(r.Statistics(t.Context(), rowsOf(x, block[0], block[1]), rowsOf(y, block[0], block[1]))))
		}
		refit := must(r.Solve(t.Context(), others))
		require.InDelta(t, y.At(0, 0)-must(refit.At(t.Context(), x)).At(0, 0), residuals.At(0, 0), 1e-4, shape)
		require.InEpsilon(t, leverage[0]/(1-leverage[0]), must(refit.Leverage(t.Context(), x))[0], 1e-4, shape)
		require.Greater(t, must(r.Leverage(t.Context(), plus(x, 100)))[0], leverage[0])
	}
}

func TestRidgeOnDegenerateData(t *testing.T) {
	same, y := plus(mat.NewDense(50, 3, nil), 0.1), normal(1, 50, 2)
	y.SetCol(1, make([]float64, 50))
	got := must(must(FitRidge(t.Context(), same, y, RidgeOptions{})).At(t.Context(), same))
	require.InDeltaSlice(t, []float64{mat.Sum(y) / 50, 0}, got.RawRowView(0), 1e-9)

	var collinear mat.Dense
	collinear.Mul(normal(1, 500, 2), normal(2, 2, 30))
	exact := apply(&collinear, 0, floats.Sum)
	requireClose(t, exact, must(must(FitRidge(t.Context(), &collinear, exact, RidgeOptions{})).At(t.Context(),
		&collinear)), 1e-5)

	_, err := FitRidge(t.Context(), rowsOf(same, 0, 1), rowsOf(y, 0, 1), RidgeOptions{})
	require.ErrorContains(t, err, "at least 2")
}

func BenchmarkRidge(b *testing.B) {
	x := normal(1, 2500, 34)
	y := normal(2, 2500, 60)
	y.Apply(func(i, _ int, v float64) float64 { return v + squaredLength(x.RawRowView(i)) }, y)
	for b.Loop() {
		_, _, err := must(FitRidge(b.Context(), x, y, RidgeOptions{})).LeaveOneOut(b.Context(), x, y)
		require.NoError(b, err)
	}
}

package embed

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/rng"
)

func normal(seed uint64, rows, cols int) *mat.Dense {
	r := rng.New(seed, "test")
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(_, _ int, _ float64) float64 { return r.NormFloat64() }, m)
	return m
}

// apply returns the column f(row of x), plus noise of the given size.
func apply(x *mat.Dense, noise float64, f func(x []float64) float64) *mat.Dense {
	y := normal(99, height(x), 1)
	y.Apply(func(i, _ int, v float64) float64 { return f(x.RawRowView(i)) + noise*v }, y)
	return y
}

func plus(x *mat.Dense, offset float64) *mat.Dense {
	var y mat.Dense
	y.Apply(func(_, _ int, v float64) float64 { return v + offset }, x)
	return &y
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func requireClose(t *testing.T, want, got mat.Matrix, tolerance float64) {
	t.Helper()
	var difference mat.Dense
	difference.Sub(want, got)
	require.LessOrEqual(t, floats.Norm(difference.RawMatrix().Data, math.Inf(1)), tolerance)
}

func TestKernelsMatchTheirFormulas(t *testing.T) {
	distance := func(a, b []float64) float64 { return floats.Distance(a, b, 2) }
	for _, c := range []struct {
		kernel  Kernel
		formula func(a, b []float64) float64
	}{
		{Gaussian{2}, func(a, b []float64) float64 { return math.Exp(-math.Pow(distance(a, b), 2) / 8) }},
		{Abel{2}, func(a, b []float64) float64 { return math.Exp(-distance(a, b) / 2) }},
		{Matern{2, 1.5}, func(a, b []float64) float64 {
			s := math.Sqrt(3) * distance(a, b) / 2
			return (1 + s) * math.Exp(-s)
		}},
		{Matern{2, 2.5}, func(a, b []float64) float64 {
			s := math.Sqrt(5) * distance(a, b) / 2
			return (1 + s + s*s/3) * math.Exp(-s)
		}},
		{Product{{Abel{1}, 2}, {Delta{}, 1}}, func(a, b []float64) float64 {
			return math.Exp(-distance(a[:2], b[:2])) * max(0, 1-math.Abs(a[2]-b[2]))
		}},
	} {
		for _, outlier := range []float64{0, 1e7} {
			x := plus(normal(1, 211, 3), 5e6)
			for i := range height(x) {
				x.Set(i, 2, math.Round(x.At(i, 2)))
			}
			x.Set(0, 0, x.At(0, 0)+outlier)
			want := mat.NewDense(211, 211, nil)
			want.Apply(func(i, j int, _ float64) float64 { return c.formula(x.RawRowView(i), x.RawRowView(j)) }, want)
			requireClose(t, want, must(Gram(t.Context(), c.kernel, x, x)), 1e-12)
		}
	}
}

func TestMedianDistance(t *testing.T) {
	// The difference of two standard normals has a median size of √2 · 0.6745.
	require.InEpsilon(t, 0.954, MedianDistance(normal(1, 5000, 1)), 0.15)
	require.Equal(t, 1.0, MedianDistance(mat.NewDense(5, 2, nil)))
}

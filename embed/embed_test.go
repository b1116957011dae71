package embed

import (
	"bytes"
	"encoding/gob"
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

func wave(x []float64) float64 { return math.Sin(2*x[0]) + x[1] }

func predict(t testing.TB, e Embedding, f, query *mat.Dense) *mat.Dense {
	return must(must(e.Mean(t.Context(), f)).At(t.Context(), query))
}

func roundTrip[T any](t *testing.T, v T) (out T) {
	var buffer bytes.Buffer
	require.NoError(t, gob.NewEncoder(&buffer).Encode(v))
	require.NoError(t, gob.NewDecoder(&buffer).Decode(&out))
	return out
}

func TestExactMatchesTheFormulaAtAnyOffset(t *testing.T) {
	x, query, f, k := normal(1, 450, 6), normal(2, 200, 6), normal(3, 450, 2), Gaussian{3}
	gram := must(Gram(t.Context(), k, x, x))
	for i := range 450 {
		gram.Set(i, i, 1+450*1e-7)
	}
	var coef, want mat.Dense
	require.NoError(t, coef.Solve(gram, f))
	want.Mul(must(Gram(t.Context(), k, query, x)), &coef)
	requireClose(t, &want, predict(t, must(Fit(t.Context(), x, Options{Kernel: k})), f, query), 1e-8)
	requireClose(t, &want, predict(t, must(Fit(t.Context(), plus(x, 5e6), Options{Kernel: k})),
		f, plus(query, 5e6)), 1e-6)

	grown := must(must(FitExact(t.Context(), k, rowsOf(x, 0, 225), 2e-7)).Add(t.Context(), rowsOf(x, 225, 450)))
	require.InEpsilon(t, 1e-7, grown.Lambda(), 1e-12)
	requireClose(t, &want, must(roundTrip(t, must(grown.Mean(t.Context(), f))).At(t.Context(), query)), 1e-8)
}

func TestExactLeaveOneOutAndTuning(t *testing.T) {
	x := normal(1, 200, 2)
	f := apply(x, 0.1, wave)
	residuals := must(must(FitExact(t.Context(), Abel{1}, x, 0.1/200)).LeaveOneOut(t.Context(), f))
	without := predict(t, must(FitExact(t.Context(), Abel{1}, rowsOf(x, 0, 199), 0.1/199)), rowsOf(f, 0, 199),
		rowsOf(x, 199, 200))
	require.InDelta(t, f.At(199, 0)-without.At(0, 0), residuals.At(199, 0), 1e-10)

	e, k, err := TuneExact(t.Context(), x, f, []Kernel{Gaussian{0.01}, Gaussian{1.5}, Gaussian{500}},
		[]float64{1e-30, 1e-5, 10})
	require.NoError(t, err)
	require.Equal(t, Gaussian{1.5}, k)
	require.InEpsilon(t, 1e-5, e.Lambda(), 1e-12)
}

func TestNystromIsExactOnAFullBasis(t *testing.T) {
	x, query, k := normal(1, 300, 4), normal(2, 50, 4), Matern{2, 1.5}
	f := apply(x, 0.1, wave)
	want := predict(t, must(FitExact(t.Context(), k, x, 1e-4)), f, query)
	requireClose(t, want, predict(t, must(FitNystrom(t.Context(), Basis{k, x}, x, 1e-4)), f, query), 1e-5)
}

func TestNystromInMemoryAndStreamed(t *testing.T) {
	x, query := normal(1, 20000, 2), normal(2, 50, 2)
	query.Scale(0.5, query)
	var f mat.Dense
	f.Augment(apply(x, 0.1, wave), mat.NewDense(20000, 1, nil))
	mean := must(must(Fit(t.Context(), x, Options{Centres: 100})).Mean(t.Context(), &f))
	got := must(mean.At(t.Context(), query))
	requireClose(t, apply(query, 0, wave), colsOf(got, 0, 1), 0.03)

	var sum Statistics
	for lo := 0; lo < 20000; lo += 5000 {
		sum.Add(roundTrip(t, must(mean.Statistics(t.Context(), rowsOf(x, lo, lo+5000), rowsOf(&f, lo, lo+5000)))))
	}
	requireClose(t, got, must(must(mean.Solve(t.Context(), sum, DefaultLambda)).At(t.Context(), query)), 1e-4)
}

func TestSameBitsOnAnyThreadCount(t *testing.T) {
	x := normal(1, 1200, 3)
	f := apply(x, 0.1, wave)
	results := func(threads int) []*mat.Dense {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		return []*mat.Dense{
			predict(t, must(Fit(t.Context(), x, Options{})), f, x),
			predict(t, must(Fit(t.Context(), x, Options{ExactLimit: 10, Centres: 20})), f, x),
			must(must(FitRidge(t.Context(), x, f, RidgeOptions{})).At(t.Context(), x)),
		}
	}
	require.Equal(t, results(1), results(5))
}

func TestBadInput(t *testing.T) {
	x, ctx := normal(1, 300, 2), t.Context()
	fit := func(x *mat.Dense, o Options) error { _, err := Fit(ctx, x, o); return err }
	require.ErrorContains(t, fit(nil, Options{}), "no inputs")
	require.ErrorContains(t, fit(plus(x, math.NaN()), Options{}), "row 0, column 0")
	require.ErrorContains(t, fit(x, Options{Lambda: -1}), "lambda is -1")
	require.ErrorContains(t, fit(x, Options{Lambda: 1e-30}), "raise it")
	require.ErrorContains(t, fit(x, Options{Kernel: Gaussian{}}), "sigma is 0")
	require.ErrorContains(t, fit(x, Options{Kernel: Matern{1, 2}}), "nu is 2")
	require.ErrorContains(t, fit(x, Options{Kernel: Product{{Delta{}, 1}}}), "covers 1 columns")
	e := must(Fit(ctx, x, Options{}))
	_, err := e.Mean(ctx, normal(1, 3, 1))
	require.ErrorContains(t, err, "3 rows")
	_, err = must(e.Mean(ctx, x)).At(ctx, normal(1, 3, 1))
	require.ErrorContains(t, err, "1 columns")
}

func TestGeneralisationBound(t *testing.T) {
	// 1/(0.5·50) + (2/0.5 + 1)·√(4/100)
	require.InDelta(t, 1.04, GeneralisationBound(50, 0.5, 1, 1, 1-math.Exp(-4)), 1e-12)
}

func BenchmarkExact(b *testing.B) {
	x, f := normal(1, 2500, 34), normal(2, 2500, 1)
	for b.Loop() {
		predict(b, must(Fit(b.Context(), x, Options{})), f, x)
	}
}

func TestManyFunctionsAreSolvedAsEachAlone(t *testing.T) {
	x, f := normal(1, 100, 3), normal(2, 100, 2*solvedTogether+5)
	exact := must(FitExact(t.Context(), Gaussian{1}, x, 1e-3))
	together := must(exact.Mean(t.Context(), f)).Coef
	for j := range width(f) {
		requireClose(t, must(exact.Mean(t.Context(), colsOf(f, j, j+1))).Coef, colsOf(together, j, j+1), 1e-10)
	}
}

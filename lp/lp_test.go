package lp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	oracle "gonum.org/v1/gonum/optimize/convex/lp"

	"example.com/planner/internal/rng"
)

// tradeoff returns a problem in which dearer columns tend to be safer. Kinds 1
// to 3 add kernel-like tails, ties, and costs over 40 orders of magnitude.
func tradeoff(seed, n, k, kind int) Problem {
	r := rng.New(uint64(seed), "lp")
	p := Problem{Cost: make([]float64, n)}
	for j := range p.Cost {
		p.Cost[j] = r.Float64()
	}
	for range k {
		row := make([]float64, n)
		for j, c := range p.Cost {
			row[j] = math.Exp(-4*c) * (0.3 + 0.7*r.Float64())
			switch kind {
			case 1:
				row[j] = math.Exp(-200 * c * c * r.Float64())
			case 2:
				row[j] = math.Round(row[j]*20) / 20
			}
		}
		p.Rows, p.Limits = append(p.Rows, row), append(p.Limits, []float64{0.05, 0.1, 0.02, 0.001}[r.IntN(4-min(1, kind^1))])
	}
	for j, c := range p.Cost {
		switch kind {
		case 2:
			p.Cost[j] = math.Round(c * 10)
		case 3:
			p.Cost[j] = math.Pow(10, 40*c-20)
		}
	}
	return p
}

// requireOptimal checks the certificate: feasible weights, and duals under which no column is cheaper.
func requireOptimal(t *testing.T, p Problem, s Solution) {
	t.Helper()
	require.LessOrEqual(t, len(s.Columns), len(p.Rows)+1)
	require.InDelta(t, 1, floats.Sum(s.Weights), 1e-14)
	require.Positive(t, floats.Min(s.Weights))
	priced := slices.Clone(p.Cost)
	for i, row := range p.Rows {
		require.LessOrEqual(t, s.Mix(row), p.Limits[i]+1e-11)
		require.LessOrEqual(t, s.Rows[i], p.Limits[i])
		require.GreaterOrEqual(t, s.Duals[i], 0.0)
		floats.AddScaled(priced, s.Duals[i], row)
	}
	require.InDelta(t, s.Cost, floats.Min(priced)-floats.Dot(s.Duals, p.Limits), 1e-9*s.Threshold)
}

func TestMatchesGonumSimplex(t *testing.T) {
	for seed := range 200 {
		n, k := 3+seed%30, seed%4
		p := tradeoff(seed, n, k, 0)
		a := mat.NewDense(k+1, n+k, nil)
		for i, row := range append(slices.Clone(p.Rows), slices.Repeat([]float64{1}, n)) {
			copy(a.RawRowView(i), row)
			if i < k {
				a.Set(i, n+i, 1)
			}
		}
		costs, limits := slices.Concat(p.Cost, make([]float64, k)), append(slices.Clone(p.Limits), 1)
		want, _, wantErr := oracle.Simplex(costs, a, limits, 1e-12, nil)
		s, err := Solve(t.Context(), p)
		if errors.Is(wantErr, oracle.ErrInfeasible) {
			require.ErrorAs(t, err, new(*InfeasibleError), seed)
			continue
		}
		require.NoError(t, err, seed)
		require.InDelta(t, want, s.Cost, 1e-9, seed)
	}
}

func TestHardProblemsAreCertified(t *testing.T) {
	solved := 0
	for seed := range 600 {
		p := tradeoff(seed, []int{5, 40, 2000}[seed%3], 1+seed%7, seed%4)
		s, err := Solve(t.Context(), p)
		if infeasible, ok := errors.AsType[*InfeasibleError](err); ok {
			if p.Limits[infeasible.Row] = infeasible.Best[infeasible.Row]; math.IsInf(p.Limits[infeasible.Row], 1) {
				continue
			}
			s, err = Solve(t.Context(), p)
		}
		require.NoError(t, err, seed)
		requireOptimal(t, p, s)
		solved++
	}
	require.Greater(t, solved, 500)
}

func TestCostUnitsAndOutliersDoNotMatter(t *testing.T) {
	for seed := range 20 {
		p := tradeoff(seed, 500, 1+seed%3, 0)
		want, err := Solve(t.Context(), p)
		require.NoError(t, err)
		for _, scale := range []float64{1e-12, 1e12, 1e40} {
			q := Problem{Cost: append(floats.ScaleTo(make([]float64, 500), scale, p.Cost), 1e30*scale), Limits: p.Limits}
			for _, row := range p.Rows {
				q.Rows = append(q.Rows, append(slices.Clone(row), 0))
			}
			got, err := Solve(t.Context(), q)
			require.NoError(t, err)
			require.Equal(t, want.Columns, got.Columns)
			require.InDeltaSlice(t, want.Weights, got.Weights, 1e-9)
		}
	}
}

func TestTinyLimit(t *testing.T) {
	p := tradeoff(2485, 40, 1, 1)
	p.Limits[0] = 1e-9
	s, err := Solve(t.Context(), p)
	require.NoError(t, err)
	requireOptimal(t, p, s)
}

func TestInfeasible(t *testing.T) {
	var e *InfeasibleError
	_, err := Solve(t.Context(), Problem{[]float64{1, 2}, [][]float64{{0.3, 0.05 + 1e-9}}, []float64{0.05}})
	require.ErrorAs(t, err, &e)
	require.Equal(t, []float64{0.05 + 1e-9}, e.Best)

	_, err = Solve(t.Context(), Problem{[]float64{1, 2}, [][]float64{{0, 1}, {1, 0}}, []float64{0.2, 0.3}})
	require.ErrorAs(t, err, &e)
	require.Equal(t, []float64{0, 0}, e.Alone)
	require.InDeltaSlice(t, []float64{0.7, 0.8}, e.Best, 1e-12)
	require.ErrorContains(t, err, "while the others hold")
}

func TestBadInput(t *testing.T) {
	one := []float64{1}
	for want, p := range map[string]Problem{
		"no columns":    {},
		"the cost":      {Cost: []float64{math.Inf(1)}},
		"of row 0":      {one, [][]float64{{math.NaN()}}, one},
		"the limits":    {one, [][]float64{one}, []float64{math.NaN()}},
		"but 0 limits":  {one, [][]float64{one}, nil},
		"has 2 columns": {one, [][]float64{{1, 2}}, one},
	} {
		_, err := Solve(t.Context(), p)
		require.ErrorContains(t, err, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Solve(ctx, tradeoff(0, 100, 1, 0))
	require.ErrorIs(t, err, context.Canceled)
}

func TestMemoryStaysBoundedBesideALargeHeap(t *testing.T) {
	resident := func() int {
		statm, err := os.ReadFile("/proc/self/statm")
		if err != nil {
			t.Skip("needs /proc")
		}
		var size, pages int
		_, err = fmt.Sscan(string(statm), &size, &pages)
		require.NoError(t, err)
		return pages * os.Getpagesize()
	}
	ballast := make([]byte, 500<<20)
	p, before := tradeoff(0, 100, 1, 0), resident()
	for range 2000 {
		_, err := Solve(t.Context(), p)
		require.NoError(t, err)
	}
	require.Less(t, resident()-before, len(ballast)/2)
	require.Zero(t, ballast[len(ballast)-1])
}

func BenchmarkSolve(b *testing.B) {
	for _, size := range [][2]int{{100, 1}, {2500, 1}, {2500, 4}, {1e6, 1}, {1e6, 4}} {
		p := tradeoff(1, size[0], size[1], 0)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				_, err := Solve(b.Context(), p)
				require.NoError(b, err)
			}
		})
	}
}

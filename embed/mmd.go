package embed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/rng"
)

// Witness returns the function q ↦ mean k(q, x) − mean k(q, y). It is positive
// where x has more mass than y, and its norm is their maximum mean discrepancy.
func Witness(k Kernel, x, y *mat.Dense) (*Mean, error) {
	if err := checkKernel(k, x); err != nil {
		return nil, err
	}
	if err := checkQueries(y, width(x)); err != nil {
		return nil, err
	}
	var both mat.Dense
	both.Stack(x, y)
	m, n := height(x), height(y)
	weights := slices.Concat(slices.Repeat([]float64{1 / float64(m)}, m), slices.Repeat([]float64{-1 / float64(n)}, n))
	return &Mean{Basis{k, &both}, mat.NewDense(m+n, 1, weights)}, nil
}

// MMD returns the unbiased estimate of the squared maximum mean discrepancy
// between the distributions of the rows of x and y. It can be slightly negative.
func MMD(ctx context.Context, k Kernel, x, y *mat.Dense) (float64, error) {
	statistics, err := shuffledMMD(ctx, k, x, y, 0, 0)
	if err != nil {
		return 0, err
	}
	return statistics[0], nil
}

// TestOptions configures TwoSampleTest.
type TestOptions struct {
	// Permutations is the number of shuffles; default 999. The least p-value is 1/(Permutations+1).
	Permutations int
	Seed         uint64
}

// TestResult is the outcome of TwoSampleTest.
type TestResult struct {
	// MMD is the unbiased squared discrepancy.
	MMD float64
	// PValue is the share of shuffles, the actual split included, with a discrepancy at least as large.
	PValue float64
}

// TwoSampleTest tests whether the rows of x and y, all independent, come from one distribution.
func TwoSampleTest(ctx context.Context, k Kernel, x, y *mat.Dense, o TestOptions) (TestResult, error) {
	if o.Permutations < 0 {
		return TestResult{}, fmt.Errorf("the number of permutations is %d: it must be positive", o.Permutations)
	}
	statistics, err := shuffledMMD(ctx, k, x, y, cmp.Or(o.Permutations, 999), o.Seed)
	if err != nil {
		return TestResult{}, err
	}
	asLarge := 0
	for _, s := range statistics {
		if s >= statistics[0]-1e-12 {
			asLarge++
		}
	}
	return TestResult{statistics[0], float64(asLarge) / float64(len(statistics))}, nil
}

// shuffledMMD returns the statistic of the actual split and then of each shuffle.
// One pass over the kernel serves all: it multiplies their indicator columns.
func shuffledMMD(ctx context.Context, k Kernel, x, y *mat.Dense, shuffles int, seed uint64) ([]float64, error) {
	sums, err := Witness(k, x, y)
	if err != nil {
		return nil, err
	}
	if min(height(x), height(y)) < 2 {
		return nil, errors.New("comparing two samples takes at least 2 rows in each")
	}
	total, splits := height(sums.Centres), shuffles+1
	inX := slices.Concat(slices.Repeat([]float64{1}, height(x)), make([]float64, height(y)))
	sums.Coef = mat.NewDense(total, splits+1, nil)
	sums.Coef.SetCol(splits, slices.Repeat([]float64{1}, total))
	r := rng.New(seed, "permutation test")
	for s := range splits {
		sums.Coef.SetCol(s, inX)
		r.Shuffle(total, func(i, j int) { inX[i], inX[j] = inX[j], inX[i] })
	}
	// Each statistic is a symmetric sum over pairs, so a tile below the diagonal stands for its mirror image too.
	toX := mat.NewDense(total, splits+1, nil)
	err = eachTile(ctx, total, func(lo, hi int) {
		dst, query := rowsOf(toX, lo, hi), rowsOf(sums.Centres, lo, hi)
		sums.addTerms(dst, query, 0, lo, 2)
		sums.addTerms(dst, query, lo, hi, 1)
	})
	if err != nil {
		return nil, err
	}
	m, n := float64(height(x)), float64(height(y))
	statistics := make([]float64, splits)
	for i := range total {
		member, row := sums.Coef.RawRowView(i), toX.RawRowView(i)
		for s := range statistics {
			if toY := row[splits] - row[s]; member[s] == 1 {
				statistics[s] += (row[s]-1)/(m*(m-1)) - toY/(m*n)
			} else {
				statistics[s] += (toY-1)/(n*(n-1)) - row[s]/(m*n)
			}
		}
	}
	return statistics, nil
}

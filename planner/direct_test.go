package planner_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/planner"
)

// TestDirectIsThePublishedEstimator sets it against the formula, written out with gonum alone.
func TestDirectIsThePublishedEstimator(t *testing.T) {
	const runs, sigma, lambda = 150, 0.8, 1e-4
	log := walks(runs, 0, 1)
	input := func(start float64, run int) []float64 {
		return append([]float64{start}, slices.Concat(log.Sequence(run)...)...)
	}
	kernel := func(a, b []float64) float64 { return math.Exp(-math.Pow(floats.Distance(a, b, 2)/sigma, 2) / 2) }
	gram, success := mat.NewDense(runs, runs, nil), mat.NewVecDense(runs, nil)
	for i := range runs {
		for j := range runs {
			gram.Set(i, j, kernel(input(log.X[i], i), input(log.X[j], j)))
		}
		gram.Set(i, i, 1+lambda*runs)
		if log.State(walkSteps, 0)[i] >= 4 {
			success.SetVec(i, 1)
		}
	}
	var weights mat.VecDense
	require.NoError(t, weights.SolveVec(gram, success))

	result := solve(t, log, parse(t, passFour),
		planner.Options{Estimator: planner.Direct, Sigma: sigma, Lambda: lambda})
	require.Len(t, result.Ratings, runs)
	for run, rating := range result.Ratings {
		estimate := 0.0
		for i := range runs {
			estimate += weights.AtVec(i) * kernel(input(log.X[i], i), input(0, run))
		}
		assert.InDelta(t, 1-min(max(estimate, 0), 1), rating.Risk[0], 1e-9)
	}
	assert.Nil(t, result.Policy.Constraints[0].RiskBound)
	assert.InDelta(t, 0.05, result.Policy.Constraints[0].Risk, 1e-9)
}

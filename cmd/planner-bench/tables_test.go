package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/sampling"
)

// The expected values come from a separate NumPy prototype.
func TestSingleStageProblem(t *testing.T) {
	assert.InDelta(t, 0.27547, stageCost(0), 1e-5)
	assert.InDelta(t, 0.18911, stageCost(5), 1e-5)
	trials := stageTrials(0, "test", 16384)
	for shape, want := range map[sampling.Weighting]float64{
		sampling.Tsallis{Fraction: 46. / 64, R: 1.25}: 2.19e-3,
		sampling.Elite{Fraction: 22. / 64}:            3.09e-3,
		sampling.Exponential{Temperature: 0.103}:      2.29e-3,
	} {
		costs, _ := updateOnce(shape, trials)
		assert.InEpsilon(t, want, stat.Mean(costs, nil), 0.05, "%+v", shape)
	}
}

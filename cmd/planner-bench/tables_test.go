package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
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

// Published, it rises by 8% from the least noise to the most.
func TestThePendulumsCostRisesGentlyWithTheNoise(t *testing.T) {
	rows, err := noiseTable(t.Context(), tableStudy{effort: 0.02})
	require.NoError(t, err)
	var least, most float64
	_, err = fmt.Sscanf(rows[1][2]+" "+rows[4][2], "%f ± %f %f", &least, new(float64), &most)
	require.NoError(t, err)
	assert.InEpsilon(t, least, most, 0.2)
}

func TestPairingRemovesWhatTrialsShare(t *testing.T) {
	result := func(costs ...float64) *mpc.Result {
		r := &mpc.Result{Trials: len(costs), Cost: stat.Mean(costs, nil)}
		for _, cost := range costs {
			r.Outcomes = append(r.Outcomes, mpc.Trial{Cost: cost})
		}
		return r
	}
	// The differences 1, 2 and 3 have a standard error of 1/√3, and Student's quantile is 4.303.
	assert.Equal(t, "+2.0 ± 2.5", differenceCell(result(101, 502, 903), result(100, 500, 900)))
}

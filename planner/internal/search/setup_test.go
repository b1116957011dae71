package search

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/planner/internal/model"
)

func TestBlendsKeepTheCovarianceAndHideTheScenarios(t *testing.T) {
	const n = mostScenarios
	r := rand.New(rand.NewPCG(1, 1))
	logged := &model.Scenarios{
		Count: n, Steps: 2, Start: make([]float64, n), Lost: make([]float64, n), Noise: make([]float64, 2*n),
	}
	for i := range n {
		logged.Noise[i] = r.NormFloat64()
		logged.Noise[n+i] = 0.6*logged.Noise[i] + 0.8*r.NormFloat64()
	}
	blends := Blend([]*model.Scenarios{logged}, []float64{0}, 0).Noise
	assert.InDelta(t, 1, stat.Variance(blends[n:], nil), 0.12)
	assert.InDelta(t, 0.6, stat.Covariance(blends[:n], blends[n:], nil), 0.12)
	assert.InDelta(t, 0, stat.Correlation(blends, logged.Noise, nil), 0.05)
}

func TestALongTaskHasASmallerPool(t *testing.T) {
	const runs = 10
	for steps, want := range map[int]int{2048: 2048, 2049: 1024} {
		logged := &model.Scenarios{Count: runs, Steps: steps, Start: make([]float64, runs)}
		logged.Noise = make([]float64, steps*runs)
		pool := Blend([]*model.Scenarios{logged, logged}, []float64{0}, 0)
		assert.Equal(t, want, pool.Count)
		assert.Len(t, pool.Noise, steps*want)
	}
}

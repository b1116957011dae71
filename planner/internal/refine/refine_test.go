package refine

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

func TestBlendsKeepTheCovarianceAndHideTheRecords(t *testing.T) {
	const runs = 4000
	r, records := rand.New(rand.NewPCG(1, 1)), &replay.Records{Runs: runs, Steps: 2, Noise: make([]float64, 2*runs)}
	for i := range runs {
		records.Noise[i] = r.NormFloat64()
		records.Noise[runs+i] = 0.6*records.Noise[i] + 0.8*r.NormFloat64()
	}
	blends := poolOf(records, count(runs), runs, false, 0).Noise
	assert.InDelta(t, 1, stat.Variance(blends[runs:], nil), 0.1)
	assert.InDelta(t, 0.6, stat.Covariance(blends[:runs], blends[runs:], nil), 0.1)
	assert.InDelta(t, 0, stat.Correlation(blends, records.Noise, nil), 0.05)
	assert.Equal(t, records.Noise[:runs], poolOf(records, count(runs), 2*runs, true, 0).Noise[:runs])
}

func TestRemotenessPassesOneAtTheEdgeOfABand(t *testing.T) {
	r, runs := rand.New(rand.NewPCG(2, 2)), trajectory.NewSet([]string{"x"}, []string{"u"}, 4000, 1)
	for i := range runs.Len() { // |u − x| ≤ 0.1, a small part of either's spread
		x := 4 * r.Float64()
		runs.State(0, 0)[i], runs.State(1, 0)[i], runs.Control(0, 0)[i] = x, x, x+0.2*r.Float64()-0.1
	}
	c := newCloud(runs, support.NewDomain(runs, []float64{0}))
	for _, off := range []float64{-0.2, -0.05, 0.07, 0.13} {
		path, plan := []float64{2}, []float64{2 + off}
		assert.InDelta(t, math.Abs(off)/0.1, c.tie(path, plan).remoteness(path, plan)[0], 0.15)
	}
}

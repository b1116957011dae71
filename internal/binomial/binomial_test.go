package binomial

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestBoundsLeaveTheStatedTail(t *testing.T) {
	for _, c := range [][2]int{{0, 1}, {0, 90}, {3, 100}, {99, 100}, {120, 2500}, {500_000, 10_000_000}} {
		failures, trials := c[0], c[1]
		// The tail is summed term by term, apart from the beta function that Upper inverts.
		distribution, tail := distuv.Binomial{N: float64(trials), P: Upper(failures, trials, 0.99)}, 0.0
		for k := range failures + 1 {
			tail += distribution.Prob(float64(k))
		}
		assert.InDelta(t, 0.01, tail, 1e-6, c)
	}
	low, high := Interval(5, 10, 0.95)
	assert.InDelta(t, 0.187086, low, 1e-6)
	assert.InDelta(t, 0.812914, high, 1e-6)
	assert.Equal(t, 1.0, Upper(0, 0, 0.99))
}

func TestRunsNeeded(t *testing.T) {
	assert.Equal(t, 90, RunsNeeded(0.05, 0.99), "0.95^90 < 0.01 < 0.95^89")
	assert.Equal(t, Never, RunsNeeded(0, 0.99))
	assert.Equal(t, Never, RunsNeededAt(0.06, 0.05, 0.99))
	n := RunsNeededAt(0.02, 0.05, 0.99)
	assert.LessOrEqual(t, UpperReal(0.02*float64(n), float64(n), 0.99), 0.05)
	assert.Greater(t, UpperReal(0.02*float64(n-1), float64(n-1), 0.99), 0.05)
}

package audit

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/integrate/quad"
)

// everWithin returns the share of simulated policies of a given risk whose bound, looked at after
// every run, is at some time within delta, and the share whose lower bound is at some time above it.
func everWithin(b Bound, risk, delta float64, policies, runs int) (certified, broken float64) {
	// After n runs, up to most[n] failures certify, and least[n] or more show delta broken.
	most, least := []int{-1}, []int{1}
	for n := 1; n <= runs; n++ {
		most, least = append(most, most[n-1]), append(least, least[n-1])
		if b.Upper(most[n]+1, n) <= delta {
			most[n]++
		}
		if b.Lower(least[n], n) <= delta {
			least[n]++
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range policies {
		failures, wasCertified, wasBroken := 0, 0.0, 0.0
		for n := 1; n <= runs; n++ {
			if random.Float64() < risk {
				failures++
			}
			if failures <= most[n] {
				wasCertified = 1
			}
			if failures >= least[n] {
				wasBroken = 1
			}
		}
		certified += wasCertified / float64(policies)
		broken += wasBroken / float64(policies)
	}
	return certified, broken
}

func TestLookingAfterEveryRunKeepsTheConfidence(t *testing.T) {
	const delta, policies, runs = 0.05, 20_000, 5000
	certified, broken := everWithin(Bound{Confidence: 0.99}, delta, delta, policies, runs)
	fixed, _ := everWithin(Bound{Confidence: 0.99, FixedSize: true}, delta, delta, policies/10, runs)
	t.Logf("at exactly delta: certified %.4f, called broken %.4f; certified by the fixed-size bound %.4f",
		certified, broken, fixed)
	assert.LessOrEqual(t, certified, 0.01)
	assert.LessOrEqual(t, broken, 0.01)
	assert.Greater(t, fixed, 0.05)
}

func TestARiskAwayFromDeltaIsFoundOut(t *testing.T) {
	certified, _ := everWithin(Bound{Confidence: 0.99}, 0.025, 0.05, 1000, 2000)
	_, broken := everWithin(Bound{Confidence: 0.99}, 0.1, 0.05, 1000, 1000)
	assert.Greater(t, certified, 0.95)
	assert.Greater(t, broken, 0.95)
}

func TestTheMixtureReachesItsThresholdAtTheBound(t *testing.T) {
	for _, c := range [][2]int{{0, 1}, {0, 130}, {7, 500}, {95, 100}, {4000, 100_000}} {
		k, n := float64(c[0]), float64(c[1])
		p := Bound{Confidence: 0.99}.Upper(c[0], c[1])
		ratio := func(q float64) float64 { return math.Exp(k*math.Log(q/p) + (n-k)*math.Log((1-q)/(1-p))) }
		assert.InEpsilon(t, 100, quad.Fixed(ratio, 0, p, 2000, nil, 0)/p, 1e-6, c)
	}
}

func TestRunsNeededIsTheLeastThatWillDo(t *testing.T) {
	b := Bound{Confidence: 0.99}
	for _, delta := range []float64{0.5, 0.05, 1e-4} {
		n := *b.RunsNeeded(0, delta)
		assert.True(t, b.Upper(0, n) <= delta && b.Upper(0, n-1) > delta, "%d runs for %v", n, delta)
	}
	n := *b.RunsNeeded(0.04, 0.05)
	assert.InDelta(t, 0.05, b.Upper(n/25, n), 1e-3)
	assert.Nil(t, b.RunsNeeded(0.05, 0.05))
}

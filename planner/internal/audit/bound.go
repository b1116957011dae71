package audit

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/mathext"

	"example.com/planner/internal/binomial"
)

// Bound is a way to bound a probability of failure from counts.
type Bound struct {
	Confidence float64
	// FixedSize asks for the Clopper-Pearson bound, which holds at one number of runs that was fixed beforehand.
	// Otherwise the bound holds at all numbers of runs at once, so that one may look after each and stop at will.
	FixedSize bool
}

// Upper returns the one-sided bound from above.
func (b Bound) Upper(failures, runs int) float64 {
	if b.FixedSize {
		return binomial.Upper(failures, runs, b.Confidence)
	}
	if failures >= runs {
		return 1
	}
	const halvings = 64
	low, high := float64(failures)/float64(runs), 1.0
	for range halvings {
		if middle := (low + high) / 2; b.excludes(middle, float64(failures), float64(runs)) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// Lower returns the one-sided bound from below.
func (b Bound) Lower(failures, runs int) float64 { return 1 - b.Upper(runs-failures, runs) }

// excludes reports whether k failures in n runs rule out every risk of p or more, for p above k/n.
//
// The likelihood ratio of a risk q to p, averaged over q uniform in [0, p], is
//
//	M = (1/p) ∫₀ᵖ qᵏ(1−q)ⁿ⁻ᵏ dq / pᵏ(1−p)ⁿ⁻ᵏ.
//
// If the risk is p or more, M is a supermartingale that starts at 1. By Ville's inequality,
// the probability that it ever reaches 1/(1 − Confidence) is then at most 1 − Confidence. It grows with p.
func (b Bound) excludes(p, k, n float64) bool {
	logIntegral := mathext.Lbeta(k+1, n-k+1) + math.Log(mathext.RegIncBeta(k+1, n-k+1, p))
	return logIntegral-(k+1)*math.Log(p)-(n-k)*math.Log1p(-p) >= -math.Log1p(-b.Confidence)
}

// RunsNeeded returns the least number of runs whose Upper is within delta if a share rate of them fails, or nil.
func (b Bound) RunsNeeded(rate, delta float64) *int {
	needed := binomial.Never
	switch {
	case b.FixedSize:
		needed = binomial.RunsNeededAt(rate, delta, b.Confidence)
	case rate < delta:
		needed = sort.Search(binomial.Never, func(n int) bool { return b.excludes(delta, rate*float64(n), float64(n)) })
	}
	if needed == binomial.Never {
		return nil
	}
	return &needed
}

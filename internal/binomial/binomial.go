// Package binomial gives exact bounds on a probability from counts (Clopper and Pearson, 1934).
package binomial

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Upper returns the one-sided bound: the p at which P(Binomial(trials, p) <= failures) = 1 - confidence.
func Upper(failures, trials int, confidence float64) float64 {
	return UpperReal(float64(failures), float64(trials), confidence)
}

// UpperReal is Upper for weighted counts, which need not be whole.
func UpperReal(failures, trials, confidence float64) float64 {
	switch {
	case failures >= trials:
		return 1
	case failures <= 0:
		return -math.Expm1(math.Log1p(-confidence) / trials)
	}
	return mathext.InvRegIncBeta(failures+1, trials-failures, confidence)
}

// Lower returns the one-sided bound from below.
func Lower(failures, trials int, confidence float64) float64 {
	return 1 - Upper(trials-failures, trials, confidence)
}

// Interval returns the two-sided interval, with equal tails.
func Interval(failures, trials int, confidence float64) (low, high float64) {
	oneSided := (1 + confidence) / 2
	return Lower(failures, trials, oneSided), Upper(failures, trials, oneSided)
}

// Never is the number of runs returned when no practical number is enough.
const Never = math.MaxInt32

// RunsNeeded returns the least number of runs without a failure whose Upper is at most delta.
func RunsNeeded(delta, confidence float64) int { return RunsNeededAt(0, delta, confidence) }

// RunsNeededAt returns the least number of runs whose bound is at most delta when
// a share rate of them fails, or Never.
func RunsNeededAt(rate, delta, confidence float64) int {
	enough := func(n int) bool { return UpperReal(rate*float64(n), float64(n), confidence) <= delta }
	low, high := 0, 1
	for ; !enough(high); low, high = high, 2*high {
		if rate >= delta || high > Never/2 {
			return Never
		}
	}
	for high-low > 1 {
		if middle := (low + high) / 2; enough(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

package drift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// apart is the separation from which two logs clearly differ in the states and controls that they visit.
	apart = 0.05
	// chanceShift/√n is about the distance between two samples of n errors from one law. Their deviation is near 2,
	// since a usual error is a geometric mean.
	chanceShift = 4
)

// exceedsLasting reports whether some state's matched errors differ by more than a hidden parameter could explain.
//
// Logs that lie apart may meet in runs whose hidden parameters differ, such as a light one under a gentle
// controller and a heavy one under a firm one. If the errors that last through a run have deviation σ, two such
// selections lie about 2σ apart at most, in the Wasserstein distance.
func exceedsLasting(pairs [][2]run, logs [2][]run) bool {
	spreads := [2][]float64{lastingSpread(logs[0]), lastingSpread(logs[1])}
	for k := range spreads[0] {
		if shift(pairs, k) > spreads[0][k]+spreads[1][k] {
			return true
		}
	}
	return false
}

// lastingSpread returns, by state, the root of the covariance of successive errors about a log's own linear model.
func lastingSpread(runs []run) []float64 {
	model, n := fit(runs), 0.0
	spread := make([]float64, len(runs[0][0].change))
	for _, steps := range runs {
		var previous []float64
		for _, s := range steps {
			errors := predict(model, s)
			floats.Sub(errors, s.change)
			if previous != nil {
				floats.Mul(previous, errors)
				floats.Add(spread, previous)
				n++
			}
			previous = errors
		}
	}
	for k, sum := range spread {
		spread[k] = math.Sqrt(math.Abs(sum) / max(n, 1))
	}
	return spread
}

// shift returns the Wasserstein-1 distance between the two logs' matched errors in one state, less that of chance.
func shift(pairs [][2]run, state int) float64 {
	var errors [2][]float64
	for side := range errors {
		for _, pair := range pairs {
			for _, s := range pair[side] {
				errors[side] = append(errors[side], s.change[state])
			}
		}
		slices.Sort(errors[side])
	}
	n := float64(len(errors[0]))
	return floats.Distance(errors[0], errors[1], 1)/n - chanceShift/math.Sqrt(n)
}

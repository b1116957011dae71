package check

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/planner/internal/sample"
)

// exact is a residual that leaves no room for a test signal, as a share of the control's spread.
const exact = 0.01

// exactLaw returns a control that mostly follows from the logged signals, or −1. What it does can then
// not be told from what they do, except where a transient, a limit or a change of set point parts them.
func (p *panel) exactLaw() int {
	const plainlyBetter = 5
	own := append(p.at(p.controls, -1), p.at(p.controls, -2)...)
	seen := slices.Concat(own, p.at(p.states, 0), p.at(p.states, -1), p.at(p.exogenous, 0), p.at(p.exogenous, -1))
	for k, u := range p.at(p.controls, 0) {
		lo, hi := slices.Min(u), slices.Max(u)
		var free []int
		for row, v := range u {
			if v > lo && v < hi {
				free = append(free, row)
			}
		}
		const rowsPerRegressor = 10
		if len(free) < rowsPerRegressor*len(seen) {
			continue
		}
		// A smooth plan follows from its own past, which is no law.
		left := typicalResidual(u, seen, free)
		if left < exact && typicalResidual(u, own, free) > plainlyBetter*left+exact/plainlyBetter {
			return k
		}
	}
	return -1
}

// oneRecipe finds that a control with an exact law has no more variety in a run's first steps,
// where a choice of set point or of opening move would show.
func (p *panel) oneRecipe(control int) *Finding {
	const firstSteps, runsPerRegressor = 3, 3
	var seen []column
	for t := range firstSteps {
		for _, v := range slices.Concat(p.states, p.exogenous) {
			seen = append(seen, v[t*p.runs:][:p.runs])
		}
		u := p.controls[control][t*p.runs:][:p.runs]
		if p.runs > runsPerRegressor*len(seen) && typicalResidual(u, seen, sample.Indices(p.runs)) > exact {
			return nil
		}
	}
	name := p.controlNames[control]
	return &Finding{
		Kind:       NotIdentified,
		What:       fmt.Sprintf("%s follows from the logged signals by one law, with no test signal", name),
		Cure:       fmt.Sprintf("add a small random test signal to %s, or vary the set point, and record again", name),
		Correction: "the bound allows for each of the ways in which the log can be read",
	}
}

// typicalResidual returns the median residual of a regression on some rows, which is refitted to the rows that it suits
// best for as long as that helps: least trimmed squares. So a law that has a few modes shows as its most usual one.
func typicalResidual(y column, x []column, rows []int) float64 {
	const mostRows, mostRefits, kept, progress = 1024, 20, 0.55, 0.97
	var some []int
	for i := 0; i < len(rows); i += len(rows)/mostRows + 1 {
		some = append(some, rows[i])
	}
	best, typical := some, math.Inf(1)
	for range mostRefits {
		sizes := residualSizes(y, x, best, some)
		sorted := slices.Sorted(slices.Values(sizes))
		median := sorted[len(sorted)/2]
		if median >= progress*typical {
			return min(median, typical)
		}
		typical, best = median, nil
		cutoff := stat.Quantile(kept, stat.Empirical, sorted, nil)
		for i, row := range some {
			if sizes[i] <= cutoff {
				best = append(best, row)
			}
		}
	}
	return typical
}

// residualSizes regresses y on x in the fitted rows, and returns the size of the residual in each of the tested ones.
func residualSizes(y column, x []column, fitted, tested []int) []float64 {
	pick := func(c column) column {
		picked := make(column, len(fitted))
		for i, row := range fitted {
			picked[i] = c[row]
		}
		return picked
	}
	var regressors []column
	for _, c := range x {
		regressors = append(regressors, pick(c))
	}
	slopes := regress([]column{pick(y)}, regressors).slopes[0]
	sizes := make([]float64, len(tested))
	for i, row := range tested {
		residual := y[row] - slopes[len(x)]
		for j, c := range x {
			residual -= slopes[j] * c[row]
		}
		sizes[i] = math.Abs(residual)
	}
	return sizes
}

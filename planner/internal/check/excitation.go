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

// typicalResidual returns the median residual of a regression on some rows, which is refitted
// to the rows that it suits best. So a law that has a few modes shows as its most usual one.
func typicalResidual(y column, x []column, rows []int) float64 {
	const refits, kept = 3, 0.6
	pick := func(c column, rows []int) column {
		picked := make(column, len(rows))
		for i, row := range rows {
			picked[i] = c[row]
		}
		return picked
	}
	const mostRows = 1024
	var some []int
	for i := 0; i < len(rows); i += len(rows)/mostRows + 1 {
		some = append(some, rows[i])
	}
	best, sizes := some, make([]float64, len(some))
	for range refits {
		var picked []column
		for _, c := range x {
			picked = append(picked, pick(c, best))
		}
		slopes := regress([]column{pick(y, best)}, picked).slopes[0]
		for i, row := range some {
			residual := y[row] - slopes[len(x)]
			for j, c := range x {
				residual -= slopes[j] * c[row]
			}
			sizes[i] = math.Abs(residual)
		}
		cutoff := stat.Quantile(kept, stat.Empirical, slices.Sorted(slices.Values(sizes)), nil)
		best = nil
		for i, row := range some {
			if sizes[i] <= cutoff {
				best = append(best, row)
			}
		}
	}
	slices.Sort(sizes)
	return sizes[len(sizes)/2]
}

package check

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/simd"
)

// offset finds controls that already made up for a steady disturbance when a run began, as an integrator
// does in runs cut from a longer one. Each run's steady push is then the opposite of its first control's.
func (p *panel) offset() *Finding {
	const tied, cancels = 0.45, 0.3 // the least correlation, and the most that the slope may differ from −1
	const fewestRuns = 30
	if p.runs < fewestRuns+len(p.states)+len(p.exogenous) {
		return nil
	}
	regressors := slices.Concat(p.at(p.controls, 0), p.at(p.states, 0), p.at(p.exogenous, 0))
	steps := regress(p.within(p.at(p.states, 1)), p.within(regressors))
	var levels []column
	for _, regressor := range regressors {
		levels = append(levels, p.runMeans(regressor))
	}
	var start []column
	for _, v := range append(p.at(p.states, -2), p.at(p.exogenous, -2)...) {
		start = append(start, v[:p.runs])
	}
	for k, next := range p.at(p.states, 1) {
		push, steady := make([]float64, p.runs), p.runMeans(next)
		for j, level := range levels {
			simd.Axpy(steady, -steps.slopes[k][j], level)
		}
		for j, u := range p.controls {
			simd.Axpy(push, steps.slopes[k][j], u)
		}
		left := regress([]column{push, steady, p.states[k][p.runs:][:p.runs]}, start).residuals
		_, slope := stat.LinearRegression(left[0], left[1], nil, true)
		// A curved plant can do the same on average. But its first step then shows what the first control did.
		_, firstEffect := stat.LinearRegression(left[0], left[2], nil, true)
		cancelled := math.Abs(slope+1) < cancels && math.Abs(firstEffect) < cancels
		if cancelled && stat.Correlation(left[0], left[1], nil) < -tied {
			return &Finding{
				Kind: Confounded,
				What: fmt.Sprintf("from their first step, the controls make up for a steady push on %s that is not logged",
					p.stateNames[k]),
				Cure:       "log what the controller knew, as an exogenous signal",
				Correction: "only changes within a run count as evidence of what the controls do",
			}
		}
	}
	return nil
}

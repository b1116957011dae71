package compare

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/trajectory"
)

// Weight guesses the work of simulating one step: 1 for a few equations and regions. Methods size their
// searches by it and not by the clock, so that results do not depend on the machine.
func (t Task) Weight() float64 {
	terms := len(t.System.States) + len(t.System.Controls)
	for _, c := range t.Problem.Constraints {
		terms += 2 * (len(c.Avoid) + len(c.Stay) + len(c.Reach))
	}
	if t.System.Simulator != nil {
		terms *= 200
	}
	return max(float64(terms)/12, 1)
}

// Afford returns how many units of work, each of some simulated steps, fit a budget of light steps; but from least to most.
func (t Task) Afford(budget float64, steps, least, most int) int {
	return int(min(max(budget/t.Weight()/float64(steps), float64(least)), float64(most)))
}

// Spread returns how much each logged control differs between runs: the root of its variance, averaged over the steps.
func (t Task) Spread() []float64 {
	spread := make([]float64, len(t.Logs.ControlNames))
	for k := range spread {
		for step := range t.Logs.Steps {
			spread[k] += stat.PopVariance(t.Logs.Control(step, k), nil)
		}
		spread[k] = math.Sqrt(spread[k] / float64(t.Logs.Steps))
	}
	return spread
}

// Bound returns the range of a control under both the system and the problem.
func (t Task) Bound(control string) (lo, hi float64) {
	bound := t.Problem.Bound(control)
	if limit, ok := t.System.Bounds[control]; ok {
		return max(bound[0], limit[0]), min(bound[1], limit[1])
	}
	return bound[0], bound[1]
}

// Candidates returns the logged controls, held within their bounds.
func (t Task) Candidates() *trajectory.Set {
	plans := trajectory.Concat(t.Logs.Plans())
	for k, name := range plans.ControlNames {
		lo, hi := t.Bound(name)
		for step := range plans.Steps {
			column := plans.Control(step, k)
			for i, u := range column {
				column[i] = min(max(u, lo), hi)
			}
		}
	}
	return plans
}

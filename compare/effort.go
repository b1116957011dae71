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
	if t.System.Process != nil {
		terms *= 20_000 // a search sends it small batches, each a round trip
	} else if t.System.Simulator != nil {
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

// FirstPlans returns the Candidates from which a search may start: all, unless the simulator is dear.
func (t Task) FirstPlans() *trajectory.Set {
	return t.plans(min(t.Afford(1e7, t.Problem.Horizon, 64, MaxRuns), t.Logs.Len()))
}

// Candidates returns the logged controls, held within their bounds.
func (t Task) Candidates() *trajectory.Set { return t.plans(t.Logs.Len()) }

func (t Task) plans(count int) *trajectory.Set {
	first := make([]int, count)
	for i := range first {
		first[i] = i
	}
	plans := t.Logs.Plans().Select(first)
	for k, name := range plans.ControlNames {
		lo, hi := t.System.Bound(t.Problem, name)
		for step := range plans.Steps {
			column := plans.Control(step, k)
			for i, u := range column {
				column[i] = min(max(u, lo), hi)
			}
		}
	}
	return plans
}

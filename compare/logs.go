package compare

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/score"
	"example.com/planner/trajectory"
)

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

// FirstPlans returns the Candidates from which a search may start, and how many draws of the noise
// rate each of them within a tenth of the Budget.
func (t Task) FirstPlans(mostDraws int) (plans *trajectory.Set, draws int) {
	const budgetParts, leastDraws = 10, 4
	runs := t.Budget / budgetParts
	draws = min(max(runs/t.Logs.Len(), leastDraws), mostDraws)
	return t.plans(min(runs/draws, t.Logs.Len())), draws
}

// Candidates returns the logged controls, held within their bounds and rates.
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
				if step > 0 {
					column[i] = score.Ramp(t.Problem, name, column[i], plans.Control(step-1, k)[i])
				}
			}
		}
	}
	return plans
}

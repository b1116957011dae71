package refine

import (
	"slices"

	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
)

// A control with at most mostLevels logged values is a switch or a gear, with nothing in between.
const mostLevels = 12

// allowed holds the values that one control may take: within the problem's bounds, and like those logged.
type allowed struct {
	logged *support.Range
	// values are sorted.
	values   []float64
	discrete bool
}

// controls has an entry for each control.
type controls []allowed

func newAllowed(values []float64, logged *support.Range, bound problem.Interval) allowed {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	discrete := len(values) <= mostLevels
	if !discrete {
		values = append(values, max(bound[0], logged.Lo), min(bound[1], logged.Hi))
		slices.Sort(values)
	}
	return allowed{logged, slices.DeleteFunc(values, func(v float64) bool { return v < bound[0] || v > bound[1] || !logged.Covers(v) }), discrete}
}

func (a allowed) nearest(v float64) float64 {
	if v = min(max(v, a.values[0]), a.values[len(a.values)-1]); !a.discrete && a.logged.Covers(v) {
		return v
	}
	i, _ := slices.BinarySearch(a.values, v)
	if i > 0 && v-a.values[i-1] < a.values[i]-v {
		i--
	}
	return a.values[i]
}

// offerChoice reports whether every control has a value, and some control has more than one.
func (c controls) offerChoice() bool {
	return !slices.ContainsFunc(c, func(a allowed) bool { return len(a.values) == 0 }) &&
		slices.ContainsFunc(c, func(a allowed) bool { return a.values[0] < a.values[len(a.values)-1] })
}

// confine moves each value of a plan to the nearest that is allowed, and returns the plan.
func (c controls) confine(plan []float64) []float64 {
	for at, v := range plan {
		plan[at] = c[at%len(c)].nearest(v)
	}
	return plan
}

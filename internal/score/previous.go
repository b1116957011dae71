package score

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
)

// ReadsPrevious reports whether the cost or a region reads any value of the step before.
func ReadsPrevious(p *problem.Problem) bool {
	extra := extraNames(p)
	return slices.ContainsFunc(p.Signals(), func(name string) bool { return slices.Contains(extra, vexpr.Previous(name)) })
}

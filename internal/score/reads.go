package score

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
)

// DependsOnState reports whether the cost reads a state, so that a plan's controls do not settle it.
func DependsOnState(p *problem.Problem) bool { return len(costStates(p)) > 0 }

// StatesRead returns the indices of the states that the cost or any constraint reads, in order.
func StatesRead(p *problem.Problem) []int {
	read := costStates(p)
	for _, c := range p.Constraints {
		read = append(read, statesOf(p, slices.Concat(c.Avoid, c.Stay, c.Reach))...)
	}
	slices.Sort(read)
	return slices.Compact(read)
}

func costStates(p *problem.Problem) []int {
	if p.Cost.RunningFunc != nil || p.Cost.TerminalFunc != nil {
		return indices(p, p.States)
	}
	return indices(p, slices.Concat(namesIn(p.Cost.Running), namesIn(p.Cost.Terminal)))
}

func statesOf(p *problem.Problem, regions []problem.Region) []int {
	var names []string
	for _, r := range regions {
		if r.Func != nil {
			return indices(p, p.States)
		}
		names = append(append(names, r.Axes()...), namesIn(r.Expr)...)
	}
	return indices(p, names)
}

func namesIn(src string) []string {
	names, _ := vexpr.Names(src) // in a valid problem, only an empty expression fails
	return names
}

// indices returns the positions of the states that are among names.
func indices(p *problem.Problem, names []string) (at []int) {
	for k, name := range p.States {
		if slices.Contains(names, name) {
			at = append(at, k)
		}
	}
	return at
}

package score

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
)

// DependsOnState reports whether the cost reads a state, so that a plan's controls do not settle it.
func DependsOnState(p *problem.Problem) bool { return len(costStates(p)) > 0 }

// Reads reports whether the cost or a region reads an exogenous signal or a control, now or a step earlier.
func Reads(p *problem.Problem, name string) bool {
	extra := extraNames(p)
	return slices.Contains(extra, name) || slices.Contains(extra, vexpr.Previous(name))
}

// ReadsOnlyStates reports whether a region depends on nothing but the present states and the step.
func ReadsOnlyStates(p *problem.Problem, r problem.Region) bool {
	alone := problem.Problem{States: p.States, Controls: p.Controls, Exogenous: p.Exogenous}
	alone.Constraints = []problem.Constraint{{Stay: []problem.Region{r}}}
	return len(extraNames(&alone)) == 0
}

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
	if slices.ContainsFunc(regions, func(r problem.Region) bool { return r.Func != nil }) {
		return indices(p, p.States)
	}
	return indices(p, namesOf(regions...))
}

// namesOf returns the names that some regions read.
func namesOf(regions ...problem.Region) (names []string) {
	for _, r := range regions {
		names = slices.Concat(names, r.Axes(), namesIn(r.Expr))
	}
	return names
}

func namesIn(src string) []string {
	if src == "" {
		return nil
	}
	names, _ := vexpr.Names(src) // the problem is valid
	return names
}

// indices returns the positions of the states that are among names.
func indices(p *problem.Problem, names []string) (at []int) {
	for k, name := range p.States {
		if slices.Contains(names, name) || slices.Contains(names, vexpr.Previous(name)) {
			at = append(at, k)
		}
	}
	return at
}

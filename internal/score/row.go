package score

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
)

// A row holds the values that a problem reads at one step: all its states, and then the Scorer's extra names.

// extraNames returns the exogenous signals, the controls and the earlier values that a problem reads.
func extraNames(p *problem.Problem) (extra []string) {
	read := slices.Concat(namesIn(p.Cost.Running), namesIn(p.Cost.Terminal))
	for _, c := range p.Constraints {
		read = append(read, namesOf(slices.Concat(c.Avoid, c.Stay, c.Reach)...)...)
	}
	for k, name := range p.Signals() {
		if k >= len(p.States) && slices.Contains(read, name) {
			extra = append(extra, name)
		}
		if previous := vexpr.Previous(name); slices.Contains(read, previous) {
			extra = append(extra, previous)
		}
	}
	return extra
}

// rows returns the rows before and after the step from x to next. The second holds the controls u as they were.
func (s *Scorer) rows(x, u, next []node) (departure, arrival []node) {
	now := s.named(x, s.Exogenous, u)
	later := s.named(next, s.NextExogenous, u)
	for _, name := range s.p.Signals() {
		if previous := vexpr.Previous(name); slices.Contains(s.names, previous) {
			now[previous], later[previous] = s.delayed(name, now[name]), now[name]
		}
	}
	departure, arrival = slices.Clone(x), slices.Clone(next)
	for _, name := range s.names[len(x):] {
		departure, arrival = append(departure, now[name]), append(arrival, later[name])
	}
	return departure, arrival
}

// named returns one step's values by name, with angles as expressions see them. A value that is not given is NaN.
func (s *Scorer) named(x, exogenous, u []node) map[string]node {
	values := map[string]node{}
	if len(s.names) == len(x) {
		return values
	}
	for _, name := range s.p.Signals() {
		values[name] = s.g.Const(math.NaN())
	}
	for k, v := range s.absolute(x) {
		values[s.p.States[k]] = v
	}
	for k, v := range exogenous {
		values[s.p.Exogenous[k]] = v
	}
	for k, v := range u {
		values[s.p.Controls[k]] = v
	}
	return values
}

// delayed returns a signal's value one step earlier. At step 0 that comes from Before, or else is the present value.
func (s *Scorer) delayed(name string, value node) node {
	g, last := s.g, s.latest(value, resumedOr0(s.g, s.Resumed, name))
	if before, known := s.Before[name]; known {
		return g.Select(g.Step(), last, g.Const(before))
	}
	return g.Select(g.Step(), last, value)
}

// latest returns a carry that holds what a value was in the step before.
func (s *Scorer) latest(value, first node) node {
	if _, made := s.carries[value]; !made {
		s.carries[value] = s.g.Carry(first)
		s.g.Next(s.carries[value], value)
	}
	return s.carries[value]
}

// lastRow returns the row of step N after the loop, given the row in which each step arrives.
func (s *Scorer) lastRow(x, arrival []node) []node {
	row := slices.Clone(x)
	for _, v := range arrival[len(x):] {
		row = append(row, s.latest(v, s.g.Const(0)))
	}
	return row
}

// widened returns states as a row. It leaves a row as it is.
func (s *Scorer) widened(x []node) []node {
	if len(x) == len(s.names) {
		return x
	}
	row, _ := s.rows(x, nil, x)
	return row
}

// readsControls reports whether a region depends on a control. It is then tested where each control is applied.
func (s *Scorer) readsControls(r problem.Region) bool {
	return slices.ContainsFunc(namesOf(r), func(name string) bool { return slices.Contains(s.p.Controls, name) })
}

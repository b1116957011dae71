// Package score adds a problem's cost and constraints to a scan. Every method
// is scored by it, whether its runs are logged, replayed or simulated.
package score

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
)

type node = vexpr.Node

// Scorer emits the pieces of one problem into one graph. The problem must be
// valid. States and controls are given in the problem's order.
type Scorer struct {
	// Origin, if set, says that the nodes given as states hold state − Origin. Polygons,
	// balls and boxes are then moved in float64, so that a float32 scan keeps its precision far from 0.
	Origin []float64

	g *vexpr.Graph
	p *problem.Problem
}

// New returns a scorer.
func New(g *vexpr.Graph, p *problem.Problem) *Scorer { return &Scorer{g: g, p: p} }

// Result holds the score of a whole run, to be read by Final or Total.
type Result struct {
	Cost node
	// Fails is 0 or 1, for each constraint.
	Fails []node
}

// Emit is New(g, p).Emit.
func Emit(g *vexpr.Graph, p *problem.Problem, steps int, x, u, next []node) Result {
	return New(g, p).Emit(steps, x, u, next)
}

// Emit scores runs that end at the given step. Within the loop, x, u and next are
// x_t, u_t and x_t+1. After it x must be x_N, as a carry or an input of N+1 steps is.
func (s *Scorer) Emit(steps int, x, u, next []node) Result {
	g, t := s.g, s.g.Step()
	result := Result{Cost: g.Add(s.accumulate(g.Add, s.Running(x, u, t)), s.Terminal(x, t))}
	for i, c := range s.p.Constraints {
		failed := s.accumulate(g.Max, s.leaves(c, x, next, t))
		lost := g.Not(g.IsFinite(s.accumulate(g.Add, s.probe(next, c.Avoid, unshaped(c.Stay)))))
		fails := g.Any(failed, lost, s.FinalFails(i, x, t))
		for _, r := range c.Reach {
			if r.Steps != nil {
				arrival := s.after(t)
				inside := g.When(s.within(arrival, r.Steps[0], min(r.Steps[1], steps)), func() node { return s.Inside(r, next, arrival) })
				fails = g.Or(fails, g.Not(s.accumulate(g.Max, inside)))
			}
		}
		result.Fails = append(result.Fails, fails)
	}
	return result
}

// accumulate returns a carry that combines value over all steps, from 0.
func (s *Scorer) accumulate(combine func(a, b node) node, value node) node {
	g := s.g
	if v, ok := g.Constant(value); ok && v == 0 {
		return value
	}
	total := g.Carry(g.Const(0))
	g.Next(total, combine(total, value))
	return total
}

// Running returns the cost of step t.
func (s *Scorer) Running(x, u []node, t node) node {
	cost := s.parse(s.p.Cost.Running, s.absolute(x), u, t)
	if f := s.p.Cost.RunningFunc; f != nil {
		n := len(x)
		cost = s.g.Add(cost, s.call(slices.Concat(s.absolute(x), u), t, func(v []float64, t int) float64 { return f(v[:n:n], v[n:], t) }))
	}
	return cost
}

// Terminal returns the cost of the last state; t is the horizon.
func (s *Scorer) Terminal(x []node, t node) node {
	cost := s.parse(s.p.Cost.Terminal, s.absolute(x), nil, t)
	if f := s.p.Cost.TerminalFunc; f != nil {
		cost = s.g.Add(cost, s.call(s.absolute(x), t, func(x []float64, _ int) float64 { return f(x) }))
	}
	return cost
}

// StepFails returns whether the move from x at step t to next breaks the avoid or
// stay part of a constraint, or makes a state that they read NaN or infinite.
func (s *Scorer) StepFails(constraint int, x, next []node, t node) node {
	g, c := s.g, s.p.Constraints[constraint]
	return g.Or(s.leaves(c, x, next, t), g.Not(g.IsFinite(s.probe(next, c.Avoid, unshaped(c.Stay)))))
}

// FinalFails returns whether the last state misses one of a constraint's reach regions; t is the
// horizon. Regions with steps of their own depend on the whole run, and are left to Emit.
func (s *Scorer) FinalFails(constraint int, x []node, t node) node {
	g, reach := s.g, s.p.Constraints[constraint].Reach
	reached := g.IsFinite(s.probe(x, unshaped(reach)))
	for _, r := range reach {
		if r.Steps == nil {
			reached = g.And(reached, s.Inside(r, x, t))
		}
	}
	return g.Not(reached)
}

func (s *Scorer) leaves(c problem.Constraint, x, next []node, t node) node {
	g, arrival := s.g, s.after(t)
	failed := g.Const(0)
	during := func(r problem.Region, broken func() node) {
		open := g.Const(1)
		if r.Steps != nil {
			open = s.within(arrival, r.Steps[0], r.Steps[1])
		}
		failed = g.Or(failed, g.When(open, broken))
	}
	for _, r := range c.Avoid {
		during(r, func() node {
			if !c.ChecksSegments() {
				return s.Inside(r, next, arrival)
			}
			from, departure := s.departure(r, x, next, t)
			return s.crosses(r, from, next, departure, arrival)
		})
	}
	for _, r := range c.Stay {
		during(r, func() node { return g.Not(s.Inside(r, next, arrival)) })
	}
	return failed
}

// departure returns where and when the segment to next starts. At a window's first
// step it shrinks to its end, since the region was absent until then.
func (s *Scorer) departure(r problem.Region, x, next []node, t node) ([]node, node) {
	if r.Steps == nil || r.Steps[0] <= 1 {
		return x, t
	}
	g := s.g
	opening := g.Less(t, g.Const(float64(r.Steps[0])))
	from := make([]node, len(x))
	for k := range x {
		from[k] = g.Select(opening, next[k], x[k])
	}
	return from, g.Add(t, opening)
}

func (s *Scorer) after(t node) node { return s.g.Add(t, s.g.Const(1)) }

func (s *Scorer) within(t node, first, last int) node {
	return s.between(t, t, problem.Interval{float64(first), float64(last)})
}

// between returns whether [low, high] meets an interval.
func (s *Scorer) between(low, high node, r problem.Interval) node {
	g, meets := s.g, s.g.Const(1)
	if !math.IsInf(r[0], -1) {
		meets = g.LessEq(g.Const(r[0]), high)
	}
	if !math.IsInf(r[1], 1) || math.IsInf(r[0], -1) { // one comparison stays, to catch NaN
		meets = g.And(meets, g.LessEq(low, g.Const(r[1])))
	}
	return meets
}

// probe returns the sum of the states that some regions read, which is finite only if they all are.
func (s *Scorer) probe(x []node, regions ...[]problem.Region) node {
	sum := s.g.Const(0)
	for _, k := range statesOf(s.p, slices.Concat(regions...)) {
		sum = s.g.Add(sum, x[k])
	}
	return sum
}

// unshaped returns the expression and function regions: those that NaN might be inside.
func unshaped(regions []problem.Region) []problem.Region {
	return slices.DeleteFunc(slices.Clone(regions), func(r problem.Region) bool { return r.Expr == "" && r.Func == nil })
}

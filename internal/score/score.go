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
	// Exogenous holds the problem's exogenous signals at this step, and NextExogenous at the next.
	Exogenous, NextExogenous []node
	// Before holds signals one step before the start, by name, where they are known.
	Before map[string]float64
	// Resumed holds them one step before a scan that begins later than step 0.
	Resumed map[string]node
	// StopAtGoal ends a run as soon as it has met every reach region. Later steps neither cost nor fail.
	StopAtGoal bool

	g *vexpr.Graph
	p *problem.Problem
	// names are those of a row's values.
	names   []string
	carries map[node]node
	horizon int
}

// New returns a scorer.
func New(g *vexpr.Graph, p *problem.Problem) *Scorer {
	return &Scorer{g: g, p: p, names: slices.Concat(p.States, extraNames(p)), carries: map[node]node{}, horizon: p.Horizon}
}

// Result holds the score of a whole run, to be read by Final or Total.
type Result struct {
	Cost node
	// Fails is 0 or 1, for each constraint.
	Fails []node
	// Stopped is true, within the loop and after it, once the run has stopped at its goal.
	Stopped node
	// Stage is one step's share of the score, within the loop.
	Stage Stage
}

// Stage is what one step adds to a score. The last step also brings the terminal cost and the reach regions.
type Stage struct {
	Cost  node
	Fails []node
	// Stops is true where the run stops at its goal with this step, or has done so.
	Stops node
}

// Emit scores runs that end at the given step. Within the loop, x, u and next are
// x_t, u_t and x_t+1. After it x must be x_N, as a carry or an input of N+1 steps is.
func (s *Scorer) Emit(steps int, x, u, next []node) Result {
	g, t := s.g, s.g.Step()
	s.horizon = steps
	from, to := s.rows(x, u, next)
	goals := s.trackGoals(from, to)
	going, last := g.Not(goals.stopped), g.Eq(s.after(t), g.Const(float64(steps)))
	ends := g.And(going, g.Or(goals.stops, last))
	running := g.Select(going, s.running(from, u, t), g.Const(0))
	terminal := g.When(ends, func() node { return s.Terminal(to, s.after(t)) })

	result := Result{Stopped: goals.stopped, Stage: Stage{Cost: g.Add(running, terminal), Stops: goals.stops}}
	result.Cost = s.accumulate(g.Add, result.Stage.Cost)
	for i, c := range s.p.Constraints {
		leaves := g.And(going, s.leaves(c, from, to, t))
		probe := g.Select(going, s.probe(next, c.Avoid, unshaped(c.Stay)), g.Const(0))
		undefined := g.Not(g.IsFinite(s.accumulate(g.Add, probe)))
		missed := g.And(going, goals.missed(i, s.lastRow(x, to), t, goals.visited))
		result.Fails = append(result.Fails, g.Any(s.accumulate(g.Max, leaves), undefined, missed))

		goalMissed := func() node { return goals.missed(i, to, s.after(t), goals.visits) }
		misses := g.When(g.And(last, g.Not(goals.stops)), goalMissed)
		result.Stage.Fails = append(result.Stage.Fails, g.Any(leaves, g.Not(g.IsFinite(probe)), misses))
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
	row, _ := s.rows(x, u, x)
	return s.running(row, u, t)
}

func (s *Scorer) running(row, u []node, t node) node {
	cost := s.parse(s.p.Cost.Running, s.absolute(row), t)
	if f := s.p.Cost.RunningFunc; f != nil {
		n := len(s.p.States)
		values := slices.Concat(s.absolute(row[:n]), u)
		cost = s.g.Add(cost, s.call(values, t, func(v []float64, t int) float64 { return f(v[:n:n], v[n:], t) }))
	}
	return cost
}

// Terminal returns the cost of the last state; t is the horizon.
func (s *Scorer) Terminal(x []node, t node) node {
	cost := s.parse(s.p.Cost.Terminal, s.absolute(s.widened(x)), t)
	if f := s.p.Cost.TerminalFunc; f != nil {
		cost = s.g.Add(cost, s.call(s.states(x), t, func(x []float64, _ int) float64 { return f(x) }))
	}
	return cost
}

// FinalFails returns whether the last state misses one of a constraint's reach regions; t is the
// horizon. Regions with steps of their own depend on the whole run, and are left to Emit.
func (s *Scorer) FinalFails(constraint int, x []node, t node) node {
	visited := slices.Repeat([]node{s.g.Const(1)}, len(s.p.Constraints))
	return goals{Scorer: s}.missed(constraint, x, t, visited)
}

// leaves returns whether the step between two rows enters a region to avoid, or leaves one to stay in.
func (s *Scorer) leaves(c problem.Constraint, from, to []node, t node) node {
	g := s.g
	failed := g.Const(0)
	for _, r := range c.Avoid {
		for _, look := range s.looks(r, from, to, t) {
			failed = g.Or(failed, g.When(look.open, func() node {
				if !c.ChecksSegments() || s.readsControls(r) {
					return s.Inside(r, look.row, look.step)
				}
				start, departure := s.departure(r, from, to, t)
				return s.crosses(r, start, to, departure, look.step)
			}))
		}
	}
	for _, r := range c.Stay {
		for _, look := range s.looks(r, from, to, t) {
			failed = g.Or(failed, g.When(look.open, func() node { return g.Not(s.Inside(r, look.row, look.step)) }))
		}
	}
	return failed
}

// look is a row at which a region is tested, if open.
type look struct {
	row        []node
	step, open node
}

// looks returns where a region is tested during a step. That is on arrival, unless it reads controls: then it
// is where each control is applied, step 0 included, and at the horizon with the last control held.
func (s *Scorer) looks(r problem.Region, from, to []node, t node) []look {
	g := s.g
	at := func(row []node, step node) look {
		if r.Steps == nil {
			return look{row, step, g.Const(1)}
		}
		return look{row, step, s.within(step, r.Steps[0], r.Steps[1])}
	}
	arrival := at(to, s.after(t))
	if !s.readsControls(r) {
		return []look{arrival}
	}
	arrival.open = g.And(arrival.open, g.Eq(arrival.step, g.Const(float64(s.horizon))))
	return []look{at(from, t), arrival}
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

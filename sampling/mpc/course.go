package mpc

import (
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
)

type node = vexpr.Node

// unseen is the distance to a waypoint whose steps have not come yet.
const unseen = 1e30

// course scores a stretch of a run within a scan, alike for rollouts and for the plant.
// Its nodes are read after the last step. A waypoint is a reach region with steps of its own.
type course struct {
	x                 []node
	running, terminal node
	// strayed is 0 if the avoid and stay parts held. Otherwise it is 1, plus more for straying long and far.
	strayed node
	// missed is 0 if the last state is in the reach regions, and otherwise at least 1.
	missed node
	// nearest holds the least Miss of each waypoint. It starts from the inputs earlier.
	earlier, nearest []node
}

// emitCourse follows the named variables. resumed holds what is remembered of the step before the first.
func (s *Setup) emitCourse(
	g *vexpr.Graph, names []string, start, u []node, resumed map[string]node, advance func(x []node) []node,
) course {
	p, zero := s.Problem, g.Const(0)
	c, scorer := course{running: g.Carry(zero), strayed: zero, missed: zero}, score.New(g, p)
	var next []node
	c.x, next = g.Loop(start, advance)
	scorer.Resumed = resumed
	move := scorer.Move(names, s.System.Controls, c.x, u, next)
	g.Next(c.running, g.Add(c.running, move.Running()))
	c.terminal = move.Terminal()

	fails, depth := zero, zero
	for _, constraint := range p.Constraints {
		fails = g.Or(fails, move.Fails(constraint))
		for _, r := range constraint.Stay {
			for _, miss := range move.Misses(r, zero) {
				depth = g.Add(depth, miss)
			}
		}
		for _, r := range constraint.Reach {
			if r.Steps == nil {
				c.missed = g.Add(c.missed, move.FinalMiss(r))
				continue
			}
			earlier := g.Input(vexpr.Fixed)
			nearest := g.Carry(earlier)
			nearer := nearest
			for _, miss := range move.Misses(r, nearest) {
				nearer = g.Min(nearer, miss)
			}
			g.Next(nearest, nearer)
			c.earlier, c.nearest = append(c.earlier, earlier), append(c.nearest, nearest)
		}
	}
	switch {
	case fails == zero:
	case s.Settings.Crash > 0:
		c.strayed = g.Carry(zero)
		g.Next(c.strayed, g.Or(c.strayed, fails))
		for k, x := range c.x {
			g.Next(x, g.Select(c.strayed, x, next[k]))
		}
	default:
		total := g.Carry(zero)
		g.Next(total, g.Add(total, g.When(fails, func() node { return g.Add(g.Const(1), depth) })))
		c.strayed = g.Add(g.Truth(total), g.Scale(1/float64(s.Horizon), total))
	}
	return c
}

// emitMemory returns inputs for what is remembered of the step before, in order and by name.
func (s *Setup) emitMemory(g *vexpr.Graph) (inputs []node, resumed map[string]node) {
	inputs, resumed = g.Inputs(len(s.remembered), vexpr.Fixed), map[string]node{}
	for k, name := range s.remembered {
		resumed[name] = inputs[k]
	}
	return inputs, resumed
}

// violation returns what the penalty multiplies.
func (c course) violation(g *vexpr.Graph) node {
	total := g.Add(c.strayed, c.missed)
	for _, nearest := range c.nearest {
		total = g.Add(total, g.Select(g.Less(nearest, g.Const(unseen/2)), nearest, g.Const(0)))
	}
	return total
}

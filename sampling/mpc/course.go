package mpc

import (
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/problem"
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

func (s *Setup) emitCourse(g *vexpr.Graph, start, u []node, advance func(x []node) []node) course {
	p, t, zero := s.Problem, g.Step(), g.Const(0)
	c, scorer := course{running: g.Carry(zero), strayed: zero, missed: zero}, score.New(g, p)
	var next []node
	c.x, next = g.Loop(start, advance)
	here, there := score.Pick(c.x, s.System.States, p.States), score.Pick(next, s.System.States, p.States)
	g.Next(c.running, g.Add(c.running, scorer.Running(here, score.Pick(u, s.System.Controls, p.Controls), t)))
	c.terminal = scorer.Terminal(here, t)

	fails, depth, arrival := zero, zero, g.Add(t, g.Const(1))
	for i, constraint := range p.Constraints {
		fails = g.Or(fails, scorer.StepFails(i, here, there, t))
		for _, r := range constraint.Stay {
			depth = g.Add(depth, g.Select(during(g, r, arrival), scorer.Miss(r, there, arrival), zero))
		}
		for _, r := range constraint.Reach {
			if r.Steps == nil {
				c.missed = g.Add(c.missed, scorer.Miss(r, here, t))
				continue
			}
			earlier := g.Input(vexpr.Fixed)
			nearest := g.Carry(earlier)
			g.Next(nearest, g.Min(nearest, g.Select(during(g, r, arrival), scorer.Miss(r, there, arrival), nearest)))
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

// during returns whether a region applies at a step.
func during(g *vexpr.Graph, r problem.Region, t node) node {
	if r.Steps == nil {
		return g.Const(1)
	}
	return g.And(g.LessEq(g.Const(float64(r.Steps[0])), t), g.LessEq(t, g.Const(float64(r.Steps[1]))))
}

// violation returns what the penalty multiplies.
func (c course) violation(g *vexpr.Graph) node {
	total := g.Add(c.strayed, c.missed)
	for _, nearest := range c.nearest {
		total = g.Add(total, g.Select(g.Less(nearest, g.Const(unseen/2)), nearest, g.Const(0)))
	}
	return total
}

package score

import (
	"math"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/polygon"
	"example.com/planner/problem"
)

// Margin is a final value that is positive where a run fails one part of a constraint, by about that
// much in the part's own units. It gives a search the slope that failing or not does not have.
type Margin struct {
	Constraint int
	Value      node
}

// Clear is the margin of a part that was never tested.
const Clear = -1e100

// pointsPerSegment are tested on the way from one state to the next.
const pointsPerSegment = 4

// Margins returns the margins of all regions but Go functions. Its arguments are those of Emit, and its result.
func (s *Scorer) Margins(x, u, next []node, result Result) (margins []Margin) {
	g := s.g
	from, to := s.rows(x, u, next)
	going := g.Not(result.Stopped)
	for i, c := range s.p.Constraints {
		add := func(value node) { margins = append(margins, Margin{i, value}) }
		for _, r := range c.Stay {
			for _, value := range s.worstExcesses(r, s.looks(r, from, to, g.Step()), going) {
				add(value)
			}
		}
		for _, r := range c.Avoid {
			looks := s.looks(r, from, to, g.Step())
			if c.ChecksSegments() && !s.readsControls(r) {
				looks = s.along(r, looks[0], from)
			}
			add(s.deepest(r, looks, going))
		}
		for _, r := range c.Reach {
			if r.Func != nil {
				continue
			}
			looks := s.looks(r, from, to, g.Step())
			if r.Steps != nil || s.StopAtGoal { // a run that stopped at its goal did not pass it by any margin
				add(g.Select(result.Stopped, g.Const(Clear), g.Neg(s.deepest(r, looks, going))))
				continue
			}
			for _, value := range s.excesses(r, s.lastRow(x, to), g.Step()) {
				add(value)
			}
		}
	}
	return margins
}

// along returns looks at several points of the segment that ends at a look.
func (s *Scorer) along(r problem.Region, end look, from []node) (looks []look) {
	g := s.g
	from, _ = s.departure(r, from, end.row, g.Step())
	way := s.shortWay(from, end.row)
	for i := range pointsPerSegment {
		point := look{step: end.step, open: end.open}
		for k := range from {
			back := g.Scale(float64(i)/pointsPerSegment, g.Sub(way.from[k], way.to[k]))
			point.row = append(point.row, g.Add(way.to[k], back))
		}
		looks = append(looks, point)
	}
	return looks
}

// worstExcesses returns the greatest that each of a region's excesses becomes during a run.
func (s *Scorer) worstExcesses(r problem.Region, looks []look, going node) (worst []node) {
	g := s.g
	var now []node
	for _, look := range looks {
		for i, excess := range s.excesses(r, look.row, look.step) {
			if i == len(now) {
				now = append(now, g.Const(Clear))
			}
			now[i] = g.Select(g.And(look.open, going), g.Max(now[i], excess), now[i])
		}
	}
	for _, value := range now {
		worst = append(worst, Greatest(g, value))
	}
	return worst
}

// deepest returns how far a run gets into a region. It is negative for a run that stays outside.
func (s *Scorer) deepest(r problem.Region, looks []look, going node) node {
	g := s.g
	depth := g.Const(Clear)
	for _, look := range looks {
		if excesses := s.excesses(r, look.row, look.step); len(excesses) > 0 {
			inward := g.Neg(s.largest(excesses))
			depth = g.Select(g.And(look.open, going), g.Max(depth, inward), depth)
		}
	}
	return Greatest(g, depth)
}

// Greatest returns a carry that ends as the greatest that a value has been.
func Greatest(g *vexpr.Graph, value node) node {
	greatest := g.Carry(g.Const(Clear))
	g.Next(greatest, g.Max(greatest, value))
	return greatest
}

func (s *Scorer) largest(values []node) node {
	largest := values[0]
	for _, v := range values[1:] {
		largest = s.g.Max(largest, v)
	}
	return largest
}

// excesses returns values that are all at most 0 exactly where a row is in a region.
func (s *Scorer) excesses(r problem.Region, row []node, t node) (excesses []node) {
	g := s.g
	switch {
	case r.Func != nil:
		return nil
	case r.Expr != "":
		return s.conditionExcesses(s.parse(r.Expr, s.absolute(row), t))
	}
	axes := s.axes(r)
	point := s.point(axes, row)
	switch {
	case r.Polygon != nil:
		return []node{s.polygonExcess(r.Polygon, axes, point)}
	case r.Ball != nil:
		squares := g.Const(0)
		for i, a := range axes {
			gap := g.Sub(point[i], g.Const(r.Ball.Center[i]-a.offset))
			squares = g.FMA(gap, gap, squares)
		}
		return []node{g.Sub(g.Sqrt(squares), g.Const(r.Ball.Radius))}
	}
	for i, a := range axes {
		side := a.local(a.extent)
		if !math.IsInf(side[0], 0) {
			excesses = append(excesses, g.Sub(g.Const(side[0]), point[i]))
		}
		if !math.IsInf(side[1], 0) {
			excesses = append(excesses, g.Sub(point[i], g.Const(side[1])))
		}
	}
	return excesses
}

// polygonExcess is the least, over a polygon's convex parts, of the greatest distance beyond an edge's line.
func (s *Scorer) polygonExcess(shape *problem.Polygon, axes []axis, point []node) node {
	g := s.g
	least := g.Const(math.Inf(1))
	for _, part := range polygon.RoughParts(shape.Vertices) {
		var beyond []node
		for i, a := range part {
			b := part[(i+1)%len(part)]
			length := math.Hypot(b[0]-a[0], b[1]-a[1])
			across := g.Scale((b[1]-a[1])/length, g.Sub(point[0], g.Const(a[0]-axes[0].offset)))
			up := g.Scale((a[0]-b[0])/length, g.Sub(point[1], g.Const(a[1]-axes[1].offset)))
			beyond = append(beyond, g.Add(across, up))
		}
		least = g.Min(least, s.largest(beyond))
	}
	return least
}

// conditionExcesses returns a − b for each comparison a < b that a condition demands.
func (s *Scorer) conditionExcesses(condition node) []node {
	g := s.g
	switch op, args := g.Operation(condition); {
	case op == simd.OpAnd:
		return append(s.conditionExcesses(args[0]), s.conditionExcesses(args[1])...)
	case op == simd.OpOr:
		return []node{g.Min(s.largest(s.conditionExcesses(args[0])), s.largest(s.conditionExcesses(args[1])))}
	case op == simd.OpLess || op == simd.OpLessEq:
		return []node{g.Sub(args[0], args[1])}
	case op == simd.OpEq && args[1] == g.Const(0) && g.Truth(args[0]) == args[0]: // a negation
		return []node{g.Neg(s.largest(s.conditionExcesses(args[0])))}
	}
	return []node{g.Sub(g.Const(0.5), g.Truth(condition))}
}

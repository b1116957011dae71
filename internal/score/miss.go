package score

import (
	"math"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/problem"
)

// Miss returns how far x is from a region, roughly in units of the region's size. It is 0 inside and
// at least 1 outside, and gives a search a slope to follow where whether x is inside gives none.
func (s *Scorer) Miss(r problem.Region, x []node, t node) node {
	g, x := s.g, s.widened(x)
	return g.When(g.Not(s.Inside(r, x, t)), func() node { return g.Add(g.Const(1), s.distance(r, x, t)) })
}

func (s *Scorer) distance(r problem.Region, x []node, t node) node {
	g := s.g
	switch {
	case r.Func != nil:
		return g.Const(0)
	case r.Expr != "":
		return s.shortfall(s.parse(r.Expr, s.absolute(x), t))
	}
	squares := g.Const(0)
	for _, a := range s.axes(r) {
		at, side := x[a.state], a.local(a.extent)
		if a.period > 0 {
			at = s.turnFromCentre(a, at)
		}
		size := (side[1] - side[0]) / 2
		if size == 0 || math.IsInf(size, 0) {
			size = 1
		}
		nearest := g.Const((side[0] + side[1]) / 2)
		if r.Box != nil {
			nearest = g.Clip(at, g.Const(side[0]), g.Const(side[1]))
		}
		gap := g.Scale(1/size, g.Sub(at, nearest))
		squares = g.FMA(gap, gap, squares)
	}
	return g.Sqrt(squares)
}

// shortfall returns by how much the comparisons of a condition fail, each relative to its constant side if it has one.
func (s *Scorer) shortfall(condition node) node {
	g := s.g
	switch op, args := g.Operation(condition); op {
	case simd.OpAnd:
		return g.Add(s.shortfall(args[0]), s.shortfall(args[1]))
	case simd.OpOr:
		return g.Min(s.shortfall(args[0]), s.shortfall(args[1]))
	case simd.OpLess, simd.OpLessEq:
		size := 1.0
		for _, side := range args {
			if v, fixed := g.Constant(side); fixed && v != 0 && !math.IsInf(v, 0) {
				size = math.Abs(v)
			}
		}
		return g.Scale(1/size, g.Max(g.Sub(args[0], args[1]), g.Const(0)))
	}
	return g.Not(condition)
}

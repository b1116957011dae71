package score

import "example.com/planner/problem"

type box struct {
	s     *Scorer
	sides []problem.Interval
}

// newBox returns the box of the axes' extents.
func newBox(s *Scorer, axes []axis) box {
	b := box{s: s}
	for _, a := range axes {
		b.sides = append(b.sides, a.local(a.extent))
	}
	return b
}

func (b box) contains(point []node) node { return b.overlaps(point, point) }

// overlaps returns whether the box around a segment meets this one.
func (b box) overlaps(from, to []node) node {
	g := b.s.g
	all := g.Const(1)
	for i, side := range b.sides {
		low, high := from[i], to[i]
		if low != high {
			low, high = g.Min(low, high), g.Max(low, high)
		}
		all = g.And(all, b.s.between(low, high, side))
	}
	return all
}

// meets finds when the line is between each pair of sides: the latest entry must not follow the earliest exit.
func (b box) meets(from, to []node) node {
	g := b.s.g
	if len(b.sides) == 1 {
		return b.overlaps(from, to)
	}
	return g.When(b.overlaps(from, to), func() node {
		enter, exit := g.Const(0), g.Const(1)
		for i, side := range b.sides {
			d := g.Sub(to[i], from[i])
			atLow := g.Div(g.Sub(g.Sub(g.Const(side[0]), from[i]), g.Const(tiny)), d)
			atHigh := g.Div(g.Add(g.Sub(g.Const(side[1]), from[i]), g.Const(tiny)), d)
			enter, exit = g.Max(enter, g.Min(atLow, atHigh)), g.Min(exit, g.Max(atLow, atHigh))
		}
		return g.LessEq(enter, exit)
	})
}

package score

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/polygon"
	"example.com/planner/problem"
)

// guardedSides is the number of sides from which testing a point against the bounding box first pays.
const guardedSides = 8

// union is a polygon, as its convex parts.
type union struct {
	bounds box
	halves [2]shape
	parts  int
}

func newPolygon(s *Scorer, p *problem.Polygon, axes []axis) shape {
	if len(p.Vertices) > polygon.MostCut {
		return newOutline(s, p.Vertices, axes)
	}
	rings, err := polygon.ConvexParts(p.Vertices)
	if err != nil {
		panic(fmt.Sprintf("score: the problem was not validated: %v", err))
	}
	return newUnion(s, rings, axes)
}

// newUnion builds a tree of bounding boxes, halving the parts along the longer axis.
func newUnion(s *Scorer, rings [][]polygon.Point, axes []axis) shape {
	if len(rings) == 1 {
		return newRing(s, rings[0], axes)
	}
	bounds, long := boundsOf(s, slices.Concat(rings...), axes), 0
	if x, y := bounds.sides[0], bounds.sides[1]; y[1]-y[0] > x[1]-x[0] {
		long = 1
	}
	slices.SortStableFunc(rings, func(a, b []polygon.Point) int {
		ra, rb := extent(a, long), extent(b, long)
		return cmp.Compare(ra[0]+ra[1], rb[0]+rb[1])
	})
	half := len(rings) / 2
	return union{bounds, [2]shape{newUnion(s, rings[:half], axes), newUnion(s, rings[half:], axes)}, len(rings)}
}

func (u union) contains(point []node) node {
	g := u.bounds.s.g
	either := func() node { return g.Or(u.halves[0].contains(point), u.halves[1].contains(point)) }
	if 3*u.parts < guardedSides {
		return either()
	}
	return g.When(u.bounds.contains(point), either)
}

func (u union) meets(from, to []node) node {
	g := u.bounds.s.g
	either := func() node { return g.Or(u.halves[0].meets(from, to), u.halves[1].meets(from, to)) }
	return g.When(u.bounds.overlaps(from, to), either)
}

func extent(vertices []polygon.Point, axis int) problem.Interval {
	r := problem.Interval{math.Inf(1), math.Inf(-1)}
	for _, v := range vertices {
		r = problem.Interval{min(r[0], v[axis]), max(r[1], v[axis])}
	}
	return r
}

func boundsOf(s *Scorer, vertices []polygon.Point, axes []axis) box {
	return box{s, []problem.Interval{axes[0].local(extent(vertices, 0)), axes[1].local(extent(vertices, 1))}}
}

// convex is the points above every floor, below every roof, and between its upright walls.
type convex struct {
	bounds        box
	floors, roofs []line
	walls         problem.Interval
	vertices      []polygon.Point
}

// line is y = slope·x + height.
type line struct{ slope, height float64 }

func newConvex(s *Scorer, ring []polygon.Point, axes []axis) convex {
	x, y := axes[0], axes[1]
	c := convex{bounds: boundsOf(s, ring, axes), walls: problem.Interval{math.Inf(-1), math.Inf(1)}}
	for i, a := range ring {
		before, b := ring[(i+len(ring)-1)%len(ring)], ring[(i+1)%len(ring)]
		slope := (b[1] - a[1]) / (b[0] - a[0])
		height, slack := a[1]-y.offset-slope*(a[0]-x.offset), y.slack+math.Abs(slope)*x.slack
		switch { // the ring runs counter-clockwise
		case b[0] > a[0]:
			c.floors = append(c.floors, line{slope, height - slack})
		case b[0] < a[0]:
			c.roofs = append(c.roofs, line{slope, height + slack})
		case b[1] > a[1]:
			c.walls[1] = c.bounds.sides[0][1]
		default:
			c.walls[0] = c.bounds.sides[0][0]
		}
		outward := func(k int) float64 { return math.Copysign(axes[k].slack, 2*a[k]-before[k]-b[k]) }
		c.vertices = append(c.vertices, polygon.Point{a[0] - x.offset + outward(0), a[1] - y.offset + outward(1)})
	}
	return c
}

// contains takes two operations a side.
func (c convex) contains(point []node) node {
	s, g, x, y := c.bounds.s, c.bounds.s.g, point[0], point[1]
	envelope := func(lines []line, combine func(a, b node) node, from float64) node {
		edge := g.Const(from)
		for _, l := range lines {
			if l.slope == 0 {
				edge = combine(edge, g.Const(l.height))
			} else {
				edge = combine(edge, g.FMA(g.Const(l.slope), x, g.Const(l.height)))
			}
		}
		return edge
	}
	inside := func() node {
		floor, roof := envelope(c.floors, g.Max, math.Inf(-1)), envelope(c.roofs, g.Min, math.Inf(1))
		inside := g.And(g.LessEq(floor, y), g.LessEq(y, roof))
		if math.IsInf(c.walls[0], 0) && math.IsInf(c.walls[1], 0) {
			return inside
		}
		return g.And(inside, s.between(x, x, c.walls))
	}
	if len(c.vertices) < guardedSides {
		return inside()
	}
	return g.When(c.bounds.contains(point), inside)
}

// meets looks for a separating line: a side of the bounding box or of the polygon
// with both ends outside it, or the segment's own line with all vertices on one side.
func (c convex) meets(from, to []node) node {
	g := c.bounds.s.g
	return g.When(c.bounds.overlaps(from, to), func() node {
		hit := g.Const(1)
		level := func(l line, p []node) node { return g.Sub(p[1], g.Scale(l.slope, p[0])) }
		for _, l := range c.floors {
			if l.slope != 0 {
				hit = g.And(hit, g.LessEq(g.Const(l.height), g.Max(level(l, from), level(l, to))))
			}
		}
		for _, l := range c.roofs {
			if l.slope != 0 {
				hit = g.And(hit, g.LessEq(g.Min(level(l, from), level(l, to)), g.Const(l.height)))
			}
		}
		d := difference(g, to, from)
		side := func(x, y node) node { return g.Sub(g.Mul(x, d[1]), g.Mul(y, d[0])) }
		low, high := g.Const(math.Inf(1)), g.Const(math.Inf(-1))
		for _, v := range c.vertices {
			vertex := side(g.Const(v[0]), g.Const(v[1]))
			low, high = g.Min(low, vertex), g.Max(high, vertex)
		}
		own := side(to[0], to[1])
		return g.All(hit, g.LessEq(low, own), g.LessEq(own, high))
	})
}

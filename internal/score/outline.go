package score

import (
	"example.com/planner/internal/polygon"
)

// outline is a polygon of too many sides to compile. Points within its bounding box go to a search in Go.
type outline struct {
	bounds box
	sides  *polygon.Outline
	slack  polygon.Point
}

func newOutline(s *Scorer, vertices []polygon.Point, axes []axis) outline {
	local := vertices
	if axes[0].offset != 0 || axes[1].offset != 0 {
		local = make([]polygon.Point, len(vertices))
		for i, v := range vertices {
			local[i] = polygon.Point{v[0] - axes[0].offset, v[1] - axes[1].offset}
		}
	}
	return outline{boundsOf(s, vertices, axes), polygon.NewOutline(local), polygon.Point{axes[0].slack, axes[1].slack}}
}

// holds reports whether a point is inside, or within the slack of a side.
func (o outline) holds(x, y float64) bool {
	dx, dy := o.slack[0], o.slack[1]
	return o.sides.Contains(polygon.Point{x, y}) ||
		o.sides.Touches(polygon.Point{x - dx, y - dy}, polygon.Point{x + dx, y + dy}) ||
		o.sides.Touches(polygon.Point{x - dx, y + dy}, polygon.Point{x + dx, y - dy})
}

func (o outline) contains(point []node) node {
	return o.ask(o.bounds.contains(point), point, func(v []float64) bool { return o.holds(v[0], v[1]) })
}

func (o outline) meets(from, to []node) node {
	return o.ask(o.bounds.overlaps(from, to), []node{from[0], from[1], to[0], to[1]}, func(v []float64) bool {
		return o.sides.Touches(polygon.Point(v[:2]), polygon.Point(v[2:])) || o.holds(v[0], v[1]) || o.holds(v[2], v[3])
	})
}

// ask tests the values of the lanes that are near.
func (o outline) ask(near node, values []node, test func(values []float64) bool) node {
	s := o.bounds.s
	answer := func(v []float64, _ int) float64 {
		if v[0] != 0 && test(v[1:]) {
			return 1
		}
		return 0
	}
	return s.g.When(near, func() node { return s.g.Truth(s.call(append([]node{near}, values...), s.g.Const(0), answer)) })
}

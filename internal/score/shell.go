package score

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/polygon"
)

// shell is a convex polygon of many sides, between two of few.
// Its own sides are tested only for what passes between those.
type shell struct {
	g                   *vexpr.Graph
	inner, outer, exact convex
}

// newRing returns the quickest shape for a convex ring.
func newRing(s *Scorer, ring []polygon.Point, axes []axis) shape {
	const fewSides, manySides, thickest = 16, 64, 1.2
	exact := newConvex(s, ring, axes)
	if len(ring) < manySides {
		return exact
	}
	inner, centre := make([]polygon.Point, fewSides), polygon.Point{}
	for i := range inner {
		inner[i] = ring[i*len(ring)/fewSides]
		centre = polygon.Point{centre[0] + inner[i][0]/fewSides, centre[1] + inner[i][1]/fewSides}
	}
	// The outer polygon is the inner one, grown about its centre until it holds every vertex.
	growth := 1.0
	for i, a := range inner {
		b := inner[(i+1)%fewSides]
		height := func(v polygon.Point) float64 { return (v[0]-centre[0])*(b[1]-a[1]) - (v[1]-centre[1])*(b[0]-a[0]) }
		for _, v := range ring {
			growth = max(growth, 1.001*height(v)/max(height(a), 0))
		}
	}
	if !(growth < thickest) {
		return exact
	}
	outer := slices.Clone(inner)
	for i, v := range inner {
		outer[i] = polygon.Point{centre[0] + growth*(v[0]-centre[0]), centre[1] + growth*(v[1]-centre[1])}
	}
	return shell{s.g, newConvex(s, inner, axes), newConvex(s, outer, axes), exact}
}

func (s shell) contains(point []node) node {
	return s.decide(func(c convex) node { return c.contains(point) })
}

func (s shell) meets(from, to []node) node {
	return s.decide(func(c convex) node { return c.meets(from, to) })
}

func (s shell) decide(test func(convex) node) node {
	surely := test(s.inner)
	return s.g.Or(surely, s.g.When(s.g.And(test(s.outer), s.g.Not(surely)), func() node { return test(s.exact) }))
}

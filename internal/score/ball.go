package score

import (
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
)

// tiny turns 0/0 into 0 or ±∞. It is a normal number in float32 too.
const tiny = 1e-36

type ball struct {
	g             *vexpr.Graph
	centre        []node
	radiusSquared node
}

func newBall(g *vexpr.Graph, b *problem.Ball, axes []axis) ball {
	out, radius := ball{g: g}, b.Radius
	for i, a := range axes {
		out.centre = append(out.centre, g.Const(b.Center[i]-a.offset))
		radius += a.slack
	}
	out.radiusSquared = g.Const(radius * radius)
	return out
}

func (b ball) contains(point []node) node { return b.covers(difference(b.g, point, b.centre)) }

func (b ball) covers(offset []node) node {
	return b.g.LessEq(dot(b.g, offset, offset, b.g.Const(0)), b.radiusSquared)
}

// meets tests the nearest point, r − λd with λ = r·d / d·d held within [0, 1].
func (b ball) meets(from, to []node) node {
	g := b.g
	r, d := difference(g, to, b.centre), difference(g, to, from)
	back := g.Clip(g.Div(dot(g, r, d, g.Const(0)), dot(g, d, d, g.Const(tiny))), g.Const(0), g.Const(1))
	for i := range r {
		r[i] = g.Sub(r[i], g.Mul(back, d[i]))
	}
	return b.covers(r)
}

func difference(g *vexpr.Graph, a, b []node) []node {
	out := make([]node, len(a))
	for i := range a {
		out[i] = g.Sub(a[i], b[i])
	}
	return out
}

// dot returns a·b + sum.
func dot(g *vexpr.Graph, a, b []node, sum node) node {
	for i := range a {
		sum = g.FMA(a[i], b[i], sum)
	}
	return sum
}

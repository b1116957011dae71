package support

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/planner/internal/engine/vexpr"
)

const (
	// mostBalls cover the logged steps, and coverSlack standard units are added to their radius.
	mostBalls, coverSlack = 32, 1.0
	// ballsAtOnce are tested between two chances to stop.
	ballsAtOnce = 3
)

// Cover is a union of balls, in standard units, that holds every logged step. A search would otherwise
// seek out the places where the model is a guess. The zero value holds everything.
type Cover struct {
	// Centres are ordered so that the first few hold most steps.
	Centres [][]float64
	Radius  float64
}

// newCover places the balls by half of the runs. The others then show how far from them a new run may well be.
func newCover(s steps) Cover {
	half := make([][]float64, len(s.values))
	for k, column := range s.values {
		half[k] = make([]float64, 0, len(column)*2/3)
		for i, v := range column {
			if s.runs[i]%2 == s.runs[0]%2 {
				half[k] = append(half[k], v)
			}
		}
	}
	centres, _ := Centres(half, mostBalls)
	c := Cover{Centres: centres, Radius: farthest(s.values, centres) + coverSlack}
	c.order(s.values)
	return c
}

// order puts next, each time, the ball that holds most of the points that are not yet held.
func (c Cover) order(columns [][]float64) {
	const probes = 256
	var points [][]float64
	for i := 0; i < len(columns[0]); i += len(columns[0])/probes + 1 {
		points = append(points, pointOf(columns, i))
	}
	for rest := c.Centres; len(rest) > 0 && len(points) > 0; rest = rest[1:] {
		best, left := 0, points
		for i, centre := range rest {
			holds := func(p []float64) bool { return floats.Distance(p, centre, 2) <= c.Radius-coverSlack/2 }
			if beyond := slices.DeleteFunc(slices.Clone(points), holds); len(beyond) < len(left) {
				best, left = i, beyond
			}
		}
		rest[0], rest[best] = rest[best], rest[0]
		points = left
	}
}

// nearest returns the squared distance from z to the nearest of some centres.
func nearest(g *vexpr.Graph, z []node, centres [][]float64) node {
	return leastPower(g, z, centres, make([]float64, len(centres)))
}

// leastPower returns the least |z − c|² − r² among some balls, as |z|² + min(|c|² − r² − 2·c·z).
func leastPower(g *vexpr.Graph, z []node, centres [][]float64, squaredRadii []float64) node {
	// What all lanes share, as they do the controls of a plan, is summed first.
	var order []int
	for _, lanes := range []vexpr.Axes{0, vexpr.PerLane} {
		for k := range centres[0] {
			if g.Axes(z[k])&vexpr.PerLane == lanes {
				order = append(order, k)
			}
		}
	}
	length, least := g.Const(0), g.Const(math.Inf(1))
	for _, k := range order {
		length = g.FMA(z[k], z[k], length)
	}
	for i, centre := range centres {
		sum := g.Const(floats.Dot(centre, centre) - squaredRadii[i])
		for _, k := range order {
			sum = g.FMA(z[k], g.Const(-2*centre[k]), sum)
		}
		least = g.Min(least, sum)
	}
	return g.Add(length, least)
}

// excess is how far z lies outside the cover.
func (c Cover) excess(g *vexpr.Graph, z []node) node {
	if c.Centres == nil {
		return g.Const(math.Inf(-1))
	}
	const smooth = 1e-2 // the root has no slope at a centre
	return g.Sub(g.Sqrt(g.Add(nearest(g, z, c.Centres), g.Const(smooth))), g.Const(c.Radius))
}

// misses returns whether z is in no ball. It looks no further once every lane is in one.
func (c Cover) misses(g *vexpr.Graph, z []node) node {
	if c.Centres == nil {
		return g.Const(0)
	}
	outside := g.Const(1)
	for centres := range slices.Chunk(c.Centres, ballsAtOnce) {
		outside = g.When(outside, func() node { return g.Greater(nearest(g, z, centres), g.Const(c.Radius*c.Radius)) })
	}
	return outside
}

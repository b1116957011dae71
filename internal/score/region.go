package score

import (
	"math"
	"slices"

	"example.com/planner/problem"
)

// Inside returns whether x is in a region at step t, whatever the region's window.
func (s *Scorer) Inside(r problem.Region, x []node, t node) node {
	x = s.widened(x)
	switch {
	case r.Expr != "":
		return s.g.Truth(s.parse(r.Expr, s.absolute(x), t))
	case r.Func != nil:
		return s.g.Truth(s.call(s.states(x), t, func(x []float64, t int) float64 { return number(r.Func(x, t)) }))
	}
	axes := s.axes(r)
	return s.shape(r, axes).contains(s.point(axes, x))
}

// point returns a row as a shape with the given axes sees it.
func (s *Scorer) point(axes []axis, x []node) []node {
	point := make([]node, len(axes))
	for i, a := range axes {
		point[i] = x[a.state]
		if a.period > 0 {
			point[i] = s.turnFromCentre(a, point[i])
		}
	}
	return point
}

// crosses returns whether the segment from x at step t0 to next at step t1 meets a region.
func (s *Scorer) crosses(r problem.Region, x, next []node, t0, t1 node) node {
	g, hit := s.g, s.g.Const(0)
	if axes := s.axes(r); axes != nil {
		shape, short := s.shape(r, axes), s.shortWay(x, next)
		for _, image := range s.images(axes, short.from, short.to) {
			hit = g.Or(hit, shape.meets(image.from, image.to))
		}
		return hit
	}
	// A segment that passes ±π is seen from each of its ends.
	views := []segment{s.shortWay(s.absolute(x), s.absolute(next))}
	if slices.ContainsFunc(statesOf(s.p, []problem.Region{r}), func(k int) bool { return s.p.IsAngle(s.p.States[k]) }) {
		back := s.shortWay(s.absolute(next), s.absolute(x))
		views = append(views, segment{back.to, back.from})
	}
	for _, view := range views {
		if r.Func != nil {
			hit = g.Or(hit, s.sample(r, view.from, view.to, t1))
		} else {
			hit = g.Any(hit, s.Inside(r, next, t1), s.sweep(r.Expr, append(view.from, t0), append(view.to, t1)))
		}
	}
	return hit
}

// shortWay returns the segment whose angles start within π of where they end.
func (s *Scorer) shortWay(from, to []node) segment {
	g, short := s.g, segment{slices.Clone(from), slices.Clone(to)}
	for k, name := range s.p.States {
		if period := s.p.Period(name); period > 0 {
			short.from[k] = g.Sub(to[k], s.wrap(g.Sub(to[k], from[k]), period))
		}
	}
	return short
}

// samplesPerStep is how many points of a segment a Go function is asked about.
const samplesPerStep = 16

func (s *Scorer) sample(r problem.Region, from, to []node, t node) node {
	n := len(s.p.States)
	from, to = from[:n], to[:n]
	return s.g.Truth(s.call(slices.Concat(from, to, to), t, func(v []float64, t int) float64 {
		from, to, point := v[:n], v[n:2*n], v[2*n:]
		for i := range samplesPerStep + 1 {
			for k := range point {
				point[k] = to[k] + float64(i)/samplesPerStep*(from[k]-to[k])
			}
			if r.Func(point, t) {
				return 1
			}
		}
		return 0
	}))
}

func number(truth bool) float64 {
	if truth {
		return 1
	}
	return 0
}

// shape is a polygon, ball or box. Its nodes hold state − offset, for each axis.
type shape interface {
	contains(point []node) node
	meets(from, to []node) node
}

func (s *Scorer) shape(r problem.Region, axes []axis) shape {
	switch {
	case r.Polygon != nil:
		return newPolygon(s, r.Polygon, axes)
	case r.Ball != nil:
		return newBall(s.g, r.Ball, axes)
	}
	return newBox(s, axes)
}

// axis is one coordinate of a shape.
type axis struct {
	state  int
	period float64          // 0 unless the state is an angle
	extent problem.Interval // of the shape
	offset float64          // the origin, or for an angle the middle of the extent
	slack  float64          // covers rounding, so that the boundary belongs to the shape
}

func (s *Scorer) axes(r problem.Region) (axes []axis) {
	for i, name := range r.Axes() {
		a := axis{state: slices.Index(s.names, name), period: s.p.Period(name), extent: r.Box[name]}
		switch {
		case r.Polygon != nil:
			a.extent = extent(r.Polygon.Vertices, i)
		case r.Ball != nil:
			a.extent = problem.Interval{r.Ball.Center[i] - r.Ball.Radius, r.Ball.Center[i] + r.Ball.Radius}
		}
		a.offset = s.origin(a.state)
		if a.period > 0 {
			for end, limit := range []float64{-a.period / 2, a.period / 2} {
				if math.IsInf(a.extent[end], 0) {
					a.extent[end] = limit
				}
			}
			a.offset = (a.extent[0] + a.extent[1]) / 2
		}
		if a.period > 0 || r.Box == nil { // a box is compared without arithmetic
			a.slack = 0x1p-49 * max(math.Abs(a.extent[0]), math.Abs(a.extent[1]))
		}
		axes = append(axes, a)
	}
	return axes
}

// local returns an interval of states as the axis's nodes see it.
func (a axis) local(r problem.Interval) problem.Interval {
	return problem.Interval{r[0] - a.offset - a.slack, r[1] - a.offset + a.slack}
}

func (s *Scorer) turnFromCentre(a axis, angle node) node {
	return s.wrap(s.g.Sub(angle, s.g.Const(a.offset-s.origin(a.state))), a.period)
}

// wrap returns the angle, give or take whole turns, that lies within half a turn of 0.
func (s *Scorer) wrap(angle node, period float64) node {
	return s.g.Sub(angle, s.g.Scale(period, s.g.Round(s.g.Scale(1/period, angle))))
}

type segment struct{ from, to []node }

// images returns the copies of a segment, whole turns apart, that could meet a shape. A step turns by
// at most π, so the copy whose middle is nearest suffices unless the shape is half a turn wide.
func (s *Scorer) images(axes []axis, from, to []node) []segment {
	g, images := s.g, []segment{{}}
	for _, a := range axes {
		ends := [][2]node{{from[a.state], to[a.state]}}
		if a.period > 0 {
			half := g.Scale(0.5, g.Sub(to[a.state], from[a.state]))
			middle := s.turnFromCentre(a, g.Add(from[a.state], half))
			ends[0] = [2]node{g.Sub(middle, half), g.Add(middle, half)}
			if a.extent[1]-a.extent[0] >= a.period/2 {
				other := g.Sub(middle, g.Scale(a.period, g.Sign(middle)))
				ends = append(ends, [2]node{g.Sub(other, half), g.Add(other, half)})
			}
		}
		var longer []segment
		for _, image := range images {
			for _, end := range ends {
				longer = append(longer, segment{append(slices.Clone(image.from), end[0]), append(slices.Clone(image.to), end[1])})
			}
		}
		images = longer
	}
	return images
}

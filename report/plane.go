package report

import (
	"context"
	"math"
	"slices"

	"example.com/planner/problem"
	"example.com/planner/report/figure"
)

// Plane is the two states along the axes of a map.
type Plane [2]string

// Planes returns the pairs of states over which a problem's regions are drawn, the most used first.
func Planes(p *problem.Problem) (planes []Plane) {
	uses := map[Plane]int{}
	for _, r := range regionsOf(p) {
		if len(r.states) < 2 || len(r.states) > 2 && !r.shaped() {
			continue
		}
		plane := Plane(r.states)
		if flipped := (Plane{plane[1], plane[0]}); uses[flipped] > 0 {
			plane = flipped
		}
		uses[plane]++
		if uses[plane] == 1 {
			planes = append(planes, plane)
		}
	}
	slices.SortStableFunc(planes, func(a, b Plane) int { return uses[b] - uses[a] })
	return planes
}

// shows reports whether a region can be drawn on the plane. Of a shape in more states, the shadow is
// drawn, unless it is an obstacle along one axis alone: nearly all of that shadow would be free.
func (plane Plane) shows(r region) bool {
	shared := 0
	for _, state := range plane {
		if r.reads(state) {
			shared++
		}
	}
	return shared > 0 && (shared == len(r.states) || r.shaped() && (shared == 2 || r.role != avoid))
}

// Ground returns an empty map: the problem's regions on a plane, over at least the spans x and y.
func Ground(ctx context.Context, p *problem.Problem, plane Plane, x, y figure.Span) (figure.Panel, error) {
	regions := slices.DeleteFunc(regionsOf(p), func(r region) bool { return !plane.shows(r) })
	panel, spans := figure.Panel{}, [2]figure.Span{x, y}
	for k, state := range plane {
		var limits []float64
		for _, r := range regions {
			if r.shaped() {
				extent, shift := r.extent(state), r.turns(p, state, centre(spans[k], 0, 1))
				limits = append(limits, extent[0]+shift, extent[1]+shift)
			}
		}
		admit(&spans[k], limits...)
		spans[k] = spans[k].Padded(0.05)
	}
	panel.X, panel.Y = figure.Axis{Label: plane[0], Span: spans[0]}, figure.Axis{Label: plane[1], Span: spans[1]}
	panel.Equal = plane.sharesUnit(regions, spans)
	for _, r := range regions {
		area, err := plane.area(ctx, p, r, spans)
		if err != nil {
			return panel, err
		}
		panel.Add(area)
	}
	return panel, nil
}

// sharesUnit takes the axes to share a unit if a ball, a polygon or an obstacle spans both,
// unless one scale would flatten the picture.
func (plane Plane) sharesUnit(regions []region, spans [2]figure.Span) bool {
	const mostLogRatio = 2
	spansBoth := func(r region) bool {
		return r.shaped() && (r.Box == nil || r.role == avoid) && r.reads(plane[0]) && r.reads(plane[1])
	}
	logRatio := math.Log(spans[0].Size() / spans[1].Size())
	return math.Abs(logRatio) < mostLogRatio && slices.ContainsFunc(regions, spansBoth)
}

func (plane Plane) area(ctx context.Context, p *problem.Problem, r region, spans [2]figure.Span) (figure.Area, error) {
	if !r.shaped() {
		return plane.raster(ctx, p, r, spans)
	}
	ring := plane.outline(r)
	dx, dy := r.turns(p, plane[0], centre(spans[0], 0, 1)), r.turns(p, plane[1], centre(spans[1], 0, 1))
	for i := range ring {
		ring[i] = figure.XY{X: ring[i].X + dx, Y: ring[i].Y + dy}
	}
	if r.role == stay {
		return figure.Area{Rings: [][]figure.XY{ring}, Edge: figure.Red, Label: "stay within"}, nil
	}
	return r.area([][]figure.XY{ring}), nil
}

func (plane Plane) outline(r region) (ring []figure.XY) {
	x, y := r.extent(plane[0]), r.extent(plane[1])
	switch {
	case r.Box != nil || !r.reads(plane[0]) || !r.reads(plane[1]):
		return figure.Rectangle(x[0], x[1], y[0], y[1])
	case r.Ball != nil:
		return figure.Ellipse(figure.XY{X: (x[0] + x[1]) / 2, Y: (y[0] + y[1]) / 2}, r.Ball.Radius, r.Ball.Radius)
	}
	across := slices.Index(r.states, plane[0])
	for _, vertex := range r.Polygon.Vertices {
		ring = append(ring, figure.XY{X: vertex[across], Y: vertex[1-across]})
	}
	return ring
}

// raster tests a grid of points at the region's last step.
// The grid is wider than the spans, since equal scales may widen them.
func (plane Plane) raster(
	ctx context.Context, p *problem.Problem, r region, spans [2]figure.Span,
) (figure.Area, error) {
	const side = 600
	x, y := spans[0].Padded(0.5), spans[1].Padded(0.5)
	_, last := r.window(p.Horizon)
	value := func(state string, i int) float64 {
		if state == plane[0] {
			return centre(x, i%side, side)
		}
		return centre(y, i/side, side)
	}
	shaded, err := r.shade(ctx, p, probes{side * side, value, func(int) int { return last }})
	area := r.area(figure.Cells(x, y, side, side, func(column, row int) bool { return shaded[row*side+column] }))
	area.Edge = figure.Color{}
	return area, err
}

// aspect returns the height over the width that wastes least room on a map.
func aspect(panel figure.Panel) float64 {
	const usual, flattest, tallest = 0.7, 0.45, 1.1
	if !panel.Equal {
		return usual
	}
	return min(max(panel.Y.Span.Size()/panel.X.Span.Size(), flattest), tallest)
}

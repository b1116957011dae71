package figure

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// view draws in a panel's own units.
type view struct {
	draw.Canvas
	x, y func(float64) vg.Length
}

func newView(c draw.Canvas, p *plot.Plot) view {
	x, y := p.Transforms(&c)
	return view{c, x, y}
}

// at returns the place of a point.
// Far places are brought nearer, so that clipping stays exact and an infinite edge can be drawn.
func (v view) at(p XY) vg.Point {
	const far = 1e6
	return vg.Point{X: min(max(v.x(p.X), -far), far), Y: min(max(v.y(p.Y), -far), far)}
}

func (v view) places(points []XY) []vg.Point {
	places := make([]vg.Point, len(points))
	for i, p := range points {
		places[i] = v.at(p)
	}
	return places
}

// stroke joins the points, with a gap at each that is not a number.
func (v view) stroke(points []XY, style draw.LineStyle) {
	for len(points) > 0 {
		end := slices.IndexFunc(points, XY.missing)
		if end < 0 {
			end = len(points)
		}
		if end > 1 {
			v.StrokeLines(style, v.ClipLinesXY(v.places(points[:end]))...)
		}
		points = points[min(end+1, len(points)):]
	}
}

// fill paints all rings as one shape, so that no seam shows where they touch.
func (v view) fill(rings [][]XY, c Color) {
	var path vg.Path
	for _, ring := range rings {
		corners := v.ClipPolygonXY(v.places(slices.DeleteFunc(slices.Clone(ring), XY.missing)))
		if len(corners) < 3 {
			continue
		}
		path.Move(corners[0])
		for _, corner := range corners[1:] {
			path.Line(corner)
		}
		path.Close()
	}
	if len(path) > 0 {
		v.SetColor(c)
		v.Fill(path)
	}
}

// layer makes a mark a plotter.
type layer struct{ Mark }

func (l layer) Plot(c draw.Canvas, p *plot.Plot) { l.draw(newView(c, p)) }

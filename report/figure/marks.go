package figure

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// XY is a point, in the units of a panel's axes.
type XY struct{ X, Y float64 }

func (p XY) missing() bool { return math.IsNaN(p.X) || math.IsNaN(p.Y) }

// Mark is something drawn in a panel: a Line, Area, Points or Notes. One with a Label enters the figure's key.
type Mark interface {
	draw(v view)
	extend(x, y *Span)
	// sample returns the label, and a mark like this one within the unit square.
	sample() (string, Mark)
}

func extend(x, y *Span, points []XY) {
	for _, p := range points {
		x.Add(p.X)
		y.Add(p.Y)
	}
}

// Line joins points.
type Line struct {
	Points []XY
	Color  Color
	// Width is in points, 1.5 by default.
	Width  float64
	Dashed bool
	Label  string
}

// Upright returns a dashed line across a panel, at x.
func Upright(x float64, c Color, label string) Line {
	return Line{Points: []XY{{x, math.Inf(-1)}, {x, math.Inf(1)}}, Color: c, Width: 1.1, Dashed: true, Label: label}
}

// Level returns a dashed line across a panel, at y.
func Level(y float64, c Color, label string) Line {
	return Line{Points: []XY{{math.Inf(-1), y}, {math.Inf(1), y}}, Color: c, Width: 1.1, Dashed: true, Label: label}
}

func (l Line) draw(v view) {
	style := draw.LineStyle{Color: l.Color, Width: vg.Length(cmp.Or(l.Width, 1.5))}
	if l.Dashed {
		style.Dashes = []vg.Length{4, 3}
	}
	v.stroke(l.Points, style)
}

func (l Line) extend(x, y *Span) { extend(x, y, l.Points) }

func (l Line) sample() (string, Mark) {
	l.Points = []XY{{0, 0.5}, {1, 0.5}}
	l.Color.A, l.Width = max(l.Color.A, 180), max(l.Width, 1.2) // a faint line would not show alone
	return l.Label, l
}

// Area fills closed rings, whose corners may be infinite. It does not widen the axes.
type Area struct {
	Rings      [][]XY
	Fill, Edge Color
	Label      string
}

// Rectangle returns the ring of a box.
func Rectangle(x0, x1, y0, y1 float64) []XY { return []XY{{x0, y0}, {x1, y0}, {x1, y1}, {x0, y1}} }

// Ellipse returns the ring of an ellipse with the given half-axes.
func Ellipse(centre XY, rx, ry float64) []XY {
	ring := make([]XY, 72)
	for i := range ring {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(ring)))
		ring[i] = XY{centre.X + rx*cos, centre.Y + ry*sin}
	}
	return ring
}

// Between returns the ring between two lines that run the same way.
func Between(lower, upper []XY) []XY {
	ring := slices.Concat(lower, upper)
	slices.Reverse(ring[len(lower):])
	return ring
}

// Cells returns rings that cover the chosen cells of an even grid over x and y.
func Cells(x, y Span, columns, rows int, chosen func(column, row int) bool) (rings [][]XY) {
	dx, dy := x.Size()/float64(columns), y.Size()/float64(rows)
	for row := range rows {
		for column := 0; column < columns; column++ {
			first := column
			for column < columns && chosen(column, row) {
				column++
			}
			if column > first {
				left, right := x.Min+float64(first)*dx, x.Min+float64(column)*dx
				bottom, top := y.Min+float64(row)*dy, y.Min+float64(row+1)*dy
				rings = append(rings, Rectangle(left, right, bottom, top))
			}
		}
	}
	return rings
}

func (a Area) draw(v view) {
	v.fill(a.Rings, a.Fill)
	for _, ring := range a.Rings {
		if a.Edge.A > 0 && len(ring) > 0 {
			v.stroke(slices.Concat(ring, ring[:1]), draw.LineStyle{Color: a.Edge, Width: 0.9})
		}
	}
}

func (Area) extend(_, _ *Span) {}

func (a Area) sample() (string, Mark) {
	a.Rings = [][]XY{Rectangle(0.1, 0.9, 0.1, 0.9)}
	return a.Label, a
}

// Shape is how a point is drawn.
type Shape int

// The shapes.
const (
	Dot Shape = iota
	Ring
	Diamond
	Cross
)

// Points marks places.
type Points struct {
	At    []XY
	Color Color
	Shape Shape
	// Radius is in points, 3 by default.
	Radius float64
	Label  string
}

func (p Points) draw(v view) {
	r := vg.Length(cmp.Or(p.Radius, 3))
	for _, at := range v.places(p.At) {
		if !v.Contains(at) {
			continue
		}
		style := draw.GlyphStyle{Color: p.Color, Radius: r, Shape: draw.CircleGlyph{}}
		edge := draw.LineStyle{Color: p.Color, Width: 1.3}
		switch p.Shape {
		case Dot:
			v.DrawGlyph(style, at)
		case Ring:
			v.DrawGlyph(style, at)
			v.DrawGlyph(draw.GlyphStyle{Color: White, Radius: r - edge.Width, Shape: style.Shape}, at)
		case Diamond:
			v.FillPolygon(White, diamond(at, 1.4*r+1.4))
			v.FillPolygon(p.Color, diamond(at, 1.4*r))
		case Cross:
			v.StrokeLine2(edge, at.X-r, at.Y-r, at.X+r, at.Y+r)
			v.StrokeLine2(edge, at.X-r, at.Y+r, at.X+r, at.Y-r)
		}
	}
}

func diamond(at vg.Point, r vg.Length) []vg.Point {
	return []vg.Point{{X: at.X - r, Y: at.Y}, {X: at.X, Y: at.Y - r}, {X: at.X + r, Y: at.Y}, {X: at.X, Y: at.Y + r}}
}

func (p Points) extend(x, y *Span) { extend(x, y, p.At) }

func (p Points) sample() (string, Mark) {
	p.At = []XY{{0.5, 0.5}}
	p.Color.A, p.Radius = max(p.Color.A, 160), min(max(p.Radius, 2.5), 3.5)
	return p.Label, p
}

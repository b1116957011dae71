package figure

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Note is a short text beside a point.
type Note struct {
	At    XY
	Text  string
	Color Color
}

// Notes are placed where they cover neither each other nor each other's points. Earlier ones get the nearer places.
type Notes []Note

// Lengths in points. Places are tried from nearest on, in steps of reachStep.
const (
	noteRoom, noteHeight = 170, 10
	pointRoom            = 4
	noteGap              = 2
	nearest, reachStep   = 7, 9
	farthest             = 90
)

// sides are the directions in which a note may lie from its point, the best first.
var sides = []vg.Point{
	{X: 1, Y: 0.8}, {X: 1}, {X: -1, Y: 0.8}, {X: -1}, {X: 1, Y: -0.8}, {X: -1, Y: -0.8}, {Y: 1}, {Y: -1},
}

func (notes Notes) draw(v view) {
	var taken []vg.Rectangle
	for _, n := range notes {
		at, half := v.at(n.At), vg.Point{X: pointRoom, Y: pointRoom}
		taken = append(taken, vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)})
	}
	for _, n := range notes {
		at, style := v.at(n.At), bold(9)
		if !v.Contains(at) {
			continue
		}
		text := fit(n.Text, style, noteRoom)
		box, far := place(v.Canvas, at, vg.Point{X: style.Width(text), Y: noteHeight}, taken)
		taken = append(taken, box)
		if far {
			x := min(max(at.X, box.Min.X-1), box.Max.X+1)
			y := min(max(at.Y, box.Min.Y), box.Max.Y)
			v.StrokeLine2(draw.LineStyle{Color: Faded(n.Color, 0.6), Width: 0.5}, at.X, at.Y, x, y)
		}
		style.Color = n.Color
		v.FillText(style, box.Min, text)
	}
}

// place returns the first free box of a size on widening circles around a point,
// and whether it is too far to be read without a line.
func place(c draw.Canvas, at, size vg.Point, taken []vg.Rectangle) (box vg.Rectangle, far bool) {
	for reach := vg.Length(nearest); reach < farthest; reach += reachStep {
		for _, side := range sides {
			box.Min.X = at.X + side.X*(reach+size.X/2) - size.X/2
			box.Min.Y = at.Y + side.Y*(reach+size.Y/4) - size.Y/2
			box.Max = box.Min.Add(size)
			covers := slices.ContainsFunc(taken, func(other vg.Rectangle) bool { return !apart(box, other) })
			if c.Contains(box.Min) && c.Contains(box.Max) && !covers {
				return box, reach > nearest
			}
		}
	}
	return vg.Rectangle{Min: at, Max: at.Add(size)}, false
}

func apart(a, b vg.Rectangle) bool {
	return a.Max.X+noteGap < b.Min.X || b.Max.X+noteGap < a.Min.X || a.Max.Y < b.Min.Y || b.Max.Y < a.Min.Y
}

func (Notes) extend(_, _ *Span) {}

func (Notes) sample() (string, Mark) { return "", nil }

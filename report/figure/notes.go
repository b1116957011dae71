package figure

import (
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

func (notes Notes) draw(v view) {
	var taken []vg.Rectangle
	for _, n := range notes {
		at, half := v.at(n.At), vg.Point{X: 4, Y: 4}
		taken = append(taken, vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)})
	}
	for _, n := range notes {
		at, style := v.at(n.At), bold(9)
		if !v.Contains(at) {
			continue
		}
		text := fit(n.Text, style, 170)
		box, far := place(v.Canvas, at, vg.Point{X: style.Width(text), Y: 10}, taken)
		if taken = append(taken, box); far {
			v.StrokeLine2(draw.LineStyle{Color: Faded(n.Color, 0.6), Width: 0.5}, at.X, at.Y, min(max(at.X, box.Min.X-1), box.Max.X+1), min(max(at.Y, box.Min.Y), box.Max.Y))
		}
		style.Color = n.Color
		v.FillText(style, box.Min, text)
	}
}

// place returns the first free box of a size on widening circles around a point, and whether it is too far to be read without a line.
func place(c draw.Canvas, at, size vg.Point, taken []vg.Rectangle) (box vg.Rectangle, far bool) {
	for reach := vg.Length(7); reach < 90; reach += 9 {
		for _, side := range []vg.Point{{X: 1, Y: 0.8}, {X: 1}, {X: -1, Y: 0.8}, {X: -1}, {X: 1, Y: -0.8}, {X: -1, Y: -0.8}, {Y: 1}, {Y: -1}} {
			box.Min = vg.Point{X: at.X + side.X*(reach+size.X/2) - size.X/2, Y: at.Y + side.Y*(reach+size.Y/4) - size.Y/2}
			box.Max = box.Min.Add(size)
			free := c.Contains(box.Min) && c.Contains(box.Max)
			for _, other := range taken {
				free = free && (box.Max.X+2 < other.Min.X || other.Max.X+2 < box.Min.X || box.Max.Y < other.Min.Y || other.Max.Y < box.Min.Y)
			}
			if free {
				return box, reach > 7
			}
		}
	}
	return vg.Rectangle{Min: at, Max: at.Add(size)}, false
}

func (Notes) extend(_, _ *Span) {}

func (Notes) sample() (string, Mark) { return "", nil }

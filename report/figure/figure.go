// Package figure describes a chart as plain data, a grid of panels that hold marks, and draws it with
// gonum/plot as SVG or PNG. Values that are NaN or infinite leave gaps, and marks are clipped to their panel.
package figure

import (
	"bytes"
	"cmp"
	"image/png"
	"io"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Figure is one picture. Its key lists the labels of its marks, each once.
type Figure struct {
	// Name is its file name, without an extension. Title and Caption stand beside it on a page.
	Name, Title, Caption string
	Panels               []Panel
	// Columns is the number of panels in a row; by default all, up to 4.
	Columns int
	// Width is in points, 720 by default. Aspect is a panel's height over its width, 0.66 by default.
	Width, Aspect float64
}

// Panel is one pair of axes. Later marks cover earlier ones.
type Panel struct {
	Title string
	X, Y  Axis
	// Equal draws both axes at one scale, so that a circle is round.
	Equal bool
	Marks []Mark
}

// Add appends marks.
func (p *Panel) Add(marks ...Mark) { p.Marks = append(p.Marks, marks...) }

// WriteSVG writes the figure as an SVG document.
func (f Figure) WriteSVG(w io.Writer) error {
	var svg bytes.Buffer
	canvas := vgsvg.New(f.size())
	f.draw(draw.New(canvas))
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	// The other two have the same widths. Quotes in text are escaped, so only attributes match.
	const family = `style="font-family:Liberation Sans`
	_, err := w.Write(bytes.ReplaceAll(svg.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif")))
	return err
}

// WritePNG writes the figure as a PNG image, at two pixels a point.
func (f Figure) WritePNG(w io.Writer) error {
	const pointsPerInch = 72
	canvas := vgimg.NewWith(vgimg.UseWH(f.size()), vgimg.UseDPI(2*pointsPerInch))
	f.draw(draw.New(canvas))
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, canvas.Image())
}

const (
	margin        = 8
	defaultWidth  = 720
	defaultAspect = 0.66
	mostColumns   = 4
)

func (f Figure) grid() (rows, columns int) {
	columns = cmp.Or(f.Columns, max(min(len(f.Panels), mostColumns), 1))
	return max((len(f.Panels)+columns-1)/columns, 1), columns
}

func (f Figure) width() vg.Length { return vg.Length(cmp.Or(f.Width, defaultWidth)) }

func (f Figure) size() (width, height vg.Length) {
	rows, columns := f.grid()
	_, keyHeight := layOutKey(f.Panels, f.width()-2*margin)
	aspect := cmp.Or(f.Aspect, defaultAspect) * float64(rows) / float64(columns)
	return f.width(), f.width()*vg.Length(aspect) + keyHeight + 2*margin
}

func (f Figure) draw(c draw.Canvas) {
	c.SetColor(White)
	c.Fill(c.Path())
	c = draw.Crop(c, margin, -2*margin, margin, -margin)
	key, keyHeight := layOutKey(f.Panels, f.width()-2*margin)
	drawKey(c, key)
	c.Max.Y -= keyHeight

	rows, columns := f.grid()
	plots := make([]*plot.Plot, rows*columns)
	for i, panel := range f.Panels {
		plots[i] = panel.plot(c.Size().X/vg.Length(columns), c.Size().Y/vg.Length(rows))
	}
	tiles := draw.Tiles{Rows: rows, Cols: columns, PadX: 18, PadY: 10}
	align := func() []draw.Canvas {
		return slices.Concat(plot.Align(slices.Collect(slices.Chunk(plots, columns)), tiles, c)...)
	}
	canvases := align()
	for i, panel := range f.Panels {
		if panel.Equal {
			equalise(plots[i], canvases[i])
		}
	}
	for i, canvas := range align()[:len(f.Panels)] {
		plots[i].Draw(canvas)
	}
}

// plot sets the panel up for about the given room.
func (p Panel) plot(width, height vg.Length) *plot.Plot {
	var x, y Span
	out := plot.New()
	out.Add(gridLines{})
	for _, mark := range p.Marks {
		mark.extend(&x, &y)
		out.Add(layer{mark})
	}
	out.BackgroundColor = nil
	out.Title.Text, out.Title.Padding = fit(p.Title, bold(10.5), width-20), 5
	out.Title.TextStyle = bold(10.5)
	out.Title.TextStyle.XAlign, out.Title.TextStyle.YAlign = draw.XCenter, draw.YTop
	across, up := vg.Length(55), vg.Length(32) // between ticks
	if p.Equal {
		across, up = 45, 45
	}
	p.X.apply(&out.X, x, width, across)
	p.Y.apply(&out.Y, y, height, up)
	return out
}

// equalise widens one axis until a unit is as long on both.
func equalise(p *plot.Plot, c draw.Canvas) {
	data := p.DataCanvas(c)
	width, height := float64(data.Size().X), float64(data.Size().Y)
	unit := max((p.X.Max-p.X.Min)/width, (p.Y.Max-p.Y.Min)/height)
	x, y := (p.X.Min+p.X.Max)/2, (p.Y.Min+p.Y.Max)/2
	p.X.Min, p.X.Max = x-unit*width/2, x+unit*width/2
	p.Y.Min, p.Y.Max = y-unit*height/2, y+unit*height/2
}

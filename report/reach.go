package report

import (
	"context"
	"fmt"
	"slices"

	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/report/figure"
)

// Reach maps the probability of meeting the constraint over the logged starts. It marks the given points.
func Reach(ctx context.Context, r *planner.Reach, points [][]float64) (*Page, error) {
	p := r.Problem()
	page := &Page{
		Title: "Reach probabilities",
		Summary: fmt.Sprintf("The probability of meeting %q over %d steps, by starting state. "+
			"It is estimated from logs, with no bound, and errs toward 0 where no run has been.",
			p.Constraints[0].Name, p.Horizon),
	}
	levels := []float64{0.1, 0.5, 0.9, 0.99}
	return page, stateMap{p, r.Range(), "probability", levels, r.At}.addTo(ctx, page, points)
}

// ForwardSet maps the states in which a run can end. It marks the given points.
func ForwardSet(ctx context.Context, s *planner.ForwardSet, points [][]float64) (*Page, error) {
	p := s.Problem()
	page := &Page{
		Title:   "Forward reachable set",
		Summary: fmt.Sprintf("Where a run from the start can be after %d steps, estimated from logs.", p.Horizon),
	}
	inside := func(ctx context.Context, points [][]float64) ([]float64, error) {
		contained, err := s.Contains(ctx, points)
		values := make([]float64, len(contained))
		for i, in := range contained {
			if in {
				values[i] = 1
			}
		}
		return values, err
	}
	through := *p
	through.Start = map[string]float64{}
	for k, v := range s.Centre() {
		through.Start[p.States[k]] = v
	}
	return page, stateMap{&through, s.Range(), "reachable", []float64{1}, inside}.addTo(ctx, page, points)
}

// stateMap draws a function of the state. States that are not drawn are held at the problem's start.
type stateMap struct {
	problem *problem.Problem
	ranges  []problem.Interval
	label   string
	levels  []float64
	at      func(ctx context.Context, points [][]float64) ([]float64, error)
}

func (m stateMap) addTo(ctx context.Context, page *Page, points [][]float64) error {
	draw, caption := m.plane, "Dots are the points asked about."
	if len(m.problem.States) == 1 {
		draw, caption = m.line, ""
	} else if len(m.problem.States) > 2 {
		caption += fmt.Sprintf(" The map is a slice through %v = %.4g.", m.problem.States, m.problem.StartState())
	}
	panel, err := draw(ctx, points)
	picture := figure.Figure{Name: "reach", Title: "Map", Caption: caption, Panels: []figure.Panel{panel}}
	page.Figures = append(page.Figures, picture)
	return err
}

// cell returns the centre of the i-th of count cells along a state's range.
func (m stateMap) cell(state, i, count int) float64 {
	return centre(figure.SpanOf(m.ranges[state][:]...), i, count)
}

func (m stateMap) line(ctx context.Context, _ [][]float64) (figure.Panel, error) {
	const cells = 120
	var grid [][]float64
	for i := range cells {
		grid = append(grid, []float64{m.cell(0, i, cells)})
	}
	values, err := m.at(ctx, grid)
	curve := figure.Line{Color: figure.Hue(0)}
	for i, v := range values {
		curve.Points = append(curve.Points, figure.XY{X: grid[i][0], Y: v})
	}
	return figure.Panel{
		X:     figure.Axis{Label: m.problem.States[0]},
		Y:     figure.Axis{Label: m.label, Span: figure.SpanOf(0, 1).Padded(0.03)},
		Marks: []figure.Mark{curve},
	}, err
}

func (m stateMap) plane(ctx context.Context, points [][]float64) (figure.Panel, error) {
	const cells, mostDots = 40, 400
	p := m.problem
	plane := append(Planes(p), Plane{p.States[0], p.States[1]})[0]
	a, b := slices.Index(p.States, plane[0]), slices.Index(p.States, plane[1])
	grid := make([][]float64, cells*cells)
	for i := range grid {
		grid[i] = p.StartState()
		grid[i][a], grid[i][b] = m.cell(a, i/cells, cells), m.cell(b, i%cells, cells)
	}
	values, err := m.at(ctx, grid)
	if err != nil {
		return figure.Panel{}, err
	}
	x, y := figure.SpanOf(m.ranges[a][:]...), figure.SpanOf(m.ranges[b][:]...)
	panel, err := Ground(ctx, p, plane, x, y)
	var shades []figure.Mark
	for i, level := range m.levels {
		area := figure.Area{Label: m.label, Fill: tint(figure.Hue(0), 0.8*float64(i+1)/float64(max(len(m.levels), 2)))}
		area.Rings = figure.Cells(x, y, cells, cells, func(column, row int) bool { return values[column*cells+row] >= level })
		if len(m.levels) > 1 {
			area.Label = fmt.Sprintf("at least %g", level)
		}
		shades = append(shades, area)
	}
	dots := figure.Points{Color: figure.Ink, Radius: 1.2}
	for i := 0; i < len(points); i += 1 + len(points)/mostDots {
		dots.At = append(dots.At, figure.XY{X: points[i][a], Y: points[i][b]})
	}
	panel.Marks = slices.Concat(shades, panel.Marks, []figure.Mark{dots})
	return panel, err
}

// tint mixes a colour with white, and stays opaque, so that nested areas match their key.
func tint(c figure.Color, share float64) figure.Color {
	mix := func(v uint8) uint8 { return uint8(255 - share*float64(255-v)) }
	return figure.Color{R: mix(c.R), G: mix(c.G), B: mix(c.B), A: 255}
}

package report

import (
	"context"
	"fmt"
	"slices"

	"example.com/planner/problem"
	"example.com/planner/report/figure"
)

// One figure has at most mostPanels variables over time, or mostPlanes maps.
const mostPanels, mostPlanes = 48, 4

// Timelines draws the states of some groups over time, among the problem's limits, and then their controls.
// Groups without states give the controls alone.
func Timelines(ctx context.Context, p *problem.Problem, groups []Group) ([]figure.Figure, error) {
	var states, controls []figure.Panel
	if len(groups[0].Runs.StateNames) > 0 {
		for _, name := range constrainedFirst(p)[:min(len(p.States), mostPanels)] {
			panel, err := timeGround(ctx, p, name, groups)
			if err != nil {
				return nil, err
			}
			addBands(&panel, groups, func(g Group) [][]figure.XY { return g.state(name).quantiles(bandLevels...) })
			states = append(states, panel)
		}
	}
	for _, name := range p.Controls[:min(len(p.Controls), mostPanels)] {
		controls = append(controls, controlPanel(p, name, groups))
	}
	const (
		statesCaption   = "The line is the median. The bands hold the middle 50% and 90% of the runs."
		controlsCaption = "Each value is held for one step. Where runs differ, the bands hold the middle 50% and 90%."
	)
	figures := []figure.Figure{
		overTime("states", "States over time", statesCaption, states, len(p.States)),
		overTime("controls", "Controls over time", controlsCaption, controls, len(p.Controls)),
	}
	return slices.DeleteFunc(figures, func(f figure.Figure) bool { return len(f.Panels) == 0 }), nil
}

func constrainedFirst(p *problem.Problem) []string {
	var read, rest []string
	regions := regionsOf(p)
	for _, name := range p.States {
		if slices.ContainsFunc(regions, func(r region) bool { return r.reads(name) }) {
			read = append(read, name)
		} else {
			rest = append(rest, name)
		}
	}
	return append(read, rest...)
}

func overTime(name, title, caption string, panels []figure.Panel, variables int) figure.Figure {
	f := figure.Figure{Name: name, Title: title, Caption: caption, Panels: panels, Columns: 4, Aspect: 0.68}
	switch n := len(panels); {
	case n == 1:
		f.Columns, f.Aspect = 1, 0.36
	case n == 2 || n == 4:
		f.Columns, f.Aspect = 2, 0.52
	case n <= 9:
		f.Columns = 3
	}
	for i := max(len(panels)-f.Columns, 0); i < len(panels); i++ {
		panels[i].X.Label = "step"
	}
	if variables > len(panels) {
		f.Caption += fmt.Sprintf(" Only %d of %d are shown.", len(panels), variables)
	}
	return f
}

var bandLevels = []float64{0.05, 0.25, 0.5, 0.75, 0.95}

// addBands draws each group's lines at the bandLevels, with all medians above all bands.
func addBands(panel *figure.Panel, groups []Group, lines func(Group) [][]figure.XY) {
	var medians []figure.Mark
	for _, g := range groups {
		q := lines(g)
		panel.Add(figure.Area{Rings: [][]figure.XY{figure.Between(q[0], q[4])}, Fill: figure.Faded(g.Color, 0.15)},
			figure.Area{Rings: [][]figure.XY{figure.Between(q[1], q[3])}, Fill: figure.Faded(g.Color, 0.18)})
		medians = append(medians, figure.Line{Points: q[2], Color: g.Color, Label: g.Label})
	}
	panel.Add(medians...)
}

func controlPanel(p *problem.Problem, name string, groups []Group) figure.Panel {
	panel := figure.Panel{Title: name, X: figure.Axis{Span: figure.SpanOf(0, float64(p.Horizon)), Whole: true}}
	var span figure.Span
	addBands(&panel, groups, func(g Group) [][]figure.XY {
		q := g.control(name).quantiles(bandLevels...)
		for i, line := range q {
			q[i] = staircase(line, float64(p.Horizon))
		}
		widen(&span, q...)
		return q
	})
	bound := p.Bound(name)
	admit(&span, bound[:]...)
	for _, limit := range bound {
		if limit >= span.Min && limit <= span.Max {
			panel.Add(figure.Level(limit, figure.Grey, "bound"))
		}
	}
	panel.Y.Span = span.Padded(0.08)
	return panel
}

// staircase holds each value until the next, and the last until end.
func staircase(line []figure.XY, end float64) (stairs []figure.XY) {
	for i, point := range line {
		until := end
		if i+1 < len(line) {
			until = line[i+1].X
		}
		stairs = append(stairs, point, figure.XY{X: until, Y: point.Y})
	}
	return stairs
}

// addBehaviour adds the figures of what some runs do. source says where the runs come from.
func (page *Page) addBehaviour(ctx context.Context, p *problem.Problem, groups []Group, source string) error {
	page.Problem, _ = p.YAML() // empty for a problem with Go functions
	planes := Planes(p)
	if len(planes) > 0 && len(groups[0].Runs.StateNames) > 0 {
		f, err := Map(ctx, p, planes[:min(len(planes), mostPlanes)], groups)
		if err != nil {
			return err
		}
		f.Caption = source + f.Caption
		page.Figures = append(page.Figures, f)
	}
	timelines, err := Timelines(ctx, p, groups)
	if len(planes) == 0 && len(timelines) > 1 {
		timelines[0].Caption = source + " " + timelines[0].Caption
	}
	page.Figures = append(page.Figures, timelines...)
	return err
}

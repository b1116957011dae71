package report

import (
	"context"

	"example.com/planner/problem"
	"example.com/planner/report/figure"
)

// Map draws the runs of some groups among a problem's regions, with a panel for each plane.
func Map(ctx context.Context, p *problem.Problem, planes []Plane, groups []Group) (figure.Figure, error) {
	const linesInAll, fewestLines = 120, 10
	const loneHeight = 440 // of a figure with one panel, in points
	f := figure.Figure{Name: "paths", Title: "Paths", Columns: min(len(planes), 2)}
	for _, plane := range planes {
		panel, err := groundFor(ctx, p, plane, groups)
		if err != nil {
			return f, err
		}
		for _, g := range groups {
			if err := addRuns(ctx, &panel, p, g, max(linesInAll/len(groups), fewestLines), plane.path); err != nil {
				return f, err
			}
		}
		for _, g := range groups {
			if !g.followsOnePlan() { // the median of runs that take different routes may lie on none
				panel.Add(figure.Line{Color: g.Color, Width: 0.7, Label: g.Label})
				continue
			}
			addMedian(&panel, plane, g)
			f.Caption = " A thick line is a median."
		}
		addStart(&panel, plane, groups[0])
		f.Panels = append(f.Panels, panel)
		f.Aspect = max(f.Aspect, aspect(panel))
	}
	if len(planes) == 1 {
		f.Width = min(loneHeight/f.Aspect, fullWidth)
	}
	return f, nil
}

// groundFor returns an empty map that holds all but the wildest of the groups' runs.
func groundFor(ctx context.Context, p *problem.Problem, plane Plane, groups []Group) (figure.Panel, error) {
	const wildest = 0.02 // share of the runs, on each side
	var x, y figure.Span
	for _, g := range groups {
		widen(&x, g.state(plane[0]).quantiles(wildest, 1-wildest)...)
		widen(&y, g.state(plane[1]).quantiles(wildest, 1-wildest)...)
	}
	return Ground(ctx, p, plane, x, y)
}

// path returns one run's line on the plane.
func (plane Plane) path(g Group, run int) []figure.XY {
	return against(g.state(plane[0]).of(run), g.state(plane[1]).of(run))
}

// against pairs the values of two lines over time.
func against(x, y []figure.XY) []figure.XY {
	points := make([]figure.XY, len(x))
	for i := range points {
		points[i] = figure.XY{X: x[i].Y, Y: y[i].Y}
	}
	return points
}

// addRuns draws a thin line for each of a group's first runs, so that the red ones are a fair sample of its failures.
func addRuns(
	ctx context.Context, panel *figure.Panel, p *problem.Problem, g Group, most int, path func(Group, int) []figure.XY,
) error {
	failed, err := g.failed(ctx, p)
	if err != nil {
		return err
	}
	var red []figure.Mark
	count := min(g.Runs.Len(), most)
	opacity := min(0.16+3/float64(count), 1) // the fewer the lines, the stronger
	for run := range count {
		line := figure.Line{Points: path(g, run), Color: figure.Faded(g.Color, opacity), Width: 0.7}
		if failed[run] {
			line.Color, line.Label = figure.Faded(figure.Red, 0.6), "a run that fails"
			red = append(red, line)
		} else {
			panel.Add(line)
		}
	}
	panel.Add(red...)
	return nil
}

func addMedian(panel *figure.Panel, plane Plane, g Group) {
	const mostDottedSteps = 40
	median := against(g.state(plane[0]).quantiles(0.5)[0], g.state(plane[1]).quantiles(0.5)[0])
	halo := figure.Line{Points: median, Color: figure.Faded(figure.White, 0.8), Width: 3.8}
	panel.Add(halo, figure.Line{Points: median, Color: g.Color, Width: 2.2, Label: g.Label})
	if len(median) <= mostDottedSteps+1 {
		panel.Add(figure.Points{At: median, Color: g.Color, Radius: 2.6})
	}
}

func addStart(panel *figure.Panel, plane Plane, g Group) {
	start := figure.XY{X: g.state(plane[0]).at(0)[0], Y: g.state(plane[1]).at(0)[0]}
	panel.Add(figure.Points{At: []figure.XY{start}, Color: figure.Ink, Shape: figure.Diamond, Label: "start"})
}

package report

import (
	"context"
	"fmt"
	"slices"

	"example.com/planner/compare"
	"example.com/planner/problem"
	"example.com/planner/report/figure"
)

// mostViews limits the figures of paths in one loop, each of which has a panel for every method.
const mostViews = 4

// constrainedViews returns what shows every state that a region reads: a plane, or one state over time.
// Without any region it is the first state.
func constrainedViews(p *problem.Problem) (views [][]string) {
	var shown []string
	for _, plane := range Planes(p) {
		views = append(views, plane[:])
		shown = append(shown, plane[:]...)
	}
	regions := regionsOf(p)
	for _, state := range p.States {
		read := slices.ContainsFunc(regions, func(r region) bool { return r.reads(state) })
		if read && !slices.Contains(shown, state) {
			views = append(views, []string{state})
		}
	}
	if len(views) == 0 {
		return [][]string{p.States[:1]}
	}
	return views
}

// methodPaths draws the runs that were kept of one loop's methods, in a figure for each of the constrained views.
func methodPaths(ctx context.Context, p *problem.Problem, rows []compare.Row) (figures []figure.Figure, err error) {
	if rows[0].Paths == nil {
		return nil, nil
	}
	groups := make([]Group, len(rows))
	for i, row := range rows {
		groups[i] = Group{rowName(row), figure.Hue(0), row.Paths}
	}
	views := constrainedViews(p)
	for i, states := range views[:min(len(views), mostViews)] {
		f, err := pathsOn(ctx, p, states, groups)
		if err != nil {
			return nil, err
		}
		f.Name = fmt.Sprintf("paths-%s-loop", rows[0].Loop)
		if i > 0 {
			f.Name += fmt.Sprint("-", i+1)
		}
		f.Title = fmt.Sprintf("%s in %s loop", f.Title, rows[0].Loop)
		f.Caption = fmt.Sprintf("Each method's first %d runs.", rows[0].Paths.Len())
		if len(views) > mostViews {
			f.Caption += fmt.Sprintf(" Only %d of %d views of the constrained states are shown.", mostViews, len(views))
		}
		figures = append(figures, f)
	}
	return figures, nil
}

// pathsOn draws each group's runs on the same ground: a plane, or one state over time.
func pathsOn(ctx context.Context, p *problem.Problem, states []string, groups []Group) (f figure.Figure, err error) {
	const columns, panelWidth = 4, 360
	if len(groups) < 3 {
		f.Width = panelWidth * float64(len(groups))
	}
	var ground figure.Panel
	var line func(g Group, run int) []figure.XY
	if len(states) == 2 {
		ground, err = groundFor(ctx, p, Plane(states), groups)
		f.Title = fmt.Sprintf("%s against %s", states[1], states[0])
		f.Aspect = aspect(ground) + 0.04 // for the panel's title
		line = Plane(states).path
	} else {
		ground, err = timeGround(ctx, p, states[0], groups)
		ground.X.Label, ground.Y.Label = "step", states[0]
		f.Title, f.Aspect = states[0]+" over time", 0.8
		line = func(g Group, run int) []figure.XY { return g.state(states[0]).of(run) }
	}
	for i := 0; i < len(groups) && err == nil; i++ {
		panel := ground
		panel.Title, panel.Marks = groups[i].Label, slices.Clone(ground.Marks)
		if i%columns > 0 {
			panel.Y.Label = ""
		}
		if i < len(groups)-columns {
			panel.X.Label = ""
		}
		err = addRuns(ctx, &panel, p, groups[i], RunsPerMethod, line)
		f.Panels = append(f.Panels, panel)
	}
	return f, err
}

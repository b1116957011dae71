package report

import (
	"context"
	"fmt"
	"slices"

	"example.com/planner/report/figure"
	"example.com/planner/sampling/formation"
	"example.com/planner/sampling/mpc"
	"example.com/planner/sampling/opinion"
	"example.com/planner/trajectory"
)

// crowdPage is MPC for a system with too many states to draw one by one. It shows the given figures instead.
func crowdPage(ctx context.Context, method string, r mpc.Result, figures ...figure.Figure) (*Page, error) {
	r.Paths = nil
	page, err := MPC(ctx, method, &r)
	if err == nil {
		page.Figures = slices.Concat(figures, page.Figures)
	}
	return page, err
}

// overSteps returns the points (t, value(t)) for t = 0..steps, thinned to about mostSteps.
func overSteps(steps int, value func(t int) float64) (points []figure.XY) {
	count := min(steps, mostSteps) + 1
	for i := range count {
		t := momentOf(i, count, steps)
		points = append(points, figure.XY{X: float64(t), Y: value(t)})
	}
	return points
}

// Opinion reports a result of opinion.Run that kept a path.
func Opinion(ctx context.Context, method string, task opinion.Task, r *mpc.Result) (*Page, error) {
	paths, step := r.Paths, figure.Axis{Label: "step", Root: true}
	members := figure.Panel{
		Title: "Each member", X: step,
		Y: figure.Axis{Label: "opinion", Span: figure.SpanOf(-opinion.Limit, opinion.Limit)},
	}
	for i := range opinion.Members {
		members.Add(memberLine(paths, i))
	}
	members.Add(figure.Level(task.Target(), figure.Green, "target"))
	distance := figure.Panel{
		Title: "The crowd", X: step,
		Y: figure.Axis{Label: "RMS distance to the target", Span: figure.SpanOf(0, opinion.Limit)},
	}
	distances := overSteps(paths.Steps, func(t int) float64 { return task.Distance(paths, 0, t) })
	distance.Add(figure.Line{Points: distances, Color: figure.Ink}, figure.Level(opinion.Arrived, figure.Grey, "arrived"))
	return crowdPage(ctx, method, *r, figure.Figure{
		Name: "opinions", Title: "What happened", Panels: []figure.Panel{members, distance}, Aspect: 0.8,
		Caption: fmt.Sprintf("The first trial of the task %s. Early steps are stretched.", task),
	})
}

func memberLine(paths *trajectory.Set, member int) figure.Line {
	pushed := 0
	for t := range paths.Steps {
		if paths.Control(t, member)[0] != 0 {
			pushed++
		}
	}
	points := overSteps(paths.Steps, func(t int) float64 { return paths.State(t, member)[0] })
	line := figure.Line{Points: points, Color: figure.Faded(figure.Hue(0), 0.3), Width: 0.5, Label: "members"}
	if 2*pushed > paths.Steps {
		line.Color, line.Label = figure.Faded(figure.Hue(1), 0.4), "members that are usually pushed"
	}
	return line
}

// Formation reports a result of formation.Run.
func Formation(ctx context.Context, method string, grid formation.Grid, r *mpc.Result) (*Page, error) {
	paths := r.Paths
	var x, y figure.Span
	var goals []figure.XY
	for i := range int(grid) {
		var goal figure.XY
		goal.X, goal.Y = grid.Goal(i)
		goals = append(goals, goal)
		for t := range paths.Steps + 1 {
			px, py := formation.Position(paths, i, t)
			x.Add(px, goal.X)
			y.Add(py, goal.Y)
		}
	}
	moments := figure.Figure{
		Name: "formation", Title: "What happened", Columns: 2, Aspect: 0.8,
		Caption: "The first trial, with each vehicle's track since the picture before. " +
			"A colour marks a column of the first grid.",
	}
	before := 0
	for _, t := range []int{0, paths.Steps / 8, paths.Steps / 4, paths.Steps} {
		panel := figure.Panel{
			Title: fmt.Sprint("Step ", t), Equal: true,
			X: figure.Axis{Label: "x", Span: x.Padded(0.04)},
			Y: figure.Axis{Label: "y", Span: y.Padded(0.04)},
		}
		panel.Add(figure.Points{At: goals, Color: figure.Faded(figure.Grey, 0.6), Shape: figure.Ring, Label: "goals"})
		for i := range int(grid) {
			track := make([]figure.XY, t-before+1)
			for k := range track {
				track[k].X, track[k].Y = formation.Position(paths, i, before+k)
			}
			hue := figure.Hue(i % grid.Columns())
			panel.Add(figure.Line{Points: track, Color: figure.Faded(hue, 0.35), Width: 0.6})
			panel.Add(figure.Points{At: track[len(track)-1:], Color: hue, Radius: 2})
		}
		moments.Panels = append(moments.Panels, panel)
		before = t
	}
	return crowdPage(ctx, method, *r, moments, formationDistances(r))
}

func formationDistances(r *mpc.Result) figure.Figure {
	var least, most []figure.XY
	for t := range r.Paths.Steps + 1 {
		separation, farthest := formation.Summary(r.Paths, t)
		least = append(least, figure.XY{X: float64(t), Y: separation})
		most = append(most, figure.XY{X: float64(t), Y: farthest})
	}
	step := figure.Axis{Label: "step"}
	apart := figure.Panel{X: step, Y: figure.Axis{Label: "least between two vehicles"}}
	apart.Add(figure.Line{Points: least, Color: figure.Hue(0)}, figure.Level(formation.Collision, figure.Red, "collision"))
	toGoal := figure.Panel{X: step, Y: figure.Axis{Label: "greatest to a goal", Root: true}}
	toGoal.Add(figure.Line{Points: most, Color: figure.Hue(0)}, figure.Level(formation.Arrived, figure.Green, "arrived"))
	return figure.Figure{
		Name: "distances", Title: "Distances", Caption: "Over all vehicles of the first trial.",
		Panels: []figure.Panel{apart, toGoal},
	}
}

package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/compare"
	"example.com/planner/problem"
	"example.com/planner/report/figure"
	"example.com/planner/system"
)

// RunsPerMethod is the value of compare.Options.Paths that suits Comparison.
const RunsPerMethod = 40

var loopTitles = map[compare.Loop]string{compare.Open: "Open loop", compare.Closed: "Closed loop"}

// Comparison reports a comparison. It draws the runs that compare.Options.Paths kept.
func Comparison(ctx context.Context, r *compare.Result) (*Page, error) {
	page := &Page{
		Title: "Methods compared on " + r.System,
		Summary: fmt.Sprintf("All methods had the same task and were measured on the same simulated runs, with %g%% intervals. "+
			"Those whose model is “logs” saw only %d recorded runs. Closed-loop methods see the state as they go, so compare within a loop.", 100*r.Confidence, r.Runs),
	}
	page.Problem, _ = r.Problem.YAML() // empty for a problem with Go functions
	colors := map[string]figure.Color{}
	for _, row := range r.Methods {
		if _, known := colors[row.Name]; !known {
			colors[row.Name] = figure.Hue(len(colors))
		}
	}
	scatter := figure.Figure{
		Name: "cost-against-risk", Title: "Cost against risk", Columns: 1, Aspect: 0.4,
		Caption: "Lower and further left is better. Bars are intervals, and risk is on a square-root scale.",
	}
	if len(r.Problem.Constraints) > 1 {
		scatter.Caption += " Each method's risk is that of its worst constraint, as a multiple of that constraint's delta."
	}
	var paths []figure.Figure
	for _, loop := range []compare.Loop{compare.Open, compare.Closed} {
		rows := page.addRows(r, loop)
		if len(rows) == 0 {
			continue
		}
		scatter.Panels = append(scatter.Panels, scatterPanel(loopTitles[loop], r.Problem, rows, colors))
		if rows[0].Paths != nil {
			f, err := methodPaths(ctx, r.Problem, rows)
			if err != nil {
				return nil, err
			}
			paths = append(paths, f)
		}
	}
	if len(scatter.Panels) > 0 {
		first, last := &scatter.Panels[0].X.Span, &scatter.Panels[len(scatter.Panels)-1].X.Span
		first.Add(last.Max)
		*last = *first
		page.Figures = append([]figure.Figure{scatter}, paths...)
	}
	return page, nil
}

// addRows adds the table, facts and notes of one loop, and returns its rows that were measured.
func (page *Page) addRows(r *compare.Result, loop compare.Loop) (measured []compare.Row) {
	rows := r.Loop(loop)
	if len(rows) > 0 {
		page.Details = append(page.Details, Table{loopTitles[loop], r.Table(loop)})
	}
	for _, row := range rows {
		if row.Status == compare.Measured {
			measured = append(measured, row)
		} else {
			page.Notes = append(page.Notes, fmt.Sprintf("In %s loop, %s %s: %s.", loop, row.Label(), row.Status, row.Note))
		}
	}
	for _, fromLogs := range []bool{true, false} {
		var best *compare.Row
		for i, row := range measured {
			if (row.Model == compare.Logs) == fromLogs && row.Held && (best == nil || row.Cost < best.Cost) {
				best = &measured[i]
			}
		}
		if source := map[bool]string{true: "from logs", false: "with a model"}[fromLogs]; best != nil {
			page.Facts = append(page.Facts, Fact{
				Label: fmt.Sprintf("%s, %s", loopTitles[loop], source), Value: fmt.Sprintf("%.4g", best.Cost),
				Detail: fmt.Sprintf("the least cost within delta: %s, at a risk of %s", best.Label(), percent(best.Risk)),
			})
		}
	}
	return measured
}

// plottedRisk returns a row's risk and its interval. With several constraints it is that of the worst, over its delta.
func plottedRisk(row compare.Row) (risk, low, high float64) {
	if len(row.Constraints) < 2 {
		return row.Risk, row.Interval[0], row.Interval[1]
	}
	c := slices.MaxFunc(row.Constraints, func(a, b system.ConstraintRisk) int { return cmp.Compare(a.Risk/a.Delta, b.Risk/b.Delta) })
	return c.Risk / c.Delta, c.Interval[0] / c.Delta, c.Interval[1] / c.Delta
}

func scatterPanel(title string, p *problem.Problem, rows []compare.Row, colors map[string]figure.Color) figure.Panel {
	panel, risks := figure.Panel{Title: title, X: figure.Axis{Label: "risk", Root: true}, Y: figure.Axis{Label: "cost"}}, figure.SpanOf(0, 0.001)
	if len(p.Constraints) > 0 {
		delta := p.Constraints[0].Delta
		if len(p.Constraints) > 1 {
			delta, panel.X.Label = 1, "risk over delta"
		}
		risks.Add(2 * delta)
		beyond := figure.Rectangle(delta, math.Inf(1), math.Inf(-1), math.Inf(1))
		panel.Add(figure.Area{Rings: [][]figure.XY{beyond}, Fill: figure.Faded(figure.Red, 0.04)}, figure.Upright(delta, figure.Red, "delta"))
	}
	shapes := []figure.Points{{Shape: figure.Diamond, Label: "from logs"}, {Shape: figure.Dot, Label: "true model"}, {Shape: figure.Ring, Label: "nominal model"}}
	var notes figure.Notes
	var dots []figure.Mark
	for _, row := range rows {
		risk, low, high := plottedRisk(row)
		at, color := figure.XY{X: risk, Y: row.Cost}, colors[row.Name]
		risks.Add(1.15 * high)
		panel.Add(figure.Line{Points: []figure.XY{{X: low, Y: at.Y}, {X: high, Y: at.Y}}, Color: figure.Faded(color, 0.55), Width: 1.2},
			figure.Line{Points: []figure.XY{{X: at.X, Y: row.CostInterval[0]}, {X: at.X, Y: row.CostInterval[1]}}, Color: figure.Faded(color, 0.55), Width: 1.2})
		shape := shapes[max(slices.Index([]compare.Model{compare.Logs, compare.True, compare.Nominal}, row.Model), 0)]
		dots = append(dots, figure.Points{Color: figure.Ink, Shape: shape.Shape, Label: shape.Label}, figure.Points{At: []figure.XY{at}, Color: color, Shape: shape.Shape, Radius: 4.2})
		notes = append(notes, figure.Note{At: at, Text: row.Name, Color: color})
	}
	panel.X.Span = risks
	panel.Add(append(dots, notes)...)
	return panel
}

// methodPaths draws each method's runs on the same ground: the problem's first plane or, without one, its first constrained state over time.
func methodPaths(ctx context.Context, p *problem.Problem, rows []compare.Row) (figure.Figure, error) {
	loop, groups := rows[0].Loop, make([]Group, len(rows))
	for i, row := range rows {
		groups[i] = Group{row.Label(), figure.Hue(0), row.Paths}
	}
	f := figure.Figure{
		Name: fmt.Sprintf("paths-%s-loop", loop), Title: fmt.Sprintf("Paths in %s loop", loop), Aspect: 0.8,
		Caption: fmt.Sprintf("Each method's first %d runs.", rows[0].Paths.Len()),
	}
	if len(rows) < 3 {
		f.Width = 360 * float64(len(rows))
	}
	const columns = 4
	var ground figure.Panel
	var line func(g Group, run int) []figure.XY
	var err error
	if planes := Planes(p); len(planes) > 0 {
		ground, err = groundFor(ctx, p, planes[0], groups)
		f.Aspect, line = aspect(ground)+0.04, planes[0].path
	} else {
		state := constrainedFirst(p)[0]
		ground, err = timeGround(ctx, p, state, groups)
		ground.X.Label, ground.Y.Label = "step", state
		line = func(g Group, run int) []figure.XY { return g.state(state).of(run) }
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

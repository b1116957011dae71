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
		Summary: fmt.Sprintf("All methods had the same task and were measured on the same simulated runs, "+
			"with %g%% intervals. "+
			"Those whose model is “logs” or “learned” saw only %d recorded runs. "+
			"Closed-loop methods see the state as they go, so compare within a loop.", 100*r.Confidence, r.Runs),
	}
	page.Problem, _ = r.Problem.YAML() // empty for a problem with Go functions
	if note := r.Starvation(); note != "" {
		page.Notes = append(page.Notes, note)
	}
	ranking := figure.Figure{
		Name: "cost-against-risk", Title: "Cost and risk", Columns: 2,
		Caption: "Further left is better. Bars are intervals, and risk is on a square-root scale.",
	}
	if len(r.Problem.Constraints) > 1 {
		ranking.Caption += " A method's risk is that of its worst constraint, as a multiple of that constraint's delta."
	}
	var paths []figure.Figure
	for _, loop := range []compare.Loop{compare.Open, compare.Closed} {
		rows := page.addRows(r, loop)
		if len(rows) == 0 {
			continue
		}
		ranking.Panels = append(ranking.Panels, rankingPanels(r.Problem, rows)...)
		ranking.Aspect = max(ranking.Aspect, axesAspect+rowAspect*float64(len(rows)))
		figures, err := methodPaths(ctx, r.Problem, rows)
		if err != nil {
			return nil, err
		}
		paths = append(paths, figures...)
	}
	if len(ranking.Panels) > 0 {
		first, last := &ranking.Panels[1].X.Span, &ranking.Panels[len(ranking.Panels)-1].X.Span
		first.Add(last.Max) // both loops show risks on one scale
		*last = *first
		page.Figures = append([]figure.Figure{ranking}, paths...)
	}
	return page, nil
}

// A ranking's panel is this high for its axes and for each of its rows, as a share of its width.
const axesAspect, rowAspect = 0.2, 0.04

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
			page.notef("In %s loop, %s %s: %s.", loop, row.Label(), row.Status, row.Note)
		}
	}
	page.addCheapest(measured, true, loopTitles[loop]+", from logs")
	page.addCheapest(measured, false, loopTitles[loop]+", with a model")
	return measured
}

// addCheapest states the least cost within delta, among the methods that do or do not work from logs alone.
func (page *Page) addCheapest(rows []compare.Row, fromLogs bool, label string) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row compare.Row) bool {
		return !row.Held || row.Model == compare.None || row.Model.FromLogs() != fromLogs
	})
	if len(rows) == 0 {
		return
	}
	best := slices.MinFunc(rows, func(a, b compare.Row) int { return cmp.Compare(a.Cost, b.Cost) })
	page.Facts = append(page.Facts, Fact{
		Label: label, Value: fmt.Sprintf("%.4g", best.Cost),
		Detail: fmt.Sprintf("the least cost within delta: %s, at a risk of %s", rowName(best), percent(best.Risk)),
	})
}

// plottedRisk returns a row's risk and its interval. With several constraints it is that of the worst, over its delta.
func plottedRisk(row compare.Row) (risk, low, high float64) {
	if len(row.Constraints) < 2 {
		return row.Risk, row.Interval[0], row.Interval[1]
	}
	c := slices.MaxFunc(row.Constraints, func(a, b system.ConstraintRisk) int {
		return cmp.Compare(a.Risk/a.Delta, b.Risk/b.Delta)
	})
	return c.Risk / c.Delta, c.Interval[0] / c.Delta, c.Interval[1] / c.Delta
}

// rowName is a row's label, with a mark if it was starved.
func rowName(row compare.Row) string {
	if row.Starved {
		return row.Label() + ", starved"
	}
	return row.Label()
}

var modelMarks = map[compare.Model]figure.Points{
	compare.Logs:    {Shape: figure.Diamond, Color: figure.Hue(0), Label: "from logs"},
	compare.Learned: {Shape: figure.Dot, Color: figure.Hue(0), Label: "learned model"},
	compare.Linear:  {Shape: figure.Ring, Color: figure.Hue(3), Label: "linear model"},
	compare.None:    {Shape: figure.Diamond, Color: figure.Grey, Label: "no model"},
	compare.True:    {Shape: figure.Dot, Color: figure.Hue(1), Label: "true model"},
	compare.Nominal: {Shape: figure.Ring, Color: figure.Hue(2), Label: "nominal model"},
}

// rankingPanels draws the costs and the risks of one loop. Each method has a line of its own, the cheapest on top,
// so that no label covers another however close the results are.
func rankingPanels(p *problem.Problem, rows []compare.Row) []figure.Panel {
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b compare.Row) int { return cmp.Compare(b.Cost, a.Cost) })
	title := loopTitles[rows[0].Loop]
	costs := figure.Panel{Title: title + ": cost", X: figure.Axis{Label: "cost"}}
	risks := riskGround(p)
	risks.Title = title + ": risk"
	for i, row := range rows {
		risk, low, high := plottedRisk(row)
		risks.X.Span.Add(1.15 * high)
		addInterval(&risks, row, float64(i), risk, [2]float64{low, high})
		addInterval(&costs, row, float64(i), row.Cost, row.CostInterval)
		costs.Y.Names = append(costs.Y.Names, rowName(row))
	}
	risks.Y.Names = make([]string, len(rows)) // the same lines, without their labels
	return []figure.Panel{costs, risks}
}

// riskGround returns an empty panel of risks, shaded beyond delta.
func riskGround(p *problem.Problem) figure.Panel {
	panel := figure.Panel{X: figure.Axis{Label: "risk", Root: true, Span: figure.SpanOf(0, 0.001)}}
	if len(p.Constraints) == 0 {
		return panel
	}
	delta := p.Constraints[0].Delta
	if len(p.Constraints) > 1 {
		delta, panel.X.Label = 1, "risk over delta"
	}
	panel.X.Span.Add(2 * delta)
	beyond := figure.Rectangle(delta, math.Inf(1), math.Inf(-1), math.Inf(1))
	panel.Add(figure.Area{Rings: [][]figure.XY{beyond}, Fill: figure.Faded(figure.Red, 0.04)})
	panel.Add(figure.Upright(delta, figure.Red, "delta"))
	return panel
}

func addInterval(panel *figure.Panel, row compare.Row, line, value float64, interval [2]float64) {
	mark := modelMarks[cmp.Or(row.Model, compare.Logs)]
	mark.At, mark.Radius = single(value, line), 3.5
	mark.Color = cmp.Or(mark.Color, figure.Ink)
	ends := segment(interval[0], line, interval[1], line)
	panel.Add(figure.Line{Points: ends, Color: mark.Color, Width: 1.2}, mark)
}

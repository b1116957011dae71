package report

import (
	"fmt"
	"math"

	"example.com/planner/planner"
	"example.com/planner/report/figure"
	"example.com/planner/trajectory"
)

const (
	// A prediction's figures show its first runs and states, over their first steps.
	predictedRuns, predictedStates, predictedSteps = 3, 8, 1200
	// A band that holds less than leastCoverage of what happened is bad news.
	leastCoverage = 0.8
)

// Prediction draws a prediction and its bands over what happened. linear is a plain linear model's prediction.
func Prediction(p *planner.Prediction, linear *trajectory.Set) *Page {
	page := &Page{
		Title: "Predictions beside what happened",
		Summary: fmt.Sprintf("Each run was simulated from its first %d row(s), its controls and its exogenous signals "+
			"alone. The bands should hold %s of what happened. They are estimates, with no promise.",
			p.Warmup, percent(planner.BandLevel)),
	}
	table := Table{"Errors", [][]string{{"state", "RMSE", "RMSE of a linear model", "within the band"}}}
	linearErrors := p.RMSE(linear)
	for k, a := range p.Accuracy() {
		own, other := errorText(a.RMSE), errorText(linearErrors[k])
		table.Rows = append(table.Rows, []string{a.State, own, other, percent(a.Coverage)})
		if k < mostShown {
			page.Facts = append(page.Facts, Fact{
				Label: "RMSE of " + a.State, Value: own, Alarm: a.Coverage < leastCoverage,
				Detail: fmt.Sprintf("linear model: %s; within the band: %s", other, percent(a.Coverage)),
			})
		}
	}
	page.Details = []Table{table}
	for run := 0; run < p.Runs.Len() && len(page.Figures) < predictedRuns; run++ {
		if p.Runs.Length(run) >= p.Warmup {
			page.Figures = append(page.Figures, predictionFigure(p, linear, run, len(page.Figures)+1))
		}
	}
	return page
}

func errorText(rmse float64) string {
	if math.IsInf(rmse, 0) {
		return "diverged"
	}
	return fmt.Sprintf("%.3g", rmse)
}

func predictionFigure(p *planner.Prediction, linear *trajectory.Set, run, ordinal int) figure.Figure {
	states, last := min(len(p.Runs.StateNames), predictedStates), min(p.Runs.Length(run), p.Warmup+predictedSteps)
	f := figure.Figure{
		Name: fmt.Sprintf("prediction-%d", ordinal), Title: fmt.Sprintf("Run %s", p.Runs.IDs[run]),
		Columns: 2, Aspect: 0.5,
		Caption: fmt.Sprintf("Steps 0 to %d of %d, for %d of %d state(s). An error is a prediction less what happened.",
			last, p.Runs.Length(run), states, len(p.Runs.StateNames)),
	}
	if states == 1 {
		f.Columns, f.Aspect = 1, 0.3
	}
	for k, name := range p.Runs.StateNames[:states] {
		value := func(set *trajectory.Set, t int) float64 { return set.State(t, k)[run] }
		miss := func(set *trajectory.Set, t int) float64 { return p.Miss(set, t, k, run) }
		f.Panels = append(f.Panels,
			predictionPanel(p, linear, name, last, value),
			predictionPanel(p, linear, "error in "+name, last, miss))
	}
	return f
}

// predictionPanel draws one reading of each set up to the last step. The linear model, which may diverge, sets no
// scale.
func predictionPanel(
	p *planner.Prediction, linear *trajectory.Set, label string, last int, read func(*trajectory.Set, int) float64,
) figure.Panel {
	line := func(set *trajectory.Set, first int) (points []figure.XY) {
		for t := first; t <= last; t++ {
			points = append(points, figure.XY{X: float64(t), Y: read(set, t)})
		}
		return points
	}
	from, faint := p.Warmup-1, figure.Faded(figure.Hue(1), 0.5)
	happened, band := line(p.Runs, 0), figure.Between(line(p.Low, from), line(p.High, from))
	var span figure.Span
	for _, point := range append(happened, band...) {
		span.Add(point.Y)
	}
	return figure.Panel{
		X: figure.Axis{Label: "step", Whole: true, Span: figure.SpanOf(0, float64(last))},
		Y: figure.Axis{Label: label, Span: span.Padded(0.1)},
		Marks: []figure.Mark{
			figure.Area{
				Rings: [][]figure.XY{band}, Fill: figure.Faded(figure.Hue(0), 0.22),
				Label: percent(planner.BandLevel) + " band",
			},
			figure.Line{Points: line(linear, from), Color: faint, Width: 0.7, Label: "linear model"},
			figure.Line{Points: happened, Color: figure.Ink, Width: 1, Label: "what happened"},
			figure.Line{Points: line(p.Median, from), Color: figure.Hue(0), Width: 1, Label: "predicted"},
		},
	}
}

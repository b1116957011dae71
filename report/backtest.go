package report

import (
	"fmt"

	"example.com/planner/internal/binomial"
	"example.com/planner/planner"
	"example.com/planner/report/figure"
)

func backtestFigure(failures []planner.Failures) figure.Figure {
	const panelWidth = 400
	tests := failures[:min(len(failures), mostShown)]
	f := figure.Figure{
		Name: "backtest", Title: "Back-test on held-out runs",
		Columns: min(len(tests), 3), Aspect: 0.8, Width: min(panelWidth*float64(len(tests)), fullWidth),
		Caption: "Logged runs were rated without their own scenario, grouped by that rating, " +
			"and set against what happened to them. " +
			"A bar wholly above the diagonal means that the ratings were too hopeful. Both scales are square roots.",
	}
	for _, test := range tests {
		f.Panels = append(f.Panels, backtestPanel(test))
	}
	return f
}

func backtestPanel(test planner.Failures) figure.Panel {
	const level = 0.95
	panel := figure.Panel{Title: test.Constraint, X: shareAxis("risk as rated"), Y: shareAxis("share that failed")}
	panel.Add(figure.Line{Points: segment(0, 0, 1, 1), Color: figure.Grey, Width: 1, Dashed: true, Label: "as rated"})
	var notes figure.Notes
	for _, bin := range test.Bins {
		at := figure.XY{X: bin.Rated, Y: float64(bin.Failed) / float64(bin.Runs)}
		low, high := binomial.Interval(bin.Failed, bin.Runs, level)
		panel.Add(
			figure.Line{Points: segment(at.X, low, at.X, high), Color: figure.Hue(0), Label: percent(level) + " interval"},
			figure.Points{At: []figure.XY{at}, Color: figure.Hue(0), Radius: 3.6, Label: "held-out runs"})
		notes = append(notes, figure.Note{At: at, Text: fmt.Sprintf("%d of %d", bin.Failed, bin.Runs), Color: figure.Ink})
	}
	panel.Add(notes)
	return panel
}

// bandsTable sets the model's bands beside held-out runs.
func bandsTable(test *planner.Backtest) Table {
	title := fmt.Sprintf("Held-out runs: each band should hold %s of them", percent(test.Expected))
	table := Table{title, [][]string{{"state", "step", "runs within the band", "error over the state's spread"}}}
	for _, band := range test.Bands {
		row := []string{band.State, fmt.Sprint(band.Step), percent(band.Coverage), percent(band.Error)}
		table.Rows = append(table.Rows, row)
	}
	return table
}

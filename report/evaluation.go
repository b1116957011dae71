package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/planner/internal/progress"
	"example.com/planner/policy"
	"example.com/planner/report/figure"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Evaluation reports e, which s.Evaluate returned for m and o. It simulates a few more runs to draw.
func Evaluation(
	ctx context.Context, s *system.System, m *policy.Mixed, o system.EvaluateOptions, e *system.Evaluation,
) (page *Page, err error) {
	if o.Problem == nil {
		if o.Problem, err = s.ProblemOf(m); err != nil {
			return nil, err
		}
	}
	o = toDraw(o, m.Horizon())
	page = measuredPage(s, e, m.Constraints)
	if m.Closed() {
		runs, err := drawRuns(ctx, s, m, o)
		if err != nil {
			return nil, err
		}
		return page, page.addBehaviour(ctx, o.Problem, []Group{{"the policy", figure.Hue(0), runs}}, "Simulated runs.")
	}
	groups := entryGroups(m)
	for i := range groups {
		alone := &policy.Mixed{Controls: m.Controls, Mixture: []policy.Entry{{Weight: 1, U: m.Mixture[i].U}}}
		if groups[i].Runs, err = drawRuns(ctx, s, alone, o); err != nil {
			return nil, err
		}
	}
	page.Details = []Table{mixtureTable(m)}
	return page, page.addBehaviour(ctx, o.Problem, groups, "Simulated runs of each plan of the mixture.")
}

func drawRuns(
	ctx context.Context, s *system.System, m *policy.Mixed, o system.EvaluateOptions,
) (*trajectory.Set, error) {
	c, err := s.Follow(m, o.Problem.Horizon)
	if err != nil {
		return nil, err
	}
	return s.Paths(progress.With(ctx, nil), c, o)
}

// toDraw returns the options for a picture's runs. horizon is that of the policy.
func toDraw(o system.EvaluateOptions, horizon int) system.EvaluateOptions {
	o.Problem = o.Problem.Clone()
	o.Problem.Horizon = cmp.Or(o.Problem.Horizon, horizon)
	o.Trials = min(cmp.Or(o.Trials, system.DefaultTrials), RunsToDraw(o.Problem))
	return o
}

// measuredPage states an evaluation, beside what the policy promised.
func measuredPage(s *system.System, e *system.Evaluation, promised []policy.Constraint) *Page {
	page := &Page{
		Title: "Policy on " + s.Name,
		Summary: fmt.Sprintf("Measured on %d simulated runs, with %.6g%% intervals. "+
			"They hold for the real system as far as the simulator is true to it.", e.Trials, 100*e.Confidence),
		Facts: []Fact{{Label: "Measured cost", Value: number(e.Cost), Detail: between(e.CostInterval, number)}},
	}
	if e.Estimate != nil {
		return estimatedPage(page, e)
	}
	for _, c := range e.Constraints {
		page.Facts = append(page.Facts, Fact{
			Label: fmt.Sprintf("Measured risk of “%s”", c.Name), Value: percent(c.Risk), Alarm: c.Verdict() == system.Broken,
			Detail: fmt.Sprintf("%s; delta is %s: %s", between(c.Interval, percent), percent(c.Delta), c.Verdict()),
		})
	}
	if e.Diverged > 0 {
		page.notef("%d runs had no finite cost. They count as failures, and the mean cost leaves them out.", e.Diverged)
	}
	if len(e.Constraints) > 0 {
		page.Figures = append(page.Figures, riskFigure(e, promised))
	}
	return page
}

// EstimateWords says what a figure from a learned model is worth.
func EstimateWords(e *system.Estimate) string {
	words := fmt.Sprintf("Estimates with no promise, from a learned model with the noise of %d logged runs.",
		e.Scenarios)
	if e.Outside > 0 {
		words += fmt.Sprintf(" %s of the trials left the data, where the model only guesses.", percent(e.Outside))
	}
	return words
}

// estimatedPage states an evaluation on a learned model, with no interval or verdict to read as a promise.
func estimatedPage(page *Page, e *system.Evaluation) *Page {
	page.Summary = EstimateWords(e.Estimate)
	page.Facts = []Fact{{Label: "Estimated cost", Value: number(e.Cost)}}
	for _, c := range e.Constraints {
		page.Facts = append(page.Facts, Fact{
			Label: fmt.Sprintf("Estimated risk of “%s”", c.Name), Value: percent(c.Risk),
			Alarm: c.Risk > c.Delta, Detail: "delta is " + percent(c.Delta),
		})
	}
	return page
}

func riskFigure(e *system.Evaluation, promised []policy.Constraint) figure.Figure {
	f := figure.Figure{
		Name: "risk", Title: "Risk", Columns: 1, Aspect: 0.15,
		Caption: "The share of runs that failed each constraint, with its exact interval.",
	}
	for _, c := range e.Constraints[:min(len(e.Constraints), mostShown)] {
		f.Panels = append(f.Panels, riskPanel(c, promised))
	}
	return f
}

// riskPanel draws a measured risk on line 0, and what the policy promised for it, if anything, on line 1.
func riskPanel(c system.ConstraintRisk, promised []policy.Constraint) figure.Panel {
	panel := figure.Panel{Title: c.Name, X: figure.Axis{Label: "risk"}, Y: figure.Axis{Names: []string{"measured"}}}
	panel.Add(
		figure.Upright(c.Delta, figure.Red, "delta"),
		figure.Line{Points: segment(c.Interval[0], 0, c.Interval[1], 0), Color: figure.Hue(0), Width: 2},
		figure.Points{At: single(c.Risk, 0), Color: figure.Hue(0), Radius: 4, Label: "measured, with its interval"})
	most := max(c.Delta, c.Interval[1])
	if k := slices.IndexFunc(promised, func(p policy.Constraint) bool { return p.Name == c.Name }); k >= 0 {
		estimate := promised[k].Risk
		bound := *cmp.Or(promised[k].RiskBound, &estimate)
		most = max(most, bound)
		panel.Y.Names = append(panel.Y.Names, "from logs")
		panel.Add(figure.Line{Points: segment(estimate, 1, bound, 1), Color: figure.Grey, Width: 2})
		panel.Add(figure.Points{
			At: single(estimate, 1), Color: figure.Grey, Shape: figure.Ring, Radius: 4,
			Label: "estimated from logs, up to its bound",
		})
	}
	panel.X.Span = figure.SpanOf(-0.01*most, 1.15*most)
	return panel
}

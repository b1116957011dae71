package report

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"example.com/planner/report/figure"
	"example.com/planner/sampling/mpc"
)

// MPC reports the closed-loop trials of a named method. It draws the runs that mpc.Options.Paths kept.
func MPC(ctx context.Context, method string, r *mpc.Result) (*Page, error) {
	page := &Page{
		Title: fmt.Sprintf("%s on %s", method, r.System),
		Summary: fmt.Sprintf("A model-based controller in closed loop, measured on %d simulated trial(s) of %d steps, "+
			"with %g%% intervals.", r.Trials, r.Steps, 100*mpc.Confidence),
		Facts: []Fact{
			{Label: "Measured cost", Value: number(r.Cost), Detail: "a single trial gives no interval"},
			{Label: "Trials that succeeded", Value: percent(r.SuccessRate), Detail: between(r.SuccessInterval, percent)},
			{Label: "Trials that broke a constraint", Value: percent(r.Risk), Detail: between(r.RiskInterval, percent)},
			{
				Label: "Effective samples", Value: fmt.Sprintf("%.3g", r.EffectiveSamples),
				Detail: fmt.Sprintf("of %d in each iteration", r.Samples),
			},
		},
		Details: []Table{{"The search", [][]string{
			{"setting", "value"},
			{"weighting", r.Weighting},
			{"family", fmt.Sprint(r.Family)},
			{"rollouts of each sample", strconv.Itoa(r.Rollouts)},
			{"iterations at each step", strconv.Itoa(r.Iterations)},
			{"steps ahead", strconv.Itoa(r.Horizon)},
			{"penalty", number(r.Penalty)},
			{"rollouts in all", strconv.FormatInt(r.Health.Rollouts, 10)},
		}}},
	}
	if r.Estimate != nil {
		page.Summary = EstimateWords(r.Estimate) + " The intervals cover only the drawing of the trials."
		page.Facts[0].Label = "Estimated cost"
	} else if r.Model != "" {
		page.Summary += fmt.Sprintf(" It planned on %s.", r.Model)
	}
	if r.Diverged > 0 {
		page.notef("%d trials diverged. They count as failed, and are left out of the cost.", r.Diverged)
	}
	if r.Paths != nil {
		groups := []Group{{method, figure.Hue(0), r.Paths}}
		if err := page.addBehaviour(ctx, r.Problem, groups, fmt.Sprintf("Runs drawn: %d.", r.Paths.Len())); err != nil {
			return nil, err
		}
	}
	if r.CostInterval != nil {
		page.Facts[0].Detail = between(*r.CostInterval, number)
		page.Figures = append(page.Figures, costHistogram(r))
	}
	return page, nil
}

func costHistogram(r *mpc.Result) figure.Figure {
	const fewestBins, mostBins = 10, 50
	const halfBar = 0.46 // of a bin's width
	var span figure.Span
	for _, trial := range r.Outcomes {
		span.Add(trial.Cost)
	}
	span = span.Padded(0.001)
	bins := min(max(int(2*math.Sqrt(float64(len(r.Outcomes)))), fewestBins), mostBins)
	width := span.Size() / float64(bins)
	all, succeeded := make([]float64, bins), make([]float64, bins)
	for _, trial := range r.Outcomes {
		bin := min(max(int((trial.Cost-span.Min)/width), 0), bins-1)
		all[bin]++
		if trial.Success {
			succeeded[bin]++
		}
	}
	good := figure.Area{Fill: figure.Faded(figure.Hue(0), 0.7), Label: "succeeded"}
	bad := figure.Area{Fill: figure.Faded(figure.Red, 0.7), Label: "did not"}
	for bin := range bins {
		middle := centre(span, bin, bins)
		left, right := middle-halfBar*width, middle+halfBar*width
		good.Rings = append(good.Rings, figure.Rectangle(left, right, 0, succeeded[bin]))
		bad.Rings = append(bad.Rings, figure.Rectangle(left, right, succeeded[bin], all[bin]))
	}
	panel := figure.Panel{
		X: figure.Axis{Label: "cost", Span: span.Padded(0.04)},
		Y: figure.Axis{Label: "trials", Span: figure.SpanOf(0, 1.1*slices.Max(all)), Whole: true},
	}
	panel.Add(good, bad, figure.Upright(r.Cost, figure.Ink, "mean"), figure.Upright(r.CVaR, figure.Hue(1), "CVaR"))
	return figure.Figure{
		Name: "costs", Title: "Cost of each trial", Aspect: 0.32, Panels: []figure.Panel{panel},
		Caption: fmt.Sprintf("The CVaR is the mean cost of the worst %.3g%% of the trials.", 100*(1-mpc.TailLevel)),
	}
}

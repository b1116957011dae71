package report

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/planner/internal/progress"
	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/report/figure"
)

// deltaFactors multiply all deltas at once. Each but 1 takes a plan of its own.
var deltaFactors = []float64{0.25, 0.5, 1, 2, 4}

func tradeOffFigure(ctx context.Context, m *planner.Model, r *planner.Result) (figure.Figure, error) {
	constraints := r.Policy.Constraints
	axis, unit := figure.Axis{Label: "delta"}, constraints[0].Delta
	if len(constraints) > 1 {
		axis, unit = figure.Axis{Label: "factor on every delta"}, 1
	}
	var costs, declined []figure.XY
	prices := make([][]figure.XY, min(len(constraints), mostShown))
	for i, factor := range deltaFactors {
		if slices.ContainsFunc(constraints, func(c policy.Constraint) bool { return factor > 1 && factor*c.Delta >= 1 }) {
			break
		}
		other, err := planScaled(progress.With(ctx, nil), m, r, factor)
		if err != nil {
			return figure.Figure{}, err
		}
		progress.Report(ctx, "planning at other deltas", i+1, len(deltaFactors))
		axis.Span.Add(0, 1.05*factor*unit)
		if other == nil {
			declined = append(declined, figure.XY{X: factor * unit})
			continue
		}
		costs = append(costs, figure.XY{X: factor * unit, Y: other.Cost})
		for k := range prices {
			prices[k] = append(prices[k], figure.XY{X: factor * unit, Y: perPoint(other.Constraints[k].Price)})
		}
	}
	price := figure.Panel{Title: "Price of risk", X: axis, Y: figure.Axis{Label: "cost saved per percentage point"}}
	price.Add(figure.Level(0, figure.Faded(figure.Grey, 0.5), ""))
	for k, points := range prices {
		c, color := constraints[k], figure.Hue(k+2)
		price.Add(
			figure.Line{Points: points, Color: color, Label: fmt.Sprintf("price in “%s”", c.Name)},
			figure.Points{At: points, Color: color},
			policyMark(unit, perPoint(c.Price), ""))
	}
	return figure.Figure{
		Name: "cost-against-delta", Title: "What safety costs", Aspect: 0.7,
		Panels: []figure.Panel{costPanel(r.Policy, axis, unit, costs, declined), price},
		Caption: "Each dot is a separate solve from the same logs. " +
			"The price of risk is the linear program's dual value: the slope of the cost at that delta.",
	}, nil
}

// planScaled returns the policy with every delta multiplied, or nil if the planner declines.
func planScaled(ctx context.Context, m *planner.Model, r *planner.Result, factor float64) (*policy.Mixed, error) {
	if factor == 1 {
		return r.Policy, nil
	}
	p := r.Problem.Clone()
	for k := range p.Constraints {
		p.Constraints[k].Delta *= factor
	}
	other, err := m.Plan(ctx, p)
	if _, declined := errors.AsType[*planner.InfeasibleError](err); declined {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return other.Policy, nil
}

// costPanel draws the costs, and the tangent that the duals give at the policy, which stands at x = unit.
func costPanel(m *policy.Mixed, axis figure.Axis, unit float64, costs, declined []figure.XY) figure.Panel {
	span, slope := figure.Span{}, 0.0
	widen(&span, costs)
	for _, c := range m.Constraints {
		slope -= c.Price * c.Delta
	}
	panel := figure.Panel{Title: "Cost against delta", X: axis, Y: figure.Axis{Label: "cost", Span: span.Padded(0.15)}}
	const half = 0.7 // of the tangent, in units
	tangent := segment((1-half)*unit, m.Cost-half*slope, (1+half)*unit, m.Cost+half*slope)
	panel.Add(
		figure.Line{Points: tangent, Color: figure.Faded(figure.Hue(1), 0.45), Width: 5, Label: "slope from the duals"},
		figure.Line{Points: costs, Color: figure.Hue(0), Label: "cost"},
		figure.Points{At: costs, Color: figure.Hue(0)},
		policyMark(unit, m.Cost, "this policy"))
	if len(declined) > 0 {
		for i := range declined {
			declined[i].Y = span.Padded(0.08).Max
		}
		panel.Add(figure.Points{At: declined, Color: figure.Red, Shape: figure.Cross, Label: "declined"})
	}
	return panel
}

package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/planner/planner"
	"example.com/planner/report/figure"
)

// mostDots is how many candidates a panel draws.
const mostDots = 2500

func cloudFigure(r *planner.Result) figure.Figure {
	f := figure.Figure{
		Name: "candidates", Title: "Candidates in cost and risk", Columns: 2, Aspect: 0.8,
		Caption: "Candidates that were plainly too dear or too risky got few replays, which is why they fall in stripes. " +
			"Finalists get a bound on their risk. A mixture of two lies on the line between them, so the cheapest " +
			"mixtures form the lower edge, and the policy is where that edge meets delta. The left panel's risk is on a square-root scale.",
	}
	if len(r.Problem.Constraints) > 1 {
		f.Caption += " Each edge ignores the other constraints, so the policy may lie above it."
	}
	for k := range min(len(r.Problem.Constraints), mostShown) {
		f.Panels = append(f.Panels, cloudPanels(r, k)...)
	}
	return f
}

// cloudPanels draws all candidates for one constraint, and then the neighbourhood of the policy.
func cloudPanels(r *planner.Result, k int) []figure.Panel {
	var all, bounds, margins []figure.XY
	for _, rating := range r.Ratings {
		all = append(all, figure.XY{X: rating.Risk[k], Y: rating.Cost})
		if rating.Bound != nil {
			bounds = append(bounds, figure.XY{X: rating.Bound[k], Y: rating.Cost})
			margins = append(margins, all[len(all)-1], bounds[len(bounds)-1], figure.XY{X: math.NaN()})
		}
	}
	c := r.Policy.Constraints[k]
	chosen := figure.XY{X: *cmp.Or(c.RiskBound, &c.Risk), Y: r.Policy.Cost}
	var entries []figure.Mark
	risks, costs := figure.SpanOf(0, 2.5*c.Delta), figure.SpanOf(chosen.Y)
	for i, g := range entryGroups(r.Policy) {
		if rating, found := ratingOf(r, i); found {
			at := figure.XY{X: rating.Bound[k], Y: rating.Cost}
			risks.Add(1.25 * at.X)
			entries = append(entries, figure.Points{At: []figure.XY{at}, Color: g.Color, Radius: 4.2, Label: g.Label})
		}
	}
	edge := lowerEdge(bounds)
	for _, corner := range edge {
		if corner.X <= risks.Max {
			costs.Add(corner.Y)
		}
	}
	costs.Add(costs.Max + max(costs.Size(), math.Abs(chosen.Y)/10)/2)

	whole := figure.Panel{Title: "All candidates", X: figure.Axis{Span: figure.SpanOf(0, 1.04), Root: true}}
	near := figure.Panel{Title: "Near the policy", X: figure.Axis{Span: figure.SpanOf(0, min(risks.Max, 1.02))}, Y: figure.Axis{Span: costs.Padded(0.12)}}
	whole.Add(figure.Points{At: thin(all), Color: figure.Faded(figure.Grey, 0.3), Radius: 1.4, Label: "candidate, at its estimate"})
	inView := func(points []figure.XY) []figure.XY {
		return thin(slices.DeleteFunc(slices.Clone(points), func(p figure.XY) bool { return p.X > risks.Max || p.Y > near.Y.Span.Max }))
	}
	near.Add(figure.Points{At: inView(all), Color: figure.Faded(figure.Grey, 0.45), Radius: 1.8})
	if c.RiskBound != nil {
		near.Add(figure.Line{Points: margins, Color: figure.Grey, Width: 0.8},
			figure.Points{At: inView(bounds), Color: figure.Ink, Shape: figure.Ring, Radius: 2.6, Label: "finalist, at its bound"})
	}
	panels := []figure.Panel{whole, near}
	for i := range panels {
		panel := &panels[i]
		panel.X.Label, panel.Y.Label = fmt.Sprintf("risk of “%s”", c.Name), "cost"
		panel.Add(figure.Upright(c.Delta, figure.Red, "delta"), figure.Line{Points: subdivided(edge), Color: figure.Ink, Width: 1.3, Label: "cheapest mixtures"})
		panel.Add(entries...)
		panel.Add(figure.Points{At: []figure.XY{chosen}, Color: figure.Ink, Shape: figure.Diamond, Radius: 3.6, Label: "policy"})
	}
	return panels
}

// ratingOf finds the finalist behind an entry of the policy. Plans that the planner made have no name to find them by.
func ratingOf(r *planner.Result, entry int) (planner.Rating, bool) {
	for _, rating := range r.Ratings {
		if rating.Bound != nil && rating.Candidate != nil && rating.Candidate.Value() == r.Policy.Mixture[entry].Candidate {
			return rating, true
		}
	}
	return planner.Rating{}, false
}

// subdivided adds points along each segment, which bends on a square-root scale.
func subdivided(line []figure.XY) (points []figure.XY) {
	const parts = 16
	for i := 1; i < len(line); i++ {
		a, b := line[i-1], line[i]
		for part := range parts + 1 {
			points = append(points, figure.XY{X: a.X + (b.X-a.X)*float64(part)/parts, Y: a.Y + (b.Y-a.Y)*float64(part)/parts})
		}
	}
	return points
}

// thin returns at most mostDots of the points, evenly picked.
func thin(points []figure.XY) []figure.XY {
	picked := make([]figure.XY, min(len(points), mostDots))
	for i := range picked {
		picked[i] = points[i*len(points)/len(picked)]
	}
	return picked
}

// lowerEdge returns the corners of the lower convex hull, from the leftmost point down to the lowest.
func lowerEdge(points []figure.XY) (edge []figure.XY) {
	for _, p := range slices.SortedFunc(slices.Values(points), func(a, b figure.XY) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) }) {
		if len(edge) > 0 && p.Y >= edge[len(edge)-1].Y {
			continue
		}
		for n := len(edge); n >= 2; n-- {
			a, b := edge[n-2], edge[n-1]
			if (b.X-a.X)*(p.Y-a.Y) > (b.Y-a.Y)*(p.X-a.X) {
				break
			}
			edge = edge[:n-1]
		}
		edge = append(edge, p)
	}
	return edge
}

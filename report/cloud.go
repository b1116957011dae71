package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/report/figure"
)

// mostDots is how many candidates a panel draws.
const mostDots = 2500

func cloudFigure(r *planner.Result) figure.Figure {
	f := figure.Figure{
		Name: "candidates", Title: "Candidates in cost and risk", Columns: 2, Aspect: 0.8,
		Caption: "Candidates that were plainly too costly or too risky got few replays, " +
			"which is why they fall in stripes. " +
			"Finalists get a bound on their risk. A mixture of two lies on the line between them, so the cheapest " +
			"mixtures form the lower edge, and the policy is where that edge meets delta. " +
			"The left panel's risk is on a square-root scale.",
	}
	if len(r.Problem.Constraints) > 1 {
		f.Caption += " Each edge ignores the other constraints, so the policy may lie above it."
	}
	for k := range min(len(r.Problem.Constraints), mostShown) {
		f.Panels = append(f.Panels, cloudPanels(r, k)...)
	}
	return f
}

// cloud is the candidates as points of risk and cost, for one constraint.
type cloud struct {
	constraint        policy.Constraint
	estimates, bounds []figure.XY
	// margins joins each finalist's estimate to its bound.
	margins []figure.XY
	// edge is the cheapest mixtures, and entries the members of the one that was chosen.
	edge    []figure.XY
	entries []figure.Points
	chosen  figure.XY
}

func cloudOf(r *planner.Result, k int) cloud {
	c := cloud{constraint: r.Policy.Constraints[k]}
	c.chosen = figure.XY{X: *cmp.Or(c.constraint.RiskBound, &c.constraint.Risk), Y: r.Policy.Cost}
	for _, rating := range r.Ratings {
		estimate := figure.XY{X: rating.Risk[k], Y: rating.Cost}
		c.estimates = append(c.estimates, estimate)
		if rating.Bound != nil {
			bound, gap := figure.XY{X: rating.Bound[k], Y: rating.Cost}, figure.XY{X: math.NaN()}
			c.bounds = append(c.bounds, bound)
			c.margins = append(c.margins, estimate, bound, gap)
		}
	}
	c.edge = lowerEdge(c.bounds)
	for i, g := range entryGroups(r.Policy) {
		if rating, found := ratingOf(r, i); found {
			at := single(rating.Bound[k], rating.Cost)
			c.entries = append(c.entries, figure.Points{At: at, Color: g.Color, Radius: 4.2, Label: g.Label})
		}
	}
	return c
}

// cloudPanels draws all candidates for one constraint, and then the neighbourhood of the policy.
func cloudPanels(r *planner.Result, k int) []figure.Panel {
	c := cloudOf(r, k)
	panels := []figure.Panel{c.whole(), c.nearPolicy()}
	for i := range panels {
		panel := &panels[i]
		panel.X.Label, panel.Y.Label = fmt.Sprintf("risk of “%s”", c.constraint.Name), "cost"
		panel.Add(figure.Upright(c.constraint.Delta, figure.Red, "delta"))
		panel.Add(figure.Line{Points: subdivided(c.edge), Color: figure.Ink, Width: 1.3, Label: "cheapest mixtures"})
		for _, entry := range c.entries {
			panel.Add(entry)
		}
		panel.Add(policyMark(c.chosen.X, c.chosen.Y, "policy"))
	}
	return panels
}

func (c cloud) whole() figure.Panel {
	panel := figure.Panel{Title: "All candidates", X: shareAxis("")}
	panel.Add(figure.Points{
		At: thin(c.estimates), Color: figure.Faded(figure.Grey, 0.3), Radius: 1.4, Label: "candidate, at its estimate",
	})
	return panel
}

// neighbourhood returns the risks and costs that hold delta, the policy's entries and the edge between them.
func (c cloud) neighbourhood() (risks, costs figure.Span) {
	const deltasShown, roomPastEntry = 2.5, 1.25
	risks = figure.SpanOf(0, deltasShown*c.constraint.Delta)
	for _, entry := range c.entries {
		risks.Add(roomPastEntry * entry.At[0].X)
	}
	costs = figure.SpanOf(c.chosen.Y)
	for _, corner := range c.edge {
		if corner.X <= risks.Max {
			costs.Add(corner.Y)
		}
	}
	height := max(costs.Size(), math.Abs(c.chosen.Y)/10) // a flat edge still needs some
	costs.Add(costs.Max + height/2)
	return risks, costs.Padded(0.12)
}

func (c cloud) nearPolicy() figure.Panel {
	risks, costs := c.neighbourhood()
	panel := figure.Panel{
		Title: "Near the policy",
		X:     figure.Axis{Span: figure.SpanOf(0, min(risks.Max, 1.02))},
		Y:     figure.Axis{Span: costs},
	}
	isBeyond := func(p figure.XY) bool { return p.X > risks.Max || p.Y > costs.Max }
	inView := func(points []figure.XY) []figure.XY { return thin(slices.DeleteFunc(slices.Clone(points), isBeyond)) }
	panel.Add(figure.Points{At: inView(c.estimates), Color: figure.Faded(figure.Grey, 0.45), Radius: 1.8})
	if c.constraint.RiskBound != nil {
		panel.Add(figure.Line{Points: c.margins, Color: figure.Grey, Width: 0.8})
		panel.Add(figure.Points{
			At: inView(c.bounds), Color: figure.Ink, Shape: figure.Ring, Radius: 2.6, Label: "finalist, at its bound",
		})
	}
	return panel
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
	leftToRight := func(a, b figure.XY) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) }
	for _, p := range slices.SortedFunc(slices.Values(points), leftToRight) {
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

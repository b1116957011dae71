package report

import (
	"context"
	"math"
	"slices"

	"example.com/planner/problem"
	"example.com/planner/report/figure"
)

// timeGround returns an empty panel for one state over time, with the regions that limit it.
func timeGround(ctx context.Context, p *problem.Problem, state string, groups []Group) (figure.Panel, error) {
	var span figure.Span
	for _, g := range groups {
		widen(&span, g.state(state).quantiles(bandLevels[0], bandLevels[len(bandLevels)-1])...)
	}
	horizon := float64(p.Horizon)
	panel := figure.Panel{Title: state, X: figure.Axis{Span: figure.SpanOf(0, 1.03*horizon), Whole: true}}
	var limits []float64
	for _, r := range regionsOf(p) {
		if !r.reads(state) || r.role == avoid && len(r.states) > 1 {
			continue
		}
		cuts, err := cutsOf(ctx, p, r, state, span, groups[0])
		if err != nil {
			return panel, err
		}
		var rings [][]figure.XY
		for _, c := range cuts {
			from, to := c.extent(r.role, horizon)
			for _, part := range c.parts {
				rings = append(rings, figure.Rectangle(from, to, part[0], part[1]))
				limits = append(limits, part[:]...)
			}
		}
		area := r.area(rings)
		if len(cuts) > 1 {
			area.Edge = figure.Color{}
		}
		panel.Add(area)
	}
	admit(&span, limits...)
	panel.Y.Span = span.Padded(0.08)
	return panel, nil
}

// cut is the values of a state that a region shades, over a stretch of steps.
type cut struct {
	first, last int
	parts       []problem.Interval
}

// extent returns where a cut is drawn along the steps. A goal at one step is as wide whatever the horizon.
func (c cut) extent(role role, horizon float64) (from, to float64) {
	const goalsAcross = 40
	margin := 0.5
	if c.first == c.last && role == reach {
		margin = horizon / (2 * goalsAcross)
	}
	return float64(c.first) - margin, float64(c.last) + margin
}

// cutsOf returns the shadow of a shape.
// An expression is tested around the span, with the other states at the group's medians.
func cutsOf(ctx context.Context, p *problem.Problem, r region, state string, span figure.Span, g Group) ([]cut, error) {
	first, last := r.window(p.Horizon)
	if r.shaped() {
		extent := r.extent(state)
		shift := r.turns(p, state, g.state(state).at(min(last, g.Runs.Steps))[0])
		low, high := extent[0]+shift, extent[1]+shift
		parts := []problem.Interval{{low, high}}
		if r.role == stay {
			parts = []problem.Interval{{math.Inf(-1), low}, {high, math.Inf(1)}}
		}
		return []cut{{first, last, parts}}, nil
	}
	const cells = 1024
	grid, steps := span.Padded(1.5), g.state(state).shown()
	medians := map[string][]figure.XY{}
	for _, name := range r.states {
		medians[name] = g.state(name).quantiles(0.5)[0]
	}
	value := func(name string, i int) float64 {
		if name == state {
			return centre(grid, i%cells, cells)
		}
		return medians[name][i/cells].Y
	}
	shaded, err := r.shade(ctx, p, probes{cells * len(steps), value, func(i int) int { return steps[i/cells] }})
	var cuts []cut
	for row, t := range steps {
		if t < first || t > last {
			continue
		}
		c := cut{first: max(steps[max(row-1, 0)]+1, first), last: t}
		isShaded := func(column, _ int) bool { return shaded[row*cells+column] }
		for _, ring := range figure.Cells(grid, grid, cells, 1, isShaded) {
			c.parts = append(c.parts, problem.Interval{ring[0].X, ring[1].X})
		}
		if n := len(cuts); n > 0 && slices.Equal(cuts[n-1].parts, c.parts) {
			cuts[n-1].last = t
		} else {
			cuts = append(cuts, c)
		}
	}
	return cuts, err
}

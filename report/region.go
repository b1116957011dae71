package report

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/problem"
	"example.com/planner/report/figure"
)

// role is the list of a constraint that a region is in.
type role int

const (
	avoid role = iota
	stay
	reach
)

// region is one region of a problem, with the states that it reads.
// They are in the problem's order, unless it has axes of its own.
type region struct {
	problem.Region
	role   role
	states []string
}

func regionsOf(p *problem.Problem) (regions []region) {
	for _, c := range p.Constraints {
		for role, list := range [][]problem.Region{avoid: c.Avoid, stay: c.Stay, reach: c.Reach} {
			for _, r := range list {
				regions = append(regions, newRegion(p, r, role))
			}
		}
	}
	return regions
}

func newRegion(p *problem.Problem, r problem.Region, list int) region {
	out := region{Region: r, role: role(list)}
	if r.Ball != nil || r.Polygon != nil {
		out.states = r.Axes()
		return out
	}
	alone := &problem.Problem{
		States: p.States, Controls: p.Controls, Constraints: []problem.Constraint{{Stay: []problem.Region{r}}},
	}
	for _, k := range score.StatesRead(alone) {
		out.states = append(out.states, p.States[k])
	}
	return out
}

func (r region) shaped() bool { return r.Axes() != nil }

func (r region) reads(state string) bool { return slices.Contains(r.states, state) }

// window returns the first and last step at which the region counts.
func (r region) window(horizon int) (first, last int) {
	switch {
	case r.Steps != nil:
		return r.Steps[0], r.Steps[1]
	case r.role == reach:
		return horizon, horizon
	}
	return 1, horizon
}

// extent returns the range of a polygon, ball or box along one state.
func (r region) extent(state string) problem.Interval {
	switch k := slices.Index(r.states, state); {
	case k < 0:
		return problem.Interval{math.Inf(-1), math.Inf(1)}
	case r.Ball != nil:
		return problem.Interval{r.Ball.Center[k] - r.Ball.Radius, r.Ball.Center[k] + r.Ball.Radius}
	case r.Polygon != nil:
		var span figure.Span
		for _, vertex := range r.Polygon.Vertices {
			span.Add(vertex[k])
		}
		return problem.Interval{span.Min, span.Max}
	}
	return r.Box[state]
}

// turns returns the whole turns that bring a region nearest to a value of an angle, and 0 for another state.
func (r region) turns(p *problem.Problem, state string, near float64) float64 {
	extent := r.extent(state)
	shift := p.Period(state) * math.Round((near-(extent[0]+extent[1])/2)/p.Period(state))
	if !p.IsAngle(state) || math.IsNaN(shift) || math.IsInf(shift, 0) {
		return 0
	}
	return shift
}

// area returns the mark of some rings of the region. For a stay region they cover what is outside it.
func (r region) area(rings [][]figure.XY) figure.Area {
	switch r.role {
	case avoid:
		return figure.Area{Rings: rings, Fill: figure.Faded(figure.Grey, 0.3), Edge: figure.Grey, Label: "avoid"}
	case stay:
		return figure.Area{Rings: rings, Fill: figure.Faded(figure.Red, 0.09), Label: "out of bounds"}
	}
	return figure.Area{Rings: rings, Fill: figure.Faded(figure.Green, 0.16), Edge: figure.Green, Label: "reach"}
}

// probes are the points at which a region is tested.
type probes struct {
	count int
	// value gives a state that the region reads.
	value func(state string, point int) float64
	step  func(point int) int
}

// shade returns, for each of some points, whether area should cover it.
func (r region) shade(ctx context.Context, p *problem.Problem, at probes) ([]bool, error) {
	g := vexpr.NewGraph()
	x, t := g.Inputs(len(p.States), vexpr.PerLane), g.Input(vexpr.PerLane)
	out := g.Final(score.New(g, p).Inside(r.Region, x, t))
	program := vexpr.Compile[float64](g)
	job := program.NewJob(1, at.count, 0)
	steps, inside := make([]float64, at.count), make([]float64, at.count)
	for k, name := range p.States {
		column := inside // never read
		if r.reads(name) {
			column = make([]float64, at.count)
			for i := range column {
				column[i] = at.value(name, i)
			}
		}
		job.Bind(x[k], vexpr.View[float64]{Data: column})
	}
	for i := range steps {
		steps[i] = float64(at.step(i))
	}
	job.Bind(t, vexpr.View[float64]{Data: steps})
	job.Receive(out, vexpr.View[float64]{Data: inside})
	err := program.Run(ctx, job)
	shaded := make([]bool, at.count)
	for i, in := range inside {
		shaded[i] = (in != 0) != (r.role == stay)
	}
	return shaded, err
}

// centre returns the middle of the i-th of count equal cells of a span.
func centre(span figure.Span, i, count int) float64 {
	return span.Min + (float64(i)+0.5)*span.Size()/float64(count)
}

// admit widens a span to the limits that lie within its own size of it.
func admit(span *figure.Span, limits ...float64) {
	near := span.Padded(1)
	for _, limit := range limits {
		if limit >= near.Min && limit <= near.Max {
			span.Add(limit)
		}
	}
}

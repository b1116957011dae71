package migrate

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/problem"
)

// memory is what a rule sees besides the state: a flag for each reach region with steps
// of its own, set once the run has been there, and then the lags.
type memory struct {
	problem *problem.Problem
	visits  []problem.Region
	lags    []lag
}

// lag is a value from earlier steps.
type lag struct {
	Kind     string  `json:"kind"`
	Variable int     `json:"variable"`
	Initial  float64 `json:"initial"`
}

// The kinds of lag. The earlier control is the one before the last.
const (
	lastIncrement  = "last increment"
	lastControl    = "last control"
	earlierControl = "earlier control"
)

func newMemory(p *problem.Problem, lags []lag) memory {
	m := memory{problem: p, lags: lags}
	for _, constraint := range p.Constraints {
		for _, r := range constraint.Reach {
			if r.Steps != nil {
				m.visits = append(m.visits, r)
			}
		}
	}
	return m
}

func (m memory) len() int { return len(m.visits) + len(m.lags) }

// lastOf returns the index of the lag that holds a control's last value, or −1.
func (m memory) lastOf(control int) int {
	return slices.IndexFunc(m.lags, func(l lag) bool { return l.Kind == lastControl && l.Variable == control })
}

// lacks reports whether a lag is of something that does not exist.
func (m memory) lacks(l lag) bool {
	switch l.Kind {
	case lastIncrement:
		return l.Variable < 0 || l.Variable >= len(m.problem.States)
	case lastControl:
		return l.Variable < 0 || l.Variable >= len(m.problem.Controls)
	}
	return l.Kind != earlierControl || m.lastOf(l.Variable) < 0
}

// around calls decide with the state followed by the memory, and remembers the controls that it returns.
func (m memory) around(g *vexpr.Graph, x []node, decide func(coordinates []node) []node) {
	coordinates, t := slices.Clone(x), g.Step()
	for _, region := range m.visits {
		visited := g.Carry(g.Const(0))
		first, last := g.Const(float64(max(region.Steps[0], 1))), g.Const(float64(region.Steps[1]))
		now := g.Or(visited, g.All(g.LessEq(first, t), g.LessEq(t, last), score.New(g, m.problem).Inside(region, x, t)))
		g.Next(visited, now)
		coordinates = append(coordinates, now)
	}
	held := make([]node, len(m.lags))
	for i, l := range m.lags {
		held[i] = g.Carry(g.Const(l.Initial))
		value := held[i]
		if l.Kind == lastIncrement { // it holds the last state
			increment := g.Sub(x[l.Variable], held[i])
			if m.problem.IsAngle(m.problem.States[l.Variable]) {
				increment = g.Wrap(increment)
			}
			value = g.Select(t, increment, g.Const(l.Initial))
		}
		coordinates = append(coordinates, value)
	}
	u := decide(coordinates)
	for i, l := range m.lags {
		switch l.Kind {
		case lastIncrement:
			g.Next(held[i], x[l.Variable])
		case lastControl:
			g.Next(held[i], u[l.Variable])
		case earlierControl:
			g.Next(held[i], held[m.lastOf(l.Variable)])
		}
	}
}

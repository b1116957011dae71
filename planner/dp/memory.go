package dp

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/stepwise"
	"example.com/planner/problem"
)

type node = vexpr.Node

// memory is what a policy remembers besides the state. First comes a flag for each reach
// region with steps of its own, set once the run has been there; then the lags.
type memory struct {
	problem *problem.Problem
	visits  []visit
	lags    []lag
}

// visit is a region that a constraint wants entered at some step of a window.
type visit struct {
	constraint int
	region     problem.Region
}

// lag is a value from earlier steps on which the learned model depends.
type lag struct {
	Kind     lagKind `json:"kind"`
	Variable int     `json:"variable"`
	Initial  float64 `json:"initial"`
}

type lagKind string

const (
	lastIncrement  lagKind = "last increment"
	lastControl    lagKind = "last control"
	earlierControl lagKind = "earlier control"
)

var lagKinds = map[stepwise.Kind]lagKind{stepwise.LastIncrement: lastIncrement, stepwise.LastControl: lastControl, stepwise.EarlierControl: earlierControl}

func newMemory(p *problem.Problem, lags []lag) memory {
	m := memory{problem: p, lags: lags}
	for c, constraint := range p.Constraints {
		for _, r := range constraint.Reach {
			if r.Steps != nil {
				m.visits = append(m.visits, visit{c, r})
			}
		}
	}
	return m
}

func (m memory) len() int { return len(m.visits) + len(m.lags) }

func (m memory) initial() []float64 {
	values := make([]float64, len(m.visits))
	for _, l := range m.lags {
		values = append(values, l.Initial)
	}
	return values
}

// after returns the memory that follows held when the controls u take x to next at step t.
func (m memory) after(g *vexpr.Graph, held, x, u, next []node, t node) []node {
	var updated []node
	scorer, arrival := score.New(g, m.problem), g.Add(t, g.Const(1))
	for i, v := range m.visits {
		open := g.And(g.GreaterEq(arrival, g.Const(float64(v.region.Steps[0]))), g.LessEq(arrival, g.Const(float64(v.region.Steps[1]))))
		updated = append(updated, g.Or(held[i], g.And(open, scorer.Inside(v.region, next, arrival))))
	}
	for _, l := range m.lags {
		switch l.Kind {
		case lastIncrement:
			period := 0.0
			if m.problem.IsAngle(m.problem.States[l.Variable]) {
				period = 2 * math.Pi
			}
			updated = append(updated, replay.Wrap(g, g.Sub(next[l.Variable], x[l.Variable]), period))
		case lastControl:
			updated = append(updated, u[l.Variable])
		default:
			updated = append(updated, held[len(m.visits)+m.lagOfControl(l.Variable)])
		}
	}
	return updated
}

// lagOfControl returns the index of the lag that holds a control's last value, or −1.
func (m memory) lagOfControl(variable int) int {
	return slices.IndexFunc(m.lags, func(l lag) bool { return l.Kind == lastControl && l.Variable == variable })
}

func (m memory) valid() bool {
	return !slices.ContainsFunc(m.lags, func(l lag) bool {
		switch l.Kind {
		case lastIncrement:
			return l.Variable < 0 || l.Variable >= len(m.problem.States)
		case lastControl:
			return l.Variable < 0 || l.Variable >= len(m.problem.Controls)
		}
		return l.Kind != earlierControl || m.lagOfControl(l.Variable) < 0
	})
}

// observe carries the memory through a scan. It gives decide the state followed by the
// memory, and returns that, and the controls decided.
func (m memory) observe(g *vexpr.Graph, x []node, decide driver) (state, u []node) {
	carries := func(n int) []node {
		nodes := make([]node, n)
		for i := range nodes {
			nodes[i] = g.Carry(g.Const(0))
		}
		return nodes
	}
	held, lastX, lastU := carries(m.len()), carries(len(x)), carries(len(m.problem.Controls))
	now := m.after(g, held, lastX, lastU, x, g.Sub(g.Step(), g.Const(1)))
	for i, v := range m.initial() {
		now[i] = g.Select(g.Step(), now[i], g.Const(v))
	}
	state = slices.Concat(x, now)
	u = decide(g, state)
	values := slices.Concat(now, x, u)
	for i, carry := range slices.Concat(held, lastX, lastU) {
		g.Next(carry, values[i])
	}
	return state, u
}

// updater updates the memory outside a scan.
type updater struct {
	program *vexpr.Program[float64]
	in      []node
	out     []vexpr.Output
}

func (m memory) newUpdater() *updater {
	g, d := vexpr.NewGraph(), len(m.problem.States)
	held, x, u, next := g.Inputs(m.len(), vexpr.PerLane), g.Inputs(d, vexpr.PerLane), g.Inputs(len(m.problem.Controls), vexpr.PerLane), g.Inputs(d, vexpr.PerLane)
	up := &updater{in: slices.Concat(held, x, u, next)}
	for _, n := range m.after(g, held, x, u, next, g.Step()) {
		up.out = append(up.out, g.Final(n))
	}
	up.program = vexpr.Compile[float64](g)
	return up
}

// after is memory.after on columns. It returns new ones.
func (up *updater) after(ctx context.Context, held, x, u, next [][]float64, t int) ([][]float64, error) {
	if len(held) == 0 {
		return nil, nil
	}
	n := len(x[0])
	job, updated := up.program.NewJob(1, n, 0), make([]float64, len(held)*n)
	job.FirstStep = t
	for i, column := range slices.Concat(held, x, u, next) {
		job.Bind(up.in[i], vexpr.View[float64]{Data: column})
	}
	job.ReceiveAll(up.out, vexpr.View[float64]{Data: updated}, n)
	return columnsOf(updated, n), up.program.NewRunner().RunSerial(ctx, job)
}

// initialColumns returns the first memory of n runs.
func (m memory) initialColumns(n int) (columns [][]float64) {
	for _, v := range m.initial() {
		columns = append(columns, slices.Repeat([]float64{v}, n))
	}
	return columns
}

// Package dynamics adds a simulator to a scan. It is the one seam through which
// collecting, evaluating and the sampling controllers run any kind of system.
package dynamics

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/yamlfile"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

type node = vexpr.Node

// Simulator advances a batch of runs by one step; see system.Simulator.
type Simulator interface {
	Step(ctx context.Context, next, x, u trajectory.Batch, t int, seeds []uint64) error
}

// Starter is a Simulator that draws first states itself.
type Starter interface {
	Start(ctx context.Context, x trajectory.Batch, seeds []uint64) error
}

// Model is a system's equations, by name. It is read-only.
type Model struct {
	States, Controls             []string
	Bounds                       map[string]problem.Interval
	Constants                    map[string]float64
	Parameters, Start, Let, Next map[string]string
	// Signals names the exogenous signals, and Exogenous defines them.
	Signals   []string
	Exogenous map[string]string
	// Learned, if set, takes the place of Next and of Exogenous.
	Learned Learned
	// Simulator, if set, takes the place of Next, and is given Inputs after the controls.
	Simulator Simulator
	Inputs    []string
	// Nominal replaces every random draw by its central value.
	Nominal bool
}

// Run is a run of a model within a graph.
type Run struct {
	// Start is a draw of x_0. Like every x, it holds the model's Variables.
	Start []node
	// Parameters holds the hidden parameters. A caller may replace some before Step.
	Parameters map[string]node

	model *Model
	ctx   context.Context
	scope *scope
	seed  [2]node // uniform draws, which make a Simulator's seed
	// scenario is that of a Learned plant.
	scenario node
}

// Begin emits what is drawn once per run. Runs differ along axes: PerLane, PerGroup, or both.
// Noise is named by the place of its expression, so it is the same in every graph, and a second
// Begin on one graph is an independent run. A Simulator is called with ctx, and keeps the graph on the CPU.
func (m *Model) Begin(ctx context.Context, g *vexpr.Graph, axes vexpr.Axes) *Run {
	s := m.newScope(g, axes)
	r := &Run{model: m, ctx: ctx, scope: s, seed: [2]node{g.Const(0), g.Const(0)}}
	if !m.Nominal {
		g.Stream("seed")
		r.seed = [2]node{g.Uniform(axes), g.Uniform(axes)}
	}
	r.Parameters = s.define(yamlfile.Path{"parameters"}, m.Parameters)
	if m.Learned != nil {
		r.scenario = m.drawScenario(g, axes)
	}
	r.Start = r.startAt(make([]node, len(m.Variables())))
	return r
}

// startAt draws x_0, but for the values that are given. The others are the zero Node.
func (r *Run) startAt(given []node) []node {
	m, s := r.model, r.scope.child(0)
	zero, sources := s.g.Const(0), maps.Clone(m.Start)
	x := slices.Repeat([]node{zero}, len(m.States))
	if starter, ok := m.Simulator.(Starter); ok {
		x = r.callStart(starter)
	}
	if m.Learned != nil {
		x = make([]node, len(given))
	} else {
		x = slices.Concat(x, r.signals(slices.Repeat([]node{zero}, len(m.Signals)), zero, 0))
	}
	for k, name := range m.Variables() {
		s.nodes[name] = cmp.Or(given[k], x[k])
		if given[k] != (node{}) {
			delete(sources, name)
		}
	}
	s.define(yamlfile.Path{"start"}, sources)
	if m.Learned != nil {
		return m.Learned.Start(s.g, r.scenario, s.lookUp(m.Variables()))
	}
	return slices.Concat(r.derived(s.lookUp(m.States)), s.lookUp(m.Signals))
}

// Step returns x_t+1, with the controls held within their bounds and fresh noise at each step of the scan.
func (r *Run) Step(x, u []node, t node) []node {
	m := r.model
	switch {
	case m.Learned != nil:
		return m.Learned.Step(r.scope.g, r.scenario, x, u)
	case m.Simulator != nil:
		return slices.Concat(r.callStep(x[:len(m.States)], r.drive(x, u, t), t), r.nextSignals(x, t))
	}
	return slices.Concat(r.stepScope(x, u, t).evaluate(yamlfile.Path{"next"}, m.States, m.Next), r.nextSignals(x, t))
}

func (r *Run) nextSignals(x []node, t node) []node {
	g := r.scope.g
	return r.signals(x[len(r.model.States):], g.Add(t, g.Const(1)), vexpr.PerStep)
}

// Follow makes the scan's steps those of the run, from start under the controls u.
// It returns the states before and after a step.
func (r *Run) Follow(start, u []node) (x, next []node) {
	g := r.scope.g
	return g.Loop(start, func(x []node) []node { return r.Step(x, u, g.Step()) })
}

// drive returns what a Simulator takes as controls.
func (r *Run) drive(x, u []node, t node) []node {
	s := r.stepScope(x, u, t)
	return append(s.lookUp(r.model.Controls), s.lookUp(r.model.Inputs)...)
}

func (r *Run) stepScope(x, u []node, t node) *scope {
	m, s := r.model, r.scope.child(vexpr.PerStep)
	s.nodes["t"] = t
	maps.Copy(s.nodes, r.Parameters)
	s.bind(m.Variables(), x)
	s.bind(m.Controls, m.saturate(s.g, u))
	s.define(yamlfile.Path{"let"}, m.Let)
	return s
}

// Unbounded returns a copy without saturation:
// for plans that keep to the bounds already, and for jumps, which must not.
func (m *Model) Unbounded() *Model {
	free := *m
	free.Bounds = nil
	return &free
}

func (m *Model) saturate(g *vexpr.Graph, u []node) []node {
	held := make([]node, len(u))
	for k, name := range m.Controls {
		bound, ok := m.Bounds[name]
		if !ok {
			bound = problem.Interval{math.Inf(-1), math.Inf(1)}
		}
		held[k] = g.Clip(u[k], g.Const(bound[0]), g.Const(bound[1]))
	}
	return held
}

// Check returns the first fault in the model's expressions. The other methods need a model that passes it.
func (m *Model) Check() error {
	g := vexpr.NewGraph()
	r := m.Begin(context.Background(), g, vexpr.PerLane)
	r.Step(r.Start, g.Inputs(len(m.Controls), vexpr.PerLane), g.Step())
	return *r.scope.err
}

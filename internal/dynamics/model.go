// Package dynamics adds a simulator to a scan. It is the one seam through which
// collecting, evaluating and the sampling controllers run any kind of system.
package dynamics

import (
	"context"
	"maps"
	"math"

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
	// Simulator, if set, takes the place of Next, and is given Inputs after the controls.
	Simulator Simulator
	Inputs    []string
	// Nominal replaces every random draw by its central value.
	Nominal bool
}

// Run is a run of a model within a graph.
type Run struct {
	// Start is a draw of x_0.
	Start []node
	// Parameters holds the hidden parameters. A caller may replace some before Step.
	Parameters map[string]node

	model *Model
	ctx   context.Context
	scope *scope
	seed  [2]node // uniform draws, which make a Simulator's seed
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
	r.Start = r.start()
	return r
}

func (r *Run) start() []node {
	m, s := r.model, r.scope.child(0)
	x := make([]node, len(m.States))
	if starter, ok := m.Simulator.(Starter); ok {
		x = r.callStart(starter)
	}
	for k, name := range m.States {
		if _, given := m.Start[name]; !given {
			if x[k] == (node{}) {
				x[k] = s.g.Const(0)
			}
			s.nodes[name] = x[k]
		}
	}
	s.define(yamlfile.Path{"start"}, m.Start)
	return r.derived(s.lookUp(m.States))
}

// Step returns x_t+1, with the controls held within their bounds and fresh noise at each step of the scan.
func (r *Run) Step(x, u []node, t node) []node {
	if r.model.Simulator != nil {
		return r.callStep(x, r.drive(x, u, t), t)
	}
	return r.stepScope(x, u, t).evaluate(yamlfile.Path{"next"}, r.model.States, r.model.Next)
}

// Follow makes the scan's steps those of the run, from start under the controls u. It returns the states before and after a step.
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
	s.bind(m.States, x)
	s.bind(m.Controls, m.saturate(s.g, u))
	s.define(yamlfile.Path{"let"}, m.Let)
	return s
}

// Unbounded returns a copy without saturation: for plans that keep to the bounds already, and for jumps, which must not.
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

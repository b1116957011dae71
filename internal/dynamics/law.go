package dynamics

import (
	"context"
	"sync"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/yamlfile"
	"example.com/planner/trajectory"
)

// Law is a controller written as expressions of the variables, t, the constants and
// its own draws. Draws are made once per run, Let and Controls at each step.
type Law struct{ Draws, Let, Controls map[string]string }

// emit returns the law's controls for runs that are PerLane, within the model's
// bounds, and the first fault in its expressions.
func (l Law) emit(g *vexpr.Graph, m *Model, x []node) ([]node, error) {
	at, perRun := yamlfile.Path{"logging"}, m.newScope(g, vexpr.PerLane)
	perRun.nominal = false
	perRun.define(at.To("draws"), l.Draws)
	s := perRun.child(vexpr.PerStep)
	s.nodes["t"] = g.Step()
	s.bind(m.Variables(), x)
	s.define(at.To("let"), l.Let)
	u := s.evaluate(at.To("controls"), m.Controls, l.Controls)
	return m.saturate(g, u), *s.err
}

// Acting sets u from x for some runs at step t.
type Acting func(ctx context.Context, runs Runs, u, x trajectory.Batch, t int) error

// Stepwise checks a law, and returns it in the form that suits a Stepper.
func (l Law) Stepwise(m *Model) (Acting, error) {
	g := vexpr.NewGraph()
	x := g.Inputs(len(m.Variables()), vexpr.PerLane)
	u, err := l.emit(g, m, x)
	act := sync.OnceValue(func() *mapping { return newMapping(g, x, u) })
	return func(ctx context.Context, runs Runs, u, x trajectory.Batch, t int) error {
		return act().run(ctx, runs, t, [][][]float64{u.Cols}, [][][]float64{x.Cols})
	}, err
}

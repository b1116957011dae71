package dynamics

import (
	"context"

	"example.com/planner/internal/vexpr"
	"example.com/planner/internal/yamlfile"
	"example.com/planner/trajectory"
)

// Law is a controller written as expressions of the states, t, the constants and its own draws.
type Law struct{ act *mapping }

// NewLaw compiles the logging controller: draws are made once per run, let and controls at each step.
func (m *Model) NewLaw(draws, let, controls map[string]string) (*Law, error) {
	g, at := vexpr.NewGraph(), yamlfile.Path{"logging"}
	perRun := m.newScope(g, vexpr.PerLane)
	perRun.nominal = false
	perRun.define(at.To("draws"), draws)
	s, x := perRun.child(vexpr.PerStep), g.Inputs(len(m.States), vexpr.PerLane)
	s.nodes["t"] = g.Step()
	s.bind(m.States, x)
	s.define(at.To("let"), let)
	u := s.evaluate(at.To("controls"), m.Controls, controls)
	if *s.err != nil {
		return nil, *s.err
	}
	return &Law{newMapping(g, x, m.saturate(g, u))}, nil
}

// Act sets u for some runs at step t.
func (l *Law) Act(ctx context.Context, runs Runs, u, x trajectory.Batch, t int) error {
	return l.act.run(ctx, runs, t, [][][]float64{u.Cols}, [][][]float64{x.Cols})
}

package dynamics

import (
	"context"
	"maps"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/yamlfile"
	"example.com/planner/trajectory"
)

// Variables names what a step starts from, and leads to: the states, and then the exogenous signals.
func (m *Model) Variables() []string { return slices.Concat(m.States, m.Signals) }

// signals returns the exogenous signals at step t, which follow those before. more is as for scope.child.
// They cannot read a state or a control, so a run's signals are known before it is simulated.
func (r *Run) signals(before []node, t node, more vexpr.Axes) []node {
	m, s := r.model, r.scope.child(more)
	s.nodes["t"] = t
	maps.Copy(s.nodes, r.Parameters)
	for k, name := range m.Signals {
		s.nodes[vexpr.Previous(name)] = before[k]
	}
	s.define(yamlfile.Path{"exogenous"}, m.Exogenous)
	return s.lookUp(m.Signals)
}

// Foresight returns the exogenous signals that some runs will meet up to the given step, as the states of a set.
type Foresight func(ctx context.Context, runs Runs, last int) (*trajectory.Set, error)

// NewForesight compiles the model's exogenous signals alone.
func (m *Model) NewForesight(ctx context.Context) Foresight {
	recorder := m.NewRecorder(ctx, nil, m.Signals, nil)
	return func(ctx context.Context, runs Runs, last int) (*trajectory.Set, error) {
		set := trajectory.NewSet(m.Signals, nil, runs.Count, last)
		return set, recorder.Record(ctx, set, runs)
	}
}

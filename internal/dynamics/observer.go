package dynamics

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/trajectory"
)

// Observer keeps up the states of a model that a plant does not show, such as its memory of earlier steps.
// They follow the nominal model, from what the plant did show. It is safe for concurrent use.
type Observer struct{ begin, step *mapping }

// NewObserver compiles the observer of a plant that shows some of the model's Variables.
func (m *Model) NewObserver(ctx context.Context, shown []string) *Observer {
	nominal, names := *m, m.Variables()
	nominal.Nominal = true
	keepShown := func(dst, seen []node) []node {
		for k, name := range names {
			if slices.Contains(shown, name) {
				dst[k] = seen[k]
			}
		}
		return dst
	}
	g := vexpr.NewGraph()
	seen := g.Inputs(len(names), vexpr.PerLane)
	start := nominal.Begin(ctx, g, vexpr.PerLane).startAt(keepShown(make([]node, len(names)), seen))
	o := &Observer{begin: newMapping(g, seen, start)}

	g = vexpr.NewGraph()
	seen = g.Inputs(len(names), vexpr.PerLane)
	x, u := g.Inputs(len(names), vexpr.PerLane), g.Inputs(len(m.Controls), vexpr.PerLane)
	var next []node
	if m.Learned != nil {
		next = m.Learned.Recall(g, x, u, seen)
	} else {
		next = nominal.Begin(ctx, g, vexpr.PerLane).Step(x, u, g.Step())
	}
	o.step = newMapping(g, slices.Concat(seen, x, u), keepShown(next, seen))
	return o
}

// Observe sets now to one run's variables at step t. seen has those that are shown in their
// places, and x and u are those of the step before, if there is one.
func (o *Observer) Observe(ctx context.Context, now, seen, x, u trajectory.Batch, t int) error {
	if t == 0 {
		return o.begin.run(ctx, Runs{Count: 1}, 0, [][][]float64{now.Cols}, [][][]float64{seen.Cols})
	}
	return o.step.run(ctx, Runs{Count: 1}, t-1, [][][]float64{now.Cols}, [][][]float64{seen.Cols, x.Cols, u.Cols})
}

package dynamics

import (
	"example.com/planner/internal/engine/vexpr"
)

// Outside names the state of a Learned plant that is 1 once a run has left the data, and 0 until then.
const Outside = "outside the data"

// Learned is a plant that was learned from a log. Each run replays one of its scenarios, which holds all that is
// random. They are numbered from 0, and the one after the last is their average. x holds a Model's Variables.
type Learned interface {
	Scenarios() int
	// Start returns x_0, with the given values in place of the scenario's own. The others are the zero Node.
	Start(g *vexpr.Graph, scenario node, given []node) []node
	Step(g *vexpr.Graph, scenario node, x, u []node) []node
	// Recall is Step with the noise that leads to the readings in seen.
	Recall(g *vexpr.Graph, x, u, seen []node) []node
}

// drawScenario returns the number of a run's scenario.
func (m *Model) drawScenario(g *vexpr.Graph, axes vexpr.Axes) node {
	count := float64(m.Learned.Scenarios())
	if m.Nominal {
		return g.Const(count)
	}
	g.Stream("scenario")
	return g.Min(g.Floor(g.Scale(count, g.Uniform(axes))), g.Const(count-1))
}

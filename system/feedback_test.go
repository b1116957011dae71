package system_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/policy"
	"example.com/planner/system"
)

// integrating returns a policy of two laws for the double integrator: u = −gain·Σx1 − t·x2, within ±1.
func integrating(t *testing.T, start string) *policy.Mixed {
	m := &policy.Mixed{
		States: []string{"x2", "x1"}, Controls: []string{"u"}, Steps: 4, Limits: [][2]float64{{-1, 1}},
		Problem: "states: [x1, x2]\ncontrols: [u]\ncost: {running: u^2}\nstart: " + start,
	}
	for gain, weight := range []float64{0.25, 0.75} {
		l, err := law.Compile(func(g *vexpr.Graph, in law.Inputs) ([]vexpr.Node, vexpr.Node) {
			before := g.Carry(g.Const(0))
			sum := g.Add(before, in.States[1])
			g.Next(before, sum)
			return []vexpr.Node{g.Neg(g.FMA(in.Row[0], sum, g.Mul(g.Step(), in.States[0])))}, vexpr.Node{}
		}, law.Shape{States: 2, Row: 1}, []float64{float64(gain)})
		require.NoError(t, err)
		m.Mixture = append(m.Mixture, policy.Entry{Weight: weight, Law: l})
	}
	return m
}

func TestALawIsCollectedAndEvaluatedFromItsOwnStart(t *testing.T) {
	const runs = 4000
	s, err := system.Open("integrator")
	require.NoError(t, err)
	m := integrating(t, "{x2: 0.25}")
	set := collect(t, s, system.CollectOptions{Runs: runs, Policy: m})
	idle, cost, squares := 0, 0.0, 0.0
	for i := range runs {
		gain, sum := 1.0, 0.0
		if set.Control(0, 0)[i] == 0 {
			gain, idle = 0, idle+1
		}
		for step := range set.Steps {
			sum += set.State(step, 0)[i]
			want := min(max(-gain*sum-float64(step)*set.State(step, 1)[i], -1), 1)
			require.InDelta(t, want, set.Control(step, 0)[i], 1e-12)
			cost += want * want / runs
		}
		require.Equal(t, 0.25, set.State(0, 1)[i], "a listed state is fixed")
		squares += set.State(0, 0)[i] * set.State(0, 0)[i] / runs
	}
	assert.InDelta(t, 1.1*1.1/3, squares, 0.03, "the other is uniform within ±1.1, as in the system's logs")
	assert.InDelta(t, runs/4, idle, 100)

	e, err := s.Evaluate(t.Context(), m, system.EvaluateOptions{Trials: 20_000})
	require.NoError(t, err)
	assert.InDelta(t, cost, e.Cost, 0.08)
}

func TestOnlyAnOngoingLawOutlastsItsHorizon(t *testing.T) {
	s, err := system.Open("integrator")
	require.NoError(t, err)
	o := system.CollectOptions{Runs: 1, Steps: 9, Policy: integrating(t, "{}")}
	_, err = s.Collect(t.Context(), o)
	require.ErrorContains(t, err, "ends after 4 steps")
	o.Policy.Ongoing = true
	assert.Equal(t, 9, collect(t, s, o).Steps)
}

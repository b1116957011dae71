package model

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

// standstill is a model with inexact curves, whose state stays where it is.
type standstill struct{ Model }

func (standstill) Traits() Traits { return Traits{Bends: []float64{1}} }

func (standstill) Emit(_ *vexpr.Graph, in Inputs) *Step { return &Step{Next: in.States} }

func TestTheErrorGrowsAsAParabolaFarFromTheCore(t *testing.T) {
	r, runs := rand.New(rand.NewPCG(1, 2)), trajectory.NewSet([]string{"x"}, []string{"u"}, 4000, 1)
	for i := range runs.Len() {
		runs.State(0, 0)[i], runs.Control(0, 0)[i] = r.NormFloat64(), r.NormFloat64()
	}
	core := support.NewRegion(runs, support.NewDomain(runs, support.Periods(runs, nil))).NewCore(runs, false)
	m := Extrapolating(standstill{}, func() *support.Core { return core })

	// errorAt returns the distance of a control from the core, and the error of its step for a slope of 1.
	errorAt := func(u float64) (distance, missed float64) {
		g := vexpr.NewGraph()
		in := g.Inputs(2, vexpr.PerLane)
		distanceNode := core.Distance(g, support.Step{States: in[:1:1], Controls: in[1:]})
		step := m.Emit(g, Inputs{States: []vexpr.Node{in[0]}, Controls: in[1:], Layout: Layout{Parameters: vexpr.PerLane}})
		outputs := []vexpr.Output{g.Trace(distanceNode), g.Trace(step.Next[0])}
		program, results := vexpr.Compile[float64](g), make([]float64, 2)
		job := program.NewJob(1, 1, 1)
		job.BindAll(append(in, step.Parameters...), vexpr.View[float64]{Data: []float64{0, u, 1}}, 1)
		job.ReceiveAll(outputs, vexpr.View[float64]{Data: results}, 1)
		require.NoError(t, program.Run(t.Context(), job))
		return results[0], results[1]
	}
	_, inside := errorAt(0)
	assert.InDelta(t, 0, inside, 1e-6)
	near, nearError := errorAt(3)
	assert.InEpsilon(t, near, nearError, 1e-6)
	far, farError := errorAt(4.5)
	assert.Greater(t, far, 1.5)
	assert.InEpsilon(t, far*far, farError, 1e-6)
}

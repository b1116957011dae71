package support

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/trajectory"
)

// twoHabits logs runs whose controls are both near −1 or both near 1, and whose state is a turning angle.
func twoHabits() *trajectory.Set {
	r := rand.New(rand.NewPCG(1, 2))
	runs := trajectory.NewSet([]string{"angle"}, []string{"a", "b"}, 400, 4)
	for i := range runs.Len() {
		side := float64(2*r.IntN(2) - 1)
		for t := range runs.Steps {
			runs.Control(t, 0)[i], runs.Control(t, 1)[i] = side+0.2*r.Float64(), side+0.2*r.Float64()
		}
		for t := range runs.Steps + 1 {
			runs.State(t, 0)[i] = math.Remainder(2.5+0.3*float64(t)+0.3*r.Float64(), 2*math.Pi)
		}
	}
	return runs
}

// brokenBy returns the rules that one step breaks, if its controls were also those of the step before.
func brokenBy(t *testing.T, r *Region, state float64, controls ...float64) (rules []Rule) {
	g := vexpr.NewGraph()
	inputs := g.Inputs(1+len(controls), vexpr.PerLane)
	var outputs []vexpr.Output
	for _, broken := range r.Broken(g, Step{States: inputs[:1], Controls: inputs[1:], Previous: inputs[1:]}) {
		outputs = append(outputs, g.Trace(broken))
	}
	program, results := vexpr.Compile[float64](g), make([]float64, Rules)
	job := program.NewJob(1, 1, 1)
	job.BindAll(inputs, vexpr.View[float64]{Data: append([]float64{state}, controls...)}, 1)
	job.ReceiveAll(outputs, vexpr.View[float64]{Data: results}, 1)
	require.NoError(t, program.Run(t.Context(), job))
	for rule, broken := range results {
		if broken != 0 {
			rules = append(rules, Rule(rule))
		}
	}
	return rules
}

func TestEachWayOutOfTheDataBreaksItsRule(t *testing.T) {
	runs := twoHabits()
	r := NewRegion(runs, NewDomain(runs, Periods(runs, nil)))
	assert.Empty(t, brokenBy(t, r, 2.6, 1.1, 1.1))
	assert.Empty(t, brokenBy(t, r, -3, -0.9, -0.9), "past the seam of the angle")
	assert.Contains(t, brokenBy(t, r, 2.6, 0, 0), ControlRange, "between the habits")
	assert.Contains(t, brokenBy(t, r, 2.6, 2, 1.1), ControlRange, "past them")
	assert.Equal(t, []Rule{Remote}, brokenBy(t, r, 2.6, 1.1, -0.9), "each was logged, but never with the other")
	assert.Contains(t, brokenBy(t, r, 0, 1.1, 1.1), StateRange)
	assert.Contains(t, brokenBy(t, r, math.NaN(), 1.1, 1.1), StateRange)
}

func TestAnEdgeIsAWallOnlyWhereStepsPileUp(t *testing.T) {
	regionOf := func(control func(x, noise float64) float64) *Region {
		r, runs := rand.New(rand.NewPCG(3, 4)), trajectory.NewSet([]string{"x"}, []string{"u"}, 4000, 1)
		for i := range runs.Len() {
			x := r.Float64()
			runs.State(0, 0)[i], runs.State(1, 0)[i], runs.Control(0, 0)[i] = x, x, control(x, 0.2*r.NormFloat64())
		}
		return NewRegion(runs, NewDomain(runs, []float64{0}))
	}
	limited := regionOf(func(x, noise float64) float64 { return x + min(noise, 0.1) })
	assert.Empty(t, brokenBy(t, limited, 0.5, 0.6))
	assert.Equal(t, []Rule{Wall}, brokenBy(t, limited, 0.5, 0.63))
	assert.Empty(t, regionOf(func(x, noise float64) float64 { return x + noise }).Walls)
}

func TestAnAngleIsFoundByItsJumps(t *testing.T) {
	runs := twoHabits()
	d := NewDomain(runs, Periods(runs, nil))
	assert.Equal(t, []float64{2 * math.Pi}, d.Periods())
	assert.True(t, d.CoversStart(0, -3, false))
	assert.False(t, d.CoversStart(0, -3, true))
	assert.False(t, d.CoversStart(0, 0, false))
}

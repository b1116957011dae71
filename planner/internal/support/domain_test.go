package support

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/planner/trajectory"
)

// twoHabits logs runs whose controls are both near −1 or both near 1, and whose state is a turning angle.
func twoHabits() *trajectory.Set {
	r := rand.New(rand.NewPCG(1, 2))
	runs := trajectory.NewSet([]string{"angle"}, []string{"a", "b"}, 400, 4)
	for i := range runs.Len() {
		side := float64(2*(i%2) - 1)
		for t := range runs.Steps {
			runs.Control(t, 0)[i], runs.Control(t, 1)[i] = side+0.2*r.Float64(), side+0.2*r.Float64()
		}
		for t := range runs.Steps + 1 {
			runs.State(t, 0)[i] = math.Remainder(2.5+0.3*float64(t)+0.3*r.Float64(), 2*math.Pi)
		}
	}
	return runs
}

func TestGapsAndUnseenCombinationsAreNotCovered(t *testing.T) {
	runs := twoHabits()
	d := NewDomain(runs, Periods(runs, nil))
	d.MeasureRadius(runs)
	controls := NewControls(runs, d.Controls)
	assert.True(t, controls.Cover([]float64{1.1, -0.9}))
	assert.False(t, controls.Cover([]float64{0, 0}), "between the habits")
	assert.False(t, controls.Cover([]float64{2, 1}), "past them")
	assert.True(t, d.CoversPath(runs, []float64{2.6}, []float64{1.1, 1.1}))
	assert.False(t, d.CoversPath(runs, []float64{2.6}, []float64{1.1, -0.9}), "each was logged, but never with the other")
}

func TestAnAngleIsFoundByItsJumps(t *testing.T) {
	runs := twoHabits()
	d := NewDomain(runs, Periods(runs, nil))
	assert.Equal(t, []float64{2 * math.Pi}, d.Periods())
	assert.Equal(t, -1, d.Uncovered([]float64{-3}, false))
	assert.Equal(t, 0, d.Uncovered([]float64{-3}, true))
	assert.Equal(t, 0, d.Uncovered([]float64{0}, false))
}

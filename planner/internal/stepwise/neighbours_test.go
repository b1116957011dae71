package stepwise

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/planner/trajectory"
)

// In a wide plant, each state feels the one before it. The first also feels all the others a
// little, and the last is nearly a copy of the control.
func TestAWideMeanKeepsOnlyTheStatesThatMayActOnIt(t *testing.T) {
	const states, runs, steps = 60, 1000, 8
	var names []string
	for k := range states {
		names = append(names, fmt.Sprint("x", k))
	}
	r := rand.New(rand.NewPCG(1, 2))
	set := trajectory.NewSet(names, []string{"u"}, runs, steps)
	for run := range runs {
		for k := range states {
			set.State(0, k)[run] = r.NormFloat64()
		}
		for step := range steps {
			set.Control(step, 0)[run] = set.State(step, states-1)[run] + 0.05*r.NormFloat64()
			field := 0.0
			for k := 1; k < states; k++ {
				set.State(step+1, k)[run] = 0.3*set.State(step, k-1)[run] + r.NormFloat64()
				field += 0.03 * set.State(step, k)[run]
			}
			set.State(step+1, 0)[run] = field + r.NormFloat64()
		}
	}
	m, _ := fit(t, set)
	mean := m.Outputs[10].Mean
	assert.Equal(t, []int{9, 10, states - 1, states}, mean.inputs(), "its neighbour, itself, the copy and the control")
	assert.Len(t, m.Outputs[0].Mean.inputs(), states+1, "faint terms that add up all stay")
}

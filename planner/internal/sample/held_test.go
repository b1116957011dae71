package sample

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/planner/trajectory"
)

func TestHeldRunsComeBackFromAnySelection(t *testing.T) {
	set := trajectory.NewSet([]string{"x"}, []string{"u"}, 3, 1)
	set.X, set.U, set.Order = []float64{1, 2, 3, 4, 5, 6}, []float64{7, 8, 9}, []float64{5, 3, 4}
	shuffled := set.Select([]int{2, 0, 1})
	held := Hold(set).Within(shuffled)
	assert.Same(t, shuffled, held.set)
	assert.Equal(t, set, held.Runs())

	assert.Equal(t, set, Hold(set).Within(set.Select([]int{2, 0})).Runs(), "a copy was dropped")
	set.IDs[1] = set.IDs[0]
	assert.Equal(t, set, Hold(set).Within(set.Select([]int{2, 0, 1})).Runs(), "two runs share an ID")
}

package planner

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/planner/trajectory"
)

func TestALogTooWideToLearnIsRefused(t *testing.T) {
	var states []string
	for k := range MaxLearnedVariables {
		states = append(states, fmt.Sprint("x", k))
	}
	_, err := Fit(t.Context(), trajectory.NewSet(states, []string{"u"}, 20, 3), Options{})
	assert.ErrorContains(t, err, "513 states, controls and exogenous signals")
}

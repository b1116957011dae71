package sample

import (
	"fmt"
	"slices"

	"example.com/planner/internal/score"
	"example.com/planner/trajectory"
)

// Narrow returns the named columns of a set, over its first steps, or all if steps is 0.
func Narrow(set *trajectory.Set, what string, states, controls []string, steps int) (*trajectory.Set, error) {
	if steps > set.Steps {
		return nil, fmt.Errorf("the horizon is %d but the %s have only %d steps: lower it", steps, what, set.Steps)
	}
	if steps > 0 {
		set = set.Head(steps)
	}
	if slices.Equal(set.StateNames, states) && slices.Equal(set.ControlNames, controls) {
		return set, nil
	}
	stateAt, err := score.Columns("state", states, set.StateNames)
	if err != nil {
		return nil, fmt.Errorf("the %s do not fit the problem: %w", what, err)
	}
	controlAt, err := score.Columns("control", controls, set.ControlNames)
	if err != nil {
		return nil, fmt.Errorf("the %s do not fit the problem: %w", what, err)
	}
	out := trajectory.NewSet(states, controls, set.Len(), set.Steps)
	out.IDs, out.Lengths = set.IDs, set.Lengths
	for t := range set.Steps + 1 {
		for k, from := range stateAt {
			copy(out.State(t, k), set.State(t, from))
		}
		for k := 0; t < set.Steps && k < len(controlAt); k++ {
			copy(out.Control(t, k), set.Control(t, controlAt[k]))
		}
	}
	return out, nil
}

package dynamics

import "example.com/planner/trajectory"

// Deriver is a Simulator some of whose states are functions of the others, as a hand's position is of the joint angles.
type Deriver interface {
	// Derive sets dst to x with those states worked out.
	Derive(dst, x trajectory.Batch) error
}

// derived returns a drawn first state, made consistent.
func (r *Run) derived(x []node) []node {
	deriver, ok := r.model.Simulator.(Deriver)
	if !ok {
		return x
	}
	return r.call(x, func(dst trajectory.Batch, x [][]float64, _ []uint64) error {
		return deriver.Derive(dst, trajectory.Batch{Cols: x})
	})
}

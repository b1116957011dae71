package compare

import (
	"context"
	"maps"
	"slices"

	"example.com/planner/internal/dynamics"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Nominal returns the system with each hidden parameter fixed at its central value.
// Its noise is kept: without any, every plan would have a risk of 0 or 1, and nothing to tune.
func (t Task) Nominal(ctx context.Context) (*system.System, error) {
	s := t.System
	start := trajectory.NewSet(s.Variables(), s.Controls, 1, 0).States(0)
	centre, err := s.Nominal().Model().NewStepper(ctx).Begin(ctx, start, dynamics.Runs{Count: 1})
	if err != nil {
		return nil, err
	}
	values := map[string]float64{}
	for i, name := range slices.Sorted(maps.Keys(s.Parameters)) {
		values[name] = centre.Parameters[i][0]
	}
	return s.With(values)
}

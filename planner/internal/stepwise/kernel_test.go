package stepwise

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/internal/engine/vexpr"
)

func TestKernelsByRecurrenceAreGaussians(t *testing.T) {
	points := []float64{-1e9, -12, -3.4, -0.1, 0, 1.7, 3, 4.5, 1e300}
	for _, count := range []int{fewestCentres, 8, mostCentres} {
		g := vexpr.NewGraph()
		p := g.Input(vexpr.PerLane)
		outputs := each(kernels(g, p, count), g.Final)
		program, got := vexpr.Compile[float64](g), make([]float64, count*len(points))
		job := program.NewJob(1, len(points), 1)
		job.Bind(p, vexpr.View[float64]{Data: points})
		job.ReceiveAll(outputs, vexpr.View[float64]{Data: got}, len(points))
		require.NoError(t, program.Run(t.Context(), job))

		at, sigma := centres(count)
		for c, centre := range at {
			for i, point := range points {
				d := (point - centre) / sigma
				require.InDelta(t, math.Exp(-d*d/2), got[c*len(points)+i], 1e-12, "centre %g at %g", centre, point)
			}
		}
	}
}

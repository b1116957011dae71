package score

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
)

func TestMissGrowsWithDistance(t *testing.T) {
	for _, c := range []struct {
		region problem.Region
		want   []float64
	}{
		{problem.Region{Box: problem.Box{"x": {-2, 2}}}, []float64{0, 2, 5}},
		{problem.Region{Ball: &problem.Ball{Axes: []string{"x"}, Center: []float64{0}, Radius: 2}}, []float64{0, 3, 6}},
		{problem.Region{Expr: "x > -2 && (x < 2 || x > 20)"}, []float64{0, 1.8, 1.5}},
		{problem.Region{Func: func(x []float64, _ int) bool { return x[0] < 2 }}, []float64{0, 1, 1}},
	} {
		g := vexpr.NewGraph()
		x, got := g.Input(vexpr.PerLane), make([]float64, 3)
		miss := g.Final(New(g, &problem.Problem{States: []string{"x"}}).Miss(c.region, []node{x}, g.Step()))
		program := vexpr.Compile[float64](g)
		job := program.NewJob(1, 3, 0)
		job.Bind(x, vexpr.View[float64]{Data: []float64{1, 4, 10}})
		job.Receive(miss, vexpr.View[float64]{Data: got})
		require.NoError(t, program.Run(context.Background(), job))
		assert.InDeltaSlice(t, c.want, got, 1e-9)
	}
}

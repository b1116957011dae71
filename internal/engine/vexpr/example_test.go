package vexpr_test

import (
	"context"
	"fmt"

	"example.com/planner/internal/engine/vexpr"
)

// Two plans (groups) are each replayed from three starts (lanes) for two steps.
func Example() {
	g := vexpr.NewGraph()
	start, u := g.Input(vexpr.PerLane), g.Input(vexpr.PerGroup|vexpr.PerStep)
	x := g.Carry(start)
	next, err := g.Parse("x + u^2", map[string]vexpr.Node{"x": x, "u": u})
	if err != nil {
		panic(err)
	}
	g.Next(x, next)
	last, beyond := g.Final(x), g.Total(g.Greater(x, g.Const(6)))
	program := vexpr.Compile[float64](g)

	lasts, counts := make([]float64, 2*3), make([]float64, 2)
	job := program.NewJob(2, 3, 2)
	job.Bind(start, vexpr.View[float64]{Data: []float64{0, 1, 2}})
	job.Bind(u, vexpr.View[float64]{Data: []float64{1, 2, 3, 0}, GroupStride: 2, StepStride: 1})
	job.Receive(last, vexpr.View[float64]{Data: lasts, GroupStride: 3})
	job.Receive(beyond, vexpr.View[float64]{Data: counts, GroupStride: 1})
	if err := program.Run(context.Background(), job); err != nil {
		panic(err)
	}
	fmt.Println(lasts, counts)
	// Output: [5 6 7 9 10 11] [1 3]
}

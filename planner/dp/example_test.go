package dp_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"example.com/planner/planner/dp"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

func Example() {
	// Single steps of x' = x + u + noise.
	r := rand.New(rand.NewPCG(1, 2))
	steps := trajectory.NewSet([]string{"x"}, []string{"u"}, 2000, 1)
	for i := range steps.Len() {
		x, u := 4*r.Float64()-2, float64(r.IntN(3)-1)
		steps.State(0, 0)[i], steps.Control(0, 0)[i], steps.State(1, 0)[i] = x, u, x+u+0.1*r.NormFloat64()
	}
	p := &problem.Problem{
		States: []string{"x"}, Controls: []string{"u"}, Start: map[string]float64{"x": 1}, Horizon: 3,
		Cost: problem.Cost{Running: "x^2", Terminal: "x^2"},
	}
	result, err := dp.Solve(context.Background(), steps, p, dp.Options{Rounds: 2})
	if err != nil {
		log.Fatal(err)
	}
	episode := result.Policy.Start(r)
	for _, x := range []float64{1, 0.1} {
		u, err := episode.Act([]float64{x})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("at", x, "apply", u)
	}
	// Output:
	// at 1 apply [-1]
	// at 0.1 apply [0]
}

package sampling_test

import (
	"context"
	"fmt"

	"example.com/planner/sampling"
)

// Three pushes should add up to 6 with the least effort.
func ExampleOptimize() {
	cost := sampling.PerPlan(func(u []float64) float64 {
		miss := u[0] + u[1] + u[2] - 6
		return 100*miss*miss + u[0]*u[0] + u[1]*u[1] + u[2]*u[2]
	})
	method := sampling.Method{Weighting: sampling.Elite{Fraction: 0.1}, Covariance: sampling.Natural, Samples: 2048}
	space := sampling.Space{Steps: 3, Std: []float64{1}}
	result, err := sampling.Optimize(context.Background(), space, cost, method, sampling.Options{})
	fmt.Printf("%.1f %v\n", result.Plan, err)
	// Output: [2.0 2.0 2.0] <nil>
}

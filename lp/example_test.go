package lp_test

import (
	"context"
	"fmt"

	"example.com/planner/lp"
)

func Example() {
	s, err := lp.Solve(context.Background(), lp.Problem{
		Cost:   []float64{1, 2, 4},
		Rows:   [][]float64{{0.5, 0.1, 0}},
		Limits: []float64{0.05},
	})
	if err != nil {
		panic(err)
	}
	fmt.Printf("columns %v, weights %.2f, cost %.2f, price of risk %.0f\n", s.Columns, s.Weights, s.Cost, s.Duals[0])
	// Output: columns [1 2], weights [0.50 0.50], cost 3.00, price of risk 20
}

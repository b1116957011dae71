package planner_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"example.com/planner/planner"
	"example.com/planner/system"
)

// Fit a log once, and plan for several levels of risk.
func Example() {
	ctx := context.Background()
	quadrotor, err := system.Open("quadrotor")
	if err != nil {
		log.Fatal(err)
	}
	runs, err := quadrotor.Collect(ctx, system.CollectOptions{Runs: 1000})
	if err != nil {
		log.Fatal(err)
	}
	model, err := planner.Fit(ctx, runs, planner.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, delta := range []float64{0.2, 0.001} {
		result, err := model.Plan(ctx, quadrotor.Task.WithDelta(delta))
		if refusal, declined := errors.AsType[*planner.InfeasibleError](err); declined {
			fmt.Printf("delta %g takes at least %d runs\n", delta, refusal.RunsNeeded)
		} else if err != nil {
			log.Fatal(err)
		} else {
			fmt.Printf("delta %g: risk at most %.2f\n", delta, *result.Policy.Constraints[0].RiskBound)
		}
	}
	// Output:
	// delta 0.2: risk at most 0.20
	// delta 0.001 takes at least 4603 runs
}

package mpc_test

import (
	"context"
	"fmt"
	"log"

	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

func ExampleRun() {
	pendulum, err := system.Open("pendulum")
	if err != nil {
		log.Fatal(err)
	}
	method := sampling.Method{Weighting: sampling.Tsallis{Fraction: 0.07, R: 1.8}, Samples: 256}
	result, err := mpc.Run(context.Background(), pendulum, mpc.Options{Method: method, Trials: 10})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("upright in %.0f%% of trials, at a cost of about %.0f\n", 100*result.SuccessRate, result.Cost)
	// Output: upright in 100% of trials, at a cost of about 84
}

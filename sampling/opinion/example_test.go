package opinion_test

import (
	"context"
	"fmt"

	"example.com/planner/sampling/opinion"
)

func ExampleRun() {
	for _, policy := range []opinion.Policy{opinion.Baseline, opinion.Adaptive} {
		r, err := opinion.Run(context.Background(), opinion.Options{Task: opinion.Unify, Policy: policy, Steps: 30})
		if err != nil {
			panic(err)
		}
		fmt.Println(policy, "unifies the crowd:", r.Outcomes[0].Success)
	}
	// Output:
	// baseline unifies the crowd: false
	// adaptive unifies the crowd: true
}

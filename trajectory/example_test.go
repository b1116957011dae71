package trajectory_test

import (
	"fmt"

	"example.com/planner/trajectory"
)

// Three carts are pushed for two steps, and the last one stops early.
func Example() {
	runs := trajectory.NewSet([]string{"position"}, []string{"push"}, 3, 2)
	for t := range runs.Steps {
		now, next, push := runs.State(t, 0), runs.State(t+1, 0), runs.Control(t, 0) // views, with a value for each run
		for run := range runs.Len() {
			push[run] = float64(run + t)
			next[run] = now[run] + push[run]
		}
	}
	runs.End(2, 1)

	fmt.Println("last positions", runs.State(2, 0), "after", runs.Lengths, "steps")
	second := runs.Select([]int{1})
	fmt.Println("run", second.IDs[0], "was pushed by", second.Sequence(0))
	// Output:
	// last positions [1 3 NaN] after [2 2 1] steps
	// run 1 was pushed by [[1] [2]]
}

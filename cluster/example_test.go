package cluster_test

import (
	"context"
	"fmt"
	"log"

	"example.com/planner/cluster"
	"example.com/planner/dataset"
	"example.com/planner/planner"
	"example.com/planner/problem"
)

// The example needs a server and workers, so the tests only compile it.
func Example() {
	ctx := context.Background()
	c, err := cluster.Dial(ctx, cluster.Options{Shared: "shared"})
	check(err)
	defer c.Close()

	p, err := problem.Load("problem.yaml")
	check(err)
	file, err := dataset.Open(ctx, "runs.arrow")
	check(err)
	runs, _, err := file.Source(ctx, dataset.SchemaOf(p))
	check(err)
	result, err := planner.Solve(ctx, runs, p, planner.Options{Mapper: c.NewMapper()})
	check(err)
	fmt.Println(result.Policy.Cost)
}

func ExampleDial() {
	_, err := cluster.Dial(context.Background(), cluster.Options{})
	fmt.Println(err)
	// Output: name a folder that this machine shares with the others
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

package formation_test

import (
	"context"
	"fmt"

	"example.com/planner/sampling/formation"
)

func ExampleRun() {
	r, err := formation.Run(context.Background(), formation.Options{Vehicles: 4})
	if err != nil {
		panic(err)
	}
	fmt.Println("collided:", r.Separation < formation.Collision, "arrived:", r.Farthest <= formation.Arrived)
	// Output: collided: false arrived: true
}

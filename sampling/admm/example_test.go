package admm_test

import (
	"context"
	"fmt"
	"math"

	"example.com/planner/sampling/admm"
	"example.com/planner/system"
)

const walker = `
states: [x, y, goal]
controls: [vx, vy]
bounds: {vx: [-1, 1], vy: [-1, 1]}
next: {x: x + 0.2 * vx, y: y + 0.2 * vy, goal: goal}
task:
  cost: {running: (x - goal)^2 + y^2 + 0.1 * (vx^2 + vy^2)}
`

// Two walkers swap places, and step aside for each other.
func ExampleController() {
	ctx := context.Background()
	vehicle, err := system.Parse([]byte(walker))
	if err != nil {
		panic(err)
	}
	fleet := admm.Fleet{Vehicle: vehicle, Position: []string{"x", "y"}, Size: 2, Clearance: 1, Crowding: 1000}
	controller, err := admm.New(ctx, fleet, admm.Options{Std: []float64{0.3, 0.3}})
	if err != nil {
		panic(err)
	}
	x, u, nearest := []float64{-2, 0, 2, 2, 0, -2}, make([]float64, 4), math.Inf(1)
	for t := range 60 {
		if err := controller.Act(ctx, u, x, t); err != nil {
			panic(err)
		}
		x[0], x[1], x[3], x[4] = x[0]+0.2*u[0], x[1]+0.2*u[1], x[3]+0.2*u[2], x[4]+0.2*u[3]
		nearest = min(nearest, math.Hypot(x[0]-x[3], x[1]-x[4]))
	}
	fmt.Printf("at %.0f and %.0f; kept apart: %v\n", x[0], x[3], nearest > 0.8)
	// Output: at 2 and -2; kept apart: true
}

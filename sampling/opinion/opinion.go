// Package opinion steers the opinions of a crowd through a few of its members.
// Each member drifts towards the mean of those whose opinions are near its own:
//
//	xᵢ ← clip((1-α)xᵢ + αcᵢ + uᵢ + σzᵢ, ±3)
//
// Here cᵢ is that mean, uᵢ the push and zᵢ standard normal noise. A step costs Σ(x − target)² + 0.1·Σu².
// The model and the policies are those of Wang, "Sampling-based dynamic optimization".
package opinion

import (
	"context"
	"fmt"
	"strings"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/problem"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// The model's constants.
const (
	Members = 200
	// Limit bounds the opinions on both sides.
	Limit = 3.0
	// Arrived is the root mean square distance to the target below which a crowd has reached it.
	// The noise alone leaves 0.1.
	Arrived = 0.3

	susceptibility = 0.8 // α
	reach          = 1.0 // the distance within which members listen to each other
	noise          = 0.1 // σ
	effort         = 0.1 // the cost of u², against 1 for (x - target)²
	defaultStd     = 0.3
)

// Task says where a crowd starts and where it should go.
type Task string

const (
	// Steer moves a crowd from [-1, 1] to 2.
	Steer Task = "steer"
	// Unify brings two camps, in [-3, -2] and [2, 3], to 0.
	Unify Task = "unify"
)

// Target returns the opinion that all members should come to hold.
func (t Task) Target() float64 {
	if t == Steer {
		return 2
	}
	return 0
}

// start returns the expression that draws a member's first opinion.
func (t Task) start(member int) string {
	if t == Steer {
		return "uniform(-1, 1)"
	}
	return [2]string{"uniform(-3, -2)", "uniform(2, 3)"}[member%2]
}

const description = "The opinions of 200 members, who listen to those near their own"

func init() {
	system.Describe("opinion", description)
	system.Register("opinion", func() (*system.System, error) { return System(Steer) })
}

// System returns the crowd as a system, with a state x[i] and a control u[i] for each member.
// It lets every member be pushed; the policies keep to their share.
func System(task Task) (*system.System, error) {
	if task != Steer && task != Unify {
		return nil, fmt.Errorf("there is no task %q; choose steer or unify", task)
	}
	d := system.Definition{
		Name: "opinion", Description: description,
		Start: map[string]string{}, Logging: system.Logging{Controls: map[string]string{}}, Simulator: simulator{},
	}
	var misses, pushes []string
	std := map[string]float64{}
	for i := range Members {
		x, u := fmt.Sprintf("x[%d]", i), fmt.Sprintf("u[%d]", i)
		d.States, d.Controls = append(d.States, x), append(d.Controls, u)
		d.Start[x] = task.start(i)
		d.Logging.Controls[u] = "normal(0, 0.3)"
		std[u] = defaultStd
		misses, pushes = append(misses, fmt.Sprintf("(%s - %v)^2", x, task.Target())), append(pushes, u+"^2")
	}
	miss := strings.Join(misses, " + ")
	running := fmt.Sprintf("%s + %v * (%s)", miss, effort, strings.Join(pushes, " + "))
	d.Task = &problem.Problem{Horizon: 10, Cost: problem.Cost{Running: running}}
	d.MPC = mpc.Settings{
		Steps: 150, Horizon: 10, Samples: 500, Warmup: 1, Std: std,
		Success: mpc.Success{Expr: fmt.Sprintf("sqrt((%s) / %d) < %v", miss, Members, Arrived), Hold: 10},
	}
	return system.New(d)
}

type simulator struct{}

func (simulator) Step(ctx context.Context, next, x, u trajectory.Batch, t int, seeds []uint64) error {
	var c crowd
	var push, shocks [Members]float64
	for run, seed := range seeds {
		for i := range Members {
			c.x[i], push[i] = x.Cols[i][run], u.Cols[i][run]
		}
		if seed != 0 { // 0 is the nominal system
			drawShocks(shocks[:], rng.Key(seed, "opinions", t))
		}
		c.step(push[:], shocks[:])
		for i, opinion := range c.x {
			next.Cols[i][run] = opinion
		}
	}
	return ctx.Err()
}

// drawShocks sets dst to σz.
func drawShocks(dst []float64, key uint64) {
	simd.Normal(dst, key, 0)
	simd.Scale(dst, dst, noise)
}

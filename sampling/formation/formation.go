// Package formation moves a grid of wheeled vehicles to the same grid, turned by a right angle and
// shifted, without collisions. It is the test of package admm at any size.
//
// The vehicles start at rest, 2 apart, and the goal lies 10 along x. Each controls its acceleration and its rate of
// turn, within ±2, at steps of 0.1 s. It pays |p − goal|² + 0.5·v² + 0.1·|u|², and 1000·(1 − d)² for each vehicle
// at a distance d below 1.
package formation

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"strings"

	"example.com/planner/problem"
	"example.com/planner/sampling/admm"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// The task's constants.
const (
	DefaultVehicles = 16
	MaxVehicles     = 800
	// Collision is the distance below which two vehicles collide, and Arrived that within which a vehicle is at its goal.
	Collision, Arrived = 0.5, 0.5

	pitch, shift        = 2.0, 10.0
	clearance, crowding = 1.0, 1000.0
)

//go:embed vehicle.yaml
var vehicleYAML []byte

// The states and controls of a vehicle, as vehicle.yaml orders them. The system leaves out the goals.
var (
	stateNames   = []string{"px", "py", "heading", "speed"}
	controlNames = []string{"push", "turn"}
	// summaryNames follow the vehicles' states: the least distance between two vehicles, the greatest
	// from a vehicle to its goal, and the part of a step's cost that depends on the states.
	summaryNames = []string{"separation", "farthest", "strain"}
)

// Grid is a formation of so many vehicles. Its rows are as long as the side of the least square that holds them.
type Grid int

// Columns returns the length of a row.
func (g Grid) Columns() int { return int(math.Ceil(math.Sqrt(float64(g)))) }

// Start returns where a vehicle starts.
func (g Grid) Start(vehicle int) (x, y float64) {
	columns := g.Columns()
	rows := (int(g) + columns - 1) / columns
	column, row := float64(vehicle%columns), float64(vehicle/columns)
	return pitch * (column - float64(columns-1)/2), pitch * (row - float64(rows-1)/2)
}

// Goal returns where a vehicle should end.
func (g Grid) Goal(vehicle int) (x, y float64) {
	x, y = g.Start(vehicle)
	return shift - y, x
}

// steps returns the default length of a trial.
func (g Grid) steps() int { return 130 + 5*g.Columns() }

// Fleet returns the task as package admm takes it.
func (g Grid) Fleet() (admm.Fleet, error) {
	vehicle, err := system.Parse(vehicleYAML)
	fleet := admm.Fleet{Vehicle: vehicle, Position: stateNames[:2], Size: int(g), Clearance: clearance, Crowding: crowding}
	return fleet, err
}

const description = "Wheeled vehicles that change formation without colliding"

func init() {
	system.Describe("formation", description)
	system.Register("formation", Grid(DefaultVehicles).System)
}

// System returns the whole fleet as one system, with the states px[i], py[i], heading[i] and speed[i],
// and the controls push[i] and turn[i]. It checks all pairs of vehicles, whichever a controller looks at.
func (g Grid) System() (*system.System, error) {
	if g < 2 || g > MaxVehicles {
		return nil, fmt.Errorf("the number of vehicles is %d; give 2 to %d", g, MaxVehicles)
	}
	d := system.Definition{
		Name: "formation", Description: description,
		Bounds: map[string]problem.Interval{}, Start: map[string]string{}, Simulator: plant{g},
		MPC: mpc.Settings{
			Steps: g.steps(), Horizon: 20, Samples: 64, Iterations: 2,
			Success: mpc.Success{Expr: fmt.Sprint("farthest <= ", Arrived)},
		},
	}
	for i := range int(g) {
		states, controls := indexed(stateNames, i), indexed(controlNames, i)
		d.States, d.Controls = append(d.States, states...), append(d.Controls, controls...)
		x, y := g.Start(i)
		d.Start[states[0]], d.Start[states[1]] = fmt.Sprint(x), fmt.Sprint(y)
		for _, name := range controls {
			d.Bounds[name] = problem.Interval{-2, 2}
		}
	}
	d.States = append(d.States, summaryNames...)
	apart := problem.Region{Box: problem.Box{"separation": {Collision, math.Inf(1)}}}
	d.Task = &problem.Problem{
		Horizon: 20, Cost: problem.Cost{Running: "strain + 0.1 * (" + strings.Join(d.Controls, "^2+") + "^2)"},
		Constraints: []problem.Constraint{{Name: "no collision", Delta: 0.05, Stay: []problem.Region{apart}}},
	}
	return system.New(d)
}

func indexed(names []string, vehicle int) (out []string) {
	for _, name := range names {
		out = append(out, fmt.Sprintf("%s[%d]", name, vehicle))
	}
	return out
}

// plant is the fleet itself, as opposed to the controllers' model of one vehicle.
type plant struct{ Grid }

func (p plant) Step(ctx context.Context, next, x, u trajectory.Batch, _ int, _ []uint64) error {
	const dt = 0.1
	for i := range int(p.Grid) {
		from, to, controls := x.Cols[4*i:], next.Cols[4*i:], u.Cols[2*i:]
		for run := range from[0] {
			heading, speed := from[2][run]+dt*controls[1][run], from[3][run]+dt*controls[0][run]
			sin, cos := math.Sincos(heading)
			to[0][run] = from[0][run] + dt*speed*cos
			to[1][run] = from[1][run] + dt*speed*sin
			to[2][run] = heading
			to[3][run] = speed
		}
	}
	p.summarise(next)
	return ctx.Err()
}

func (p plant) Derive(dst, x trajectory.Batch) error {
	for k := range x.Cols {
		copy(dst.Cols[k], x.Cols[k])
	}
	p.summarise(dst)
	return nil
}

func (p plant) summarise(b trajectory.Batch) {
	n := int(p.Grid)
	xs := make([]float64, n)
	ys := make([]float64, n)
	summary := b.Cols[4*n:]
	for run := range summary[0] {
		nearest, farthest, strain := math.Inf(1), 0.0, 0.0
		for i := range n {
			xs[i], ys[i] = b.Cols[4*i][run], b.Cols[4*i+1][run]
			goalX, goalY := p.Goal(i)
			miss, speed := squared(xs[i]-goalX, ys[i]-goalY), b.Cols[4*i+3][run]
			farthest, strain = max(farthest, miss), strain+miss+0.5*speed*speed
			for j := range i {
				apart := squared(xs[i]-xs[j], ys[i]-ys[j])
				if apart < nearest {
					nearest = apart
				}
				if apart < clearance*clearance {
					strain += 2 * crowding * math.Pow(clearance-math.Sqrt(apart), 2) // both vehicles pay
				}
			}
		}
		summary[0][run] = math.Sqrt(nearest)
		summary[1][run] = math.Sqrt(farthest)
		summary[2][run] = strain
	}
}

func squared(x, y float64) float64 { return x*x + y*y }

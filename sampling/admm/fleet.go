// Package admm controls a fleet of like vehicles by consensus ADMM around the loop of package sampling. Each vehicle
// searches the plans of itself and its nearest neighbours, so the work per vehicle does not grow with the fleet.
// Centralised is the single search over all vehicles that it replaces.
//
// In one control step:
//
//  1. Each vehicle picks as neighbours those whose last plans come closest to its own.
//  2. All vehicles, in parallel, search their own controls and their neighbours'. Each pays its own cost, plus ρ/2
//     times the squared distance of controls and positions from the consensus, shifted by the duals.
//  3. The consensus becomes the mean of all copies, and the duals take up the disagreement. Steps 2 and 3 are a round.
//  4. Each vehicle applies the first control of its own copy.
package admm

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/sampling"
	"example.com/planner/system"
)

type node = vexpr.Node

// Fleet is a task for many vehicles. Vehicle i pays its own running cost, and
// Crowding·(Clearance - distance)₊² for each of its neighbours, at every step.
// A fleet's states and controls are those of its vehicles, one vehicle after another.
type Fleet struct {
	// Vehicle gives the equations, the bounds and the running cost of one vehicle; plans are made on its nominal form.
	// What differs between vehicles, such as a goal, is a state that keeps its value.
	Vehicle *system.System
	// Position lists the states over which distances are measured.
	Position            []string
	Size                int
	Clearance, Crowding float64
}

// Options set up a fleet's controller. A zero field takes the default stated on it.
type Options struct {
	// Method is that of each search. Its Samples default to 64 and its Iterations, which are per round, to 2.
	Method sampling.Method
	// Std holds the sampling deviation of each of a vehicle's controls. It is required.
	Std          []float64
	NeighbourStd float64 // the deviation of a neighbour's controls, as a share of Std; default 0.3
	Horizon      int     // default 20
	Neighbours   int     // default 4
	Rounds       int     // per control step; default 3
	Rho          float64 // the penalty on disagreement; default 1

	Seed uint64
	// Serial keeps the controller on the calling goroutine, with the same results.
	Serial bool
}

// Limits on Options.
const (
	MaxNeighbours = 32
	MaxHorizon    = 1000
)

// Resolved returns the options with their defaults filled in for a fleet, or what is wrong with them or with it.
func (o Options) Resolved(f Fleet) (_ Options, err error) {
	o.Method.Samples, o.Method.Iterations = cmp.Or(o.Method.Samples, 64), cmp.Or(o.Method.Iterations, 2)
	o.NeighbourStd = cmp.Or(o.NeighbourStd, 0.3)
	o.Horizon = cmp.Or(o.Horizon, 20)
	o.Rounds = cmp.Or(o.Rounds, 3)
	o.Rho = cmp.Or(o.Rho, 1)
	o.Neighbours = min(cmp.Or(o.Neighbours, 4), f.Size-1)
	if o.Method, err = o.Method.Resolved(); err != nil {
		return o, err
	}
	switch {
	case f.Size < 1:
		return o, fmt.Errorf("the fleet has %d vehicles; give at least 1", f.Size)
	case len(f.Position) == 0:
		return o, fmt.Errorf("the fleet has no position; name some of the states %v", f.Vehicle.States)
	case len(o.Std) != len(f.Vehicle.Controls):
		return o, fmt.Errorf("there are %d sampling deviations; give one for each of the controls %v",
			len(o.Std), f.Vehicle.Controls)
	case o.Method.Rollouts != 1:
		return o, fmt.Errorf("a fleet plans on its nominal path, not on %d rollouts; give 1", o.Method.Rollouts)
	case o.Neighbours < 0 || o.Neighbours > MaxNeighbours:
		return o, fmt.Errorf("the number of neighbours is %d; give 1 to %d", o.Neighbours, MaxNeighbours)
	case o.Horizon < 1 || o.Horizon > MaxHorizon:
		return o, fmt.Errorf("the horizon is %d; give 1 to %d", o.Horizon, MaxHorizon)
	case o.Rounds < 1:
		return o, fmt.Errorf("the number of rounds is %d; give at least 1", o.Rounds)
	case !(o.Rho > 0) || math.IsInf(o.Rho, 0):
		return o, fmt.Errorf("rho is %v; give a finite value above 0", o.Rho)
	case o.Method.Samples > sampling.MaxValues/(f.Size*(1+o.Neighbours)*o.Horizon*len(o.Std)):
		return o, fmt.Errorf("%d samples for each of %d vehicles exceed the limit of %d values; use fewer",
			o.Method.Samples, f.Size, sampling.MaxValues)
	}
	_, err = score.Columns("state", f.Position, f.Vehicle.States)
	return o, err
}

// space returns the plans of some vehicles, whose deviations are the given shares of Std.
func (f Fleet) space(o Options, shares []float64) sampling.Space {
	s := sampling.Space{Steps: o.Horizon}
	for _, share := range shares {
		for k, name := range f.Vehicle.Controls {
			bound := f.Vehicle.Task.Bound(name)
			s.Std = append(s.Std, share*o.Std[k])
			s.Lo = append(s.Lo, bound[0])
			s.Hi = append(s.Hi, bound[1])
		}
	}
	return s
}

// motion is one vehicle within a scan.
type motion struct {
	start, u []node // inputs
	position []node // after the step
	cost     node   // of the step
}

func (f Fleet) emitMotion(ctx context.Context, g *vexpr.Graph, startAxes vexpr.Axes) motion {
	v := f.Vehicle
	m := motion{start: g.Inputs(len(v.States), startAxes), u: g.Inputs(len(v.Controls), vexpr.PerStep|vexpr.PerLane)}
	_, next := v.Nominal().Model().Unbounded().Begin(ctx, g, vexpr.Fixed).Follow(m.start, m.u)
	m.position = score.Pick(next, v.States, f.Position)
	x, u := score.Pick(next, v.States, v.Task.States), score.Pick(m.u, v.Controls, v.Task.Controls)
	m.cost = score.New(g, v.Task).Running(x, u, g.Step())
	return m
}

func squaredDistance(g *vexpr.Graph, a, b []node) node {
	total := g.Const(0)
	for k := range a {
		gap := g.Sub(a[k], b[k])
		total = g.FMA(gap, gap, total)
	}
	return total
}

func (f Fleet) emitCrowding(g *vexpr.Graph, a, b []node) node {
	depth := g.Max(g.Sub(g.Const(f.Clearance), g.Sqrt(squaredDistance(g, a, b))), g.Const(0))
	return g.Scale(f.Crowding, g.Mul(depth, depth))
}

// emitSum outputs the sum of a node over the steps.
func emitSum(g *vexpr.Graph, n node) vexpr.Output {
	total := g.Carry(g.Const(0))
	g.Next(total, g.Add(total, n))
	return g.Final(total)
}

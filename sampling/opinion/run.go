package opinion

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/trajectory"
)

// Options set up some trials. A zero field takes the default stated on it.
type Options struct {
	Task   Task    // default Steer
	Policy Policy  // default Adaptive
	Active float64 // the share of members that may be pushed; default 0.25. Adaptive keeps to it on average.

	// Method's Samples default to 500, and its Weighting to the published one.
	Method  sampling.Method
	Std     float64 // of every sampled push and gain; default 0.3
	Horizon int     // default 10
	Steps   int     // default 150

	Trials int // default 1
	Paths  int // the trials whose opinions and pushes are kept
	Seed   uint64
}

// Weighting is the published shape: the sloped soft elite of Stochastic Search.
var Weighting = sampling.SoftElite{Fraction: 0.1, Sharpness: 50, Sloped: true}

func (o Options) activeCount() int { return int(math.Round(o.Active * Members)) }

// Run measures a policy in closed loop. A trial succeeds if the crowd has Arrived at each of its last ten steps.
func Run(ctx context.Context, o Options) (*mpc.Result, error) {
	o.Task = cmp.Or(o.Task, Steer)
	o.Policy = cmp.Or(o.Policy, Adaptive)
	o.Active = cmp.Or(o.Active, 0.25)
	o.Std = cmp.Or(o.Std, defaultStd)
	if !slices.Contains(Policies, o.Policy) {
		return nil, fmt.Errorf("there is no policy %q; choose one of %v", o.Policy, Policies)
	}
	if !(o.Active >= 1.0/Members && o.Active <= 1) {
		return nil, fmt.Errorf("the active share is %v; give %v to 1", o.Active, 1.0/Members)
	}
	if o.Method.Weighting == nil {
		o.Method.Weighting = Weighting
	}
	o.Method.Unchecked = o.Method.Unchecked || o.Policy == Adaptive // chances are no plan that could be scored
	sys, err := System(o.Task)
	if err != nil {
		return nil, err
	}
	setup, err := mpc.Prepare(ctx, sys, mpc.Options{
		Method: o.Method, Horizon: o.Horizon, Steps: o.Steps, Trials: o.Trials, Paths: o.Paths, Seed: o.Seed,
	})
	if err != nil {
		return nil, err
	}
	o.Method, o.Horizon = setup.Method, setup.Horizon
	setup.Std, setup.Warmup = map[string]float64{"all": o.Std}, o.Method.Iterations // for the result to echo
	return setup.RunWith(ctx, func(seed uint64, serial bool) (mpc.Actor, error) { return newController(o, seed, serial) })
}

// Distance returns the root mean square distance to the target at step t of one of a result's Paths.
func (task Task) Distance(paths *trajectory.Set, run, t int) float64 {
	total := 0.0
	for i := range Members {
		miss := paths.State(t, i)[run] - task.Target()
		total += miss * miss
	}
	return math.Sqrt(total / Members)
}

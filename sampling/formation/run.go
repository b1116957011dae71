package formation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/planner/sampling"
	"example.com/planner/sampling/admm"
	"example.com/planner/sampling/mpc"
	"example.com/planner/trajectory"
)

// Options set up some trials. A zero field takes the default stated on it.
type Options struct {
	// Options are the controller's. Std defaults to DefaultStd, and the Weighting to this package's.
	// Seed is that of all trials.
	admm.Options
	Vehicles int // default DefaultVehicles
	// Centralised runs one search over all vehicles, in place of ADMM.
	Centralised bool
	Steps       int // default: 150 for 16 vehicles, and more for more
	Trials      int // default 1
}

// DefaultStd is the sampling deviation of both controls.
const DefaultStd = 0.7

// Weighting is the default shape of the searches.
var Weighting = sampling.Tsallis{Fraction: 0.2, R: 1.8}

// Result is that of mpc, in which a trial succeeds if no two vehicles ever collide and all have Arrived at the end.
type Result struct {
	*mpc.Result
	Vehicles int `json:"vehicles"`
	// Separation is the least distance between two vehicles at any step of any trial,
	// and Farthest the greatest distance to a goal at the end of any.
	Separation float64 `json:"separation"`
	Farthest   float64 `json:"farthest"`
	// Residual is the largest of admm.Controller's after a trial's last step.
	Residual float64 `json:"residual"`
	// Thinking is the controller's mean time per step.
	Thinking time.Duration `json:"-"`
}

// Run measures a controller in closed loop. Its Paths hold the first trial.
func Run(ctx context.Context, o Options) (*Result, error) {
	grid := Grid(cmp.Or(o.Vehicles, DefaultVehicles))
	sys, err := grid.System()
	if err != nil {
		return nil, err
	}
	fleet, err := grid.Fleet()
	if err != nil {
		return nil, err
	}
	if o.Method.Weighting == nil {
		o.Method.Weighting = Weighting
	}
	if o.Std == nil {
		o.Std = []float64{DefaultStd, DefaultStd}
	}
	if o.Options, err = o.Resolved(fleet); err != nil {
		return nil, err
	}
	setup, err := mpc.Prepare(ctx, sys, mpc.Options{
		Method: o.Method, Horizon: o.Horizon, Steps: o.Steps, Trials: o.Trials, Paths: 1, Seed: o.Seed,
	})
	if err != nil {
		return nil, err
	}
	// For the result to echo.
	setup.Std = map[string]float64{controlNames[0]: o.Std[0], controlNames[1]: o.Std[1]}
	setup.Warmup = o.Method.Iterations
	setup.Penalty = crowding
	setup.Precision = 32

	records := make(chan *record, setup.Trials)
	r, err := setup.RunWith(ctx, func(seed uint64, serial bool) (mpc.Actor, error) {
		own, p := o.Options, &pilot{record: new(record), grid: grid}
		own.Seed, own.Serial = seed, serial
		records <- p.record
		var err error
		if o.Centralised {
			p.Actor, err = admm.NewCentralised(ctx, fleet, own)
		} else {
			p.Actor, err = admm.New(ctx, fleet, own)
		}
		return p, err
	})
	if err != nil {
		return nil, err
	}
	close(records)
	return newResult(r, grid, records), nil
}

func newResult(r *mpc.Result, grid Grid, records chan *record) *Result {
	result := &Result{Result: r, Vehicles: int(grid), Separation: pitch}
	for _, trial := range r.Outcomes {
		result.Separation = min(result.Separation, trial.Final["separation"])
		result.Farthest = max(result.Farthest, trial.Final["farthest"])
	}
	for seen := range records {
		result.Separation, result.Residual = min(result.Separation, pitch-seen.squeeze), max(result.Residual, seen.residual)
		result.Thinking += seen.thinking / time.Duration(r.Trials*r.Steps)
	}
	return result
}

// record is what a pilot notes of its trial.
type record struct {
	squeeze  float64 // by how much two vehicles came closer than they start
	residual float64
	thinking time.Duration
}

// pilot gives a fleet's controller the state in its own terms, with the goals.
type pilot struct {
	mpc.Actor
	*record
	grid Grid
	x    []float64
}

func (p *pilot) Act(ctx context.Context, u, x []float64, t int) error {
	p.x = p.x[:0]
	for i := range int(p.grid) {
		goalX, goalY := p.grid.Goal(i)
		p.x = append(append(p.x, x[4*i:][:4]...), goalX, goalY)
	}
	began := time.Now()
	err := p.Actor.Act(ctx, u, p.x, t)
	p.thinking += time.Since(began)
	p.squeeze = max(p.squeeze, pitch-x[4*p.grid])
	if distributed, ok := p.Actor.(*admm.Controller); ok {
		p.residual = distributed.Residual
	}
	return err
}

// Position returns where a vehicle is at step t of the first of a result's Paths.
func Position(paths *trajectory.Set, vehicle, t int) (x, y float64) {
	return paths.State(t, 4*vehicle)[0], paths.State(t, 4*vehicle+1)[0]
}

// Summary returns the separation and the greatest distance to a goal at step t of the first of a result's Paths.
func Summary(paths *trajectory.Set, t int) (separation, farthest float64) {
	first := slices.Index(paths.StateNames, summaryNames[0])
	return paths.State(t, first)[0], paths.State(t, first+1)[0]
}

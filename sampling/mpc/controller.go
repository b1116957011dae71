package mpc

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/internal/score"
	"example.com/planner/sampling"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Actor controls one run.
type Actor interface {
	// Act sets the controls u from x, which holds the system's Variables, and then its Signals for
	// each step of the task's preview. It is called for t = 0, 1, ... in turn.
	Act(ctx context.Context, u, x []float64, t int) error
	// Health counts the work of its searches.
	Health() sampling.Health
}

// Controller is the Actor that improves one plan at each step and applies its first control.
// Once warm it allocates nothing.
type Controller struct {
	setup        *Setup
	search       search
	now          situation
	nextStep     int
	lastX, lastU []float64
	referee      *referee // follows the waypoints
	filter       *filter

	// state holds the model's variables, and lastState those of the step before. seen has the ones that are shown.
	state, lastState, seen []float64
	// views holds state, seen, lastState and lastU, for the observer.
	views [4]trajectory.Batch
}

// NewController returns a controller for one run. A serial one uses only the calling goroutine, with the same results.
func (s *Setup) NewController(ctx context.Context, seed uint64, serial bool) (*Controller, error) {
	c, err := s.newController(ctx, seed)
	if err != nil {
		return nil, err
	}
	c.search, err = s.newSearch(seed, serial, &c.now)
	return c, err
}

// newController returns a controller that can observe, but has no search yet.
func (s *Setup) newController(ctx context.Context, seed uint64) (c *Controller, err error) {
	width := len(s.shown)
	c = &Controller{
		setup: s, lastX: make([]float64, s.variables()), lastU: make([]float64, len(s.System.Controls)),
		state: make([]float64, width), lastState: make([]float64, width), seen: make([]float64, width),
	}
	if s.observer != nil {
		c.views = [...]trajectory.Batch{columns(c.state), columns(c.seen), columns(c.lastState), columns(c.lastU)}
	}
	c.now.coming = slices.Repeat([]float64{math.NaN()}, s.Horizon*len(s.foreseen))
	c.now.before = make([]float64, len(s.remembered))
	if waypoints := len(s.referee.earlier); waypoints > 0 {
		c.referee, c.now.waypoints = s.referee.newReferee(), slices.Repeat([]float64{unseen}, waypoints)
	}
	if s.Observation != nil {
		width += len(s.Model.Parameters)
		c.filter, err = s.newFilter(ctx, seed)
	}
	c.now.starts = make([]float64, width*s.Method.Rollouts)
	return c, err
}

// Act implements Actor. With Options.Observation, x is the measured state. A call that it refuses changes nothing.
func (c *Controller) Act(ctx context.Context, u, x []float64, t int) error {
	sys := c.setup.System
	sight := func() []string {
		return slices.Concat(sys.Variables(), slices.Repeat(sys.Signals(), c.setup.Problem.Preview))
	}
	if len(x) != c.setup.inSight() || len(u) != len(sys.Controls) {
		return fmt.Errorf("x has %d values and u %d; give one for each of the states %v and of the controls %v",
			len(x), len(u), sight(), sys.Controls)
	}
	if k := slices.IndexFunc(x, notFinite); k >= 0 {
		return fmt.Errorf("the state %q is %v at step %d; give a finite value", sight()[k], x[k], t)
	}
	if t != c.nextStep {
		return fmt.Errorf("the step is %d, but %d is due; give each run a new controller, and its steps in turn",
			t, c.nextStep)
	}
	return c.act(ctx, u, x, t)
}

// act keeps its plan where the state is not finite.
func (c *Controller) act(ctx context.Context, u, x []float64, t int) error {
	plan, err := c.improve(ctx, x, t)
	if err != nil {
		return err
	}
	copy(u, plan)
	for k, name := range c.setup.System.Controls {
		if t > 0 {
			u[k] = score.Ramp(c.setup.Problem, name, u[k], c.lastU[k])
		}
	}
	copy(c.lastU, u)
	c.search.Shift()
	c.nextStep = t + 1
	return nil
}

func (c *Controller) improve(ctx context.Context, x []float64, t int) ([]float64, error) {
	if err := c.observe(ctx, x, t); err != nil {
		return nil, err
	}
	if t == 0 {
		return c.search.Improve(ctx, c.setup.Warmup)
	}
	return c.search.Improve(ctx, c.setup.Method.Iterations)
}

// observe brings the situation up to step t.
func (c *Controller) observe(ctx context.Context, x []float64, t int) error {
	s := c.setup
	c.now.t, c.now.window = t, s.Horizon
	if !s.ongoing() {
		c.now.window = min(s.Horizon, max(s.Steps-t, 1))
	}
	c.now.goesOn = s.ongoing() || t+c.now.window < s.Steps
	if c.referee != nil && t > 0 {
		if err := c.referee.watch(ctx, c.lastX, c.lastU, x[:len(c.lastX)], t-1); err != nil {
			return err
		}
		for i, miss := range c.referee.nearest {
			if miss == 0 {
				c.now.waypoints[i] = 0
			}
		}
	}
	s.remember(c.now.before, c.lastX, c.lastU)
	copy(c.lastX, x)
	if err := c.see(ctx, x, t); err != nil {
		return err
	}
	if c.filter != nil {
		return c.filter.track(ctx, c.now.starts, c.state, c.lastU, t)
	}
	for first := 0; first < len(c.now.starts); first += len(c.state) {
		copy(c.now.starts[first:], c.state)
	}
	return nil
}

// see turns what is in sight into the model's variables, and its signals to come.
func (c *Controller) see(ctx context.Context, x []float64, t int) error {
	s, signals := c.setup, len(c.setup.System.Signals())
	for ahead := range min(s.Problem.Preview, s.Horizon) {
		for k, at := range s.foreseen {
			if at >= 0 {
				c.now.coming[ahead*len(s.foreseen)+k] = x[s.variables()+ahead*signals+at]
			}
		}
	}
	for k, at := range s.shown {
		if at >= 0 {
			c.seen[k] = x[at]
		}
	}
	if s.observer == nil {
		copy(c.state, c.seen)
		return nil
	}
	copy(c.lastState, c.state)
	return s.observer.Observe(ctx, c.views[0], c.views[1], c.views[2], c.views[3], t)
}

// forgetSignals leaves all of them to the model, as a plan that is made beforehand must.
func (c *Controller) forgetSignals() {
	simd.Fill(c.now.coming, math.NaN())
	for row := range slices.Chunk(c.now.starts, len(c.now.starts)/c.setup.Method.Rollouts) {
		simd.Fill(row[len(c.setup.Model.States):len(c.state)], math.NaN())
	}
}

// Health implements Actor.
func (c *Controller) Health() sampling.Health { return c.search.health() }

// Estimate is the filter's belief about a hidden parameter.
type Estimate struct {
	Mean float64 `json:"mean"`
	Std  float64 `json:"std"`
}

// Estimates returns the belief about each hidden parameter, or nil without a filter.
func (c *Controller) Estimates() map[string]Estimate {
	if c.filter == nil {
		return nil
	}
	estimates := map[string]Estimate{}
	for i, name := range slices.Sorted(maps.Keys(c.setup.Model.Parameters)) {
		mean, std := c.filter.Moments(c.filter.Parameters.Cols[i])
		estimates[name] = Estimate{mean, std}
	}
	return estimates
}

// Plan searches once, open loop, for Warmup iterations from the task's start.
// It returns a row of controls for each step of the Horizon.
func (s *Setup) Plan(ctx context.Context) ([][]float64, sampling.Health, error) {
	c, err := s.NewController(ctx, rng.Key(s.Seed, "plan"), false)
	if err != nil {
		return nil, sampling.Health{}, err
	}
	centre := s.Model.StartingAt(s.Problem.Start).Nominal().Model().NewStepper(ctx)
	if _, err := centre.Begin(ctx, columns(c.state), dynamics.Runs{Count: 1}); err != nil {
		return nil, sampling.Health{}, err
	}
	x := make([]float64, s.inSight())
	for k, at := range s.shown {
		if at >= 0 {
			x[at] = c.state[k]
		}
	}
	if err := c.observe(ctx, x, 0); err != nil {
		return nil, sampling.Health{}, err
	}
	c.forgetSignals()
	knots, err := c.search.Improve(ctx, s.Warmup)
	if err != nil {
		return nil, c.Health(), err
	}
	width := s.space.Width()
	values := interpolate(make([]float64, s.Horizon*width), knots, width, s.space.Stride)
	plan := slices.Collect(slices.Chunk(values, width))
	score.RampPlan(s.Problem, s.System.Controls, plan)
	return plan, c.Health(), nil
}

// Controller returns the closed loop in the form that system.EvaluateController takes. Each run gets a serial
// Controller. spent, if not nil, is given each one's Health after its last step, and must be safe for concurrent use.
func (s *Setup) Controller(spent func(sampling.Health)) system.Controller {
	begin := func(runs system.Runs) system.Actor {
		controllers := make([]*Controller, runs.Count)
		return func(ctx context.Context, u, x trajectory.Batch, t int) error {
			return par.Each(ctx, runs.Count, func(_, i int) (err error) {
				if t == 0 {
					if controllers[i], err = s.NewController(ctx, rng.Key(s.Seed, "controller", runs.First+i), true); err != nil {
						return err
					}
				}
				state, controls := make([]float64, len(x.Cols)), make([]float64, len(u.Cols))
				for k, column := range x.Cols {
					state[k] = column[i]
				}
				err = controllers[i].act(ctx, controls, state, t) // a run that diverges is for the caller to count
				for k, column := range u.Cols {
					column[i] = controls[k]
				}
				if spent != nil && t == s.Steps-1 {
					spent(controllers[i].Health())
				}
				return err
			})
		}
	}
	return s.System.Previewing(begin, s.Steps, s.Problem.Preview)
}

// columns returns a batch of one run that is a view of its values.
func columns(values []float64) trajectory.Batch {
	return trajectory.Batch{Cols: slices.Collect(slices.Chunk(values, 1))}
}

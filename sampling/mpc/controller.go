package mpc

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Actor controls one run.
type Actor interface {
	// Act sets the controls u from the state x, both in the system's order. It is called for t = 0, 1, ... in turn.
	Act(ctx context.Context, u, x []float64, t int) error
	// Health counts the work of its searches.
	Health() sampling.Health
}

// Controller is the Actor that improves one plan at each step and applies its first control. Once warm it allocates nothing.
type Controller struct {
	setup        *Setup
	search       search
	now          situation
	nextStep     int
	lastX, lastU []float64
	referee      *referee // follows the waypoints
	filter       *filter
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
	width := len(s.System.States)
	c = &Controller{setup: s, lastX: make([]float64, width), lastU: make([]float64, len(s.System.Controls))}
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
	if len(x) != len(sys.States) || len(u) != len(sys.Controls) {
		return fmt.Errorf("x has %d values and u %d; give one for each of the states %v and of the controls %v",
			len(x), len(u), sys.States, sys.Controls)
	}
	if k := slices.IndexFunc(x, notFinite); k >= 0 {
		return fmt.Errorf("the state %q is %v at step %d; give a finite value", sys.States[k], x[k], t)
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
	copy(c.lastU, plan)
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
	if c.now.t, c.now.window = t, s.Horizon; !s.ongoing() {
		c.now.window = min(s.Horizon, max(s.Steps-t, 1))
	}
	c.now.goesOn = s.ongoing() || t+c.now.window < s.Steps
	if c.referee != nil && t > 0 {
		if err := c.referee.watch(ctx, c.lastX, c.lastU, x, t-1); err != nil {
			return err
		}
		for i, miss := range c.referee.nearest {
			if miss == 0 {
				c.now.waypoints[i] = 0
			}
		}
	}
	copy(c.lastX, x)
	if c.filter != nil {
		return c.filter.track(ctx, c.now.starts, x, c.lastU, t)
	}
	for first := 0; first < len(c.now.starts); first += len(x) {
		copy(c.now.starts[first:], x)
	}
	return nil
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

// Plan searches once, open loop, for Warmup iterations from the task's start. It returns a row of controls for each step of the Horizon.
func (s *Setup) Plan(ctx context.Context) ([][]float64, sampling.Health, error) {
	seed, x := rng.Key(s.Seed, "plan"), make([]float64, len(s.System.States))
	c, err := s.NewController(ctx, seed, false)
	if err != nil {
		return nil, sampling.Health{}, err
	}
	centre := s.Model.StartingAt(s.Problem.Start).Nominal().Model().NewStepper(ctx)
	if _, err := centre.Begin(ctx, columns(x), dynamics.Runs{Count: 1}); err != nil {
		return nil, sampling.Health{}, err
	}
	knots, err := c.improve(ctx, x, 0)
	if err != nil {
		return nil, c.Health(), err
	}
	width := s.space.Width()
	return slices.Collect(slices.Chunk(interpolate(make([]float64, s.Horizon*width), knots, width, s.space.Stride), width)), c.Health(), nil
}

// Controller returns the closed loop in the form that system.EvaluateController takes. Each run gets a serial Controller.
// spent, if not nil, is given each one's Health after its last step, and must be safe for concurrent use.
func (s *Setup) Controller(spent func(sampling.Health)) system.Controller {
	return func(runs system.Runs) system.Actor {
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
}

// columns returns a batch of one run that is a view of its values.
func columns(values []float64) trajectory.Batch {
	return trajectory.Batch{Cols: slices.Collect(slices.Chunk(values, 1))}
}

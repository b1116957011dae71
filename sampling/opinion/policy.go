package opinion

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
)

// Policy is a way to push the active members.
type Policy string

const (
	// Baseline sets uᵢ = target - xᵢ for a fixed, random set of members. It searches nothing.
	Baseline Policy = "baseline"
	// OpenLoop searches a push for each step and each member of a fixed, random set.
	OpenLoop Policy = "open-loop"
	// Feedback searches the gains of uᵢ = Kₜxᵢ + kₜ, which that set shares.
	Feedback Policy = "feedback"
	// Adaptive searches the gain of uᵢ = Kₜ(xᵢ - target), and each member's chance of being active.
	Adaptive Policy = "adaptive"
)

// Policies lists them all.
var Policies = []Policy{Baseline, OpenLoop, Feedback, Adaptive}

// controller is an mpc.Actor.
type controller struct {
	Options
	fixed  []int // the active members, where they are not searched
	width  int   // the values of a plan for one step
	random *rand.Rand

	family sampling.Family[float64]
	search *sampling.Search[float64]
	now    [Members]float64
	rooms  []*room
}

// room is a worker's scratch.
type room struct {
	crowd
	plan, shocks []float64
	push, miss   [Members]float64
}

func newController(o Options, seed uint64, serial bool) (c *controller, err error) {
	c = &controller{Options: o, random: rng.New(seed, "active members"), rooms: make([]*room, par.Workers())}
	c.fixed = c.random.Perm(Members)[:o.activeCount()]
	if o.Policy == Baseline {
		return c, nil
	}
	c.width = map[Policy]int{OpenLoop: len(c.fixed), Feedback: 2, Adaptive: 1}[o.Policy]
	space := sampling.Space{Steps: o.Horizon, Std: slices.Repeat([]float64{o.Std}, c.width)}
	if c.family, err = sampling.NewFamily[float64](space, o.Method, seed); err != nil {
		return nil, err
	}
	if o.Policy == Adaptive {
		if o.Method.Samples > sampling.MaxValues/(space.Size()+Members) {
			return nil, fmt.Errorf("%d samples exceed the limit of %d values; use fewer", o.Method.Samples, sampling.MaxValues)
		}
		c.family = newChooser(c.family, o.Active)
	}
	c.search, err = sampling.NewSearch(c.family, c.costs, o.Method, sampling.Options{Seed: seed, Tile: 64, Serial: serial})
	return c, err
}

// push sets u by one step of a plan. The plan of Adaptive ends with a 0 or 1 for each member.
func (c *controller) push(u, x, plan []float64, t int) {
	row, target := plan[t*c.width:], c.Task.Target()
	if c.Policy == Adaptive {
		simd.Affine(u, x, row[0], -row[0]*target)
		simd.Mul(u, u, plan[len(plan)-Members:])
		return
	}
	clear(u)
	for k, i := range c.fixed {
		switch c.Policy {
		case OpenLoop:
			u[i] = row[k]
		case Feedback:
			u[i] = row[0]*x[i] + row[1]
		default:
			u[i] = target - x[i]
		}
	}
}

// costs is a sampling.Objective. All samples meet the same noise in each rollout.
func (c *controller) costs(ctx context.Context, costs []float64, b sampling.Batch[float64]) error {
	if c.rooms[b.Worker] == nil {
		c.rooms[b.Worker] = &room{plan: make([]float64, len(b.Data)/b.Len), shocks: make([]float64, c.Horizon*Members)}
	}
	r := c.rooms[b.Worker]
	for rollout := range c.Method.Rollouts {
		drawShocks(r.shocks, rng.Key(b.Key, "opinions", rollout))
		for sample := range b.Len {
			b.Plan(r.plan, sample)
			costs[rollout*b.Len+sample] = c.cost(r)
		}
	}
	return ctx.Err()
}

func (c *controller) cost(r *room) (cost float64) {
	r.x = c.now
	for t := range c.Horizon {
		x, u, miss := r.x[:], r.push[:], r.miss[:]
		c.push(u, x, r.plan, t)
		r.step(u, r.shocks[t*Members:])
		simd.Affine(miss, x, 1, -c.Task.Target())
		cost += simd.Dot(miss, miss) + effort*simd.Dot(u, u)
	}
	return cost
}

func (c *controller) Act(ctx context.Context, u, x []float64, t int) error {
	if c.Policy == Baseline {
		c.push(u, x, nil, 0)
		return nil
	}
	copy(c.now[:], x)
	plan, err := c.search.Improve(ctx, c.Method.Iterations)
	if err != nil {
		return err
	}
	if c.Policy == Adaptive {
		for i := len(plan) - Members; i < len(plan); i++ {
			plan[i] = bernoulli(c.random.Float64(), plan[i])
		}
	}
	c.push(u, x, plan, 0)
	c.family.Shift()
	return nil
}

func (c *controller) Health() (h sampling.Health) {
	if c.search != nil {
		h = c.search.Health
	}
	return h
}

package admm

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
)

// Controller is the distributed controller of one run, and an mpc.Actor.
type Controller struct {
	// Residual is max |y - z| after the last round: how far a copy of a control or a position was from the consensus.
	Residual float64

	*survey
	consensus *Consensus
	local     *localScan
	agents    []*agent
	rooms     []room
}

// agent is a vehicle's search over the plans of its neighbourhood.
type agent struct {
	*Controller
	vehicle, worker int
	family          sampling.Family[float32]
	search          *sampling.Search[float32]
}

// room is a worker's scratch.
type room struct {
	plan, wide             []float64
	copies                 [][]float64
	starts, targets, costs []float32
}

// New returns a controller whose plans start at 0. A Simulator is called with ctx.
func New(ctx context.Context, f Fleet, o Options) (*Controller, error) {
	s, err := newSurvey(ctx, f, o)
	if err != nil {
		return nil, err
	}
	o = s.Options
	c := &Controller{
		survey: s, consensus: NewConsensus(f.Size, len(s.tracks[0])),
		local: f.newLocalScan(ctx, o, s.team.Size()), agents: make([]*agent, f.Size),
	}
	space := f.space(o, append([]float64{1}, slices.Repeat([]float64{o.NeighbourStd}, o.Neighbours)...))
	for range s.team.Size() {
		c.rooms = append(c.rooms, room{
			plan: make([]float64, space.Size()), wide: make([]float64, (1+o.Neighbours)*len(s.tracks[0])),
			copies: make([][]float64, 1+o.Neighbours), costs: make([]float32, tile),
		})
	}
	return c, s.each(func(_, i int) (err error) {
		a, seed := &agent{Controller: c, vehicle: i}, rng.Key(o.Seed, "vehicle", i)
		if a.family, err = sampling.NewFamily[float32](space, o.Method, seed); err != nil {
			return err
		}
		c.agents[i] = a
		options := sampling.Options{Seed: seed, Tile: tile, Serial: true}
		a.search, err = sampling.NewSearch(a.family, a.costs, o.Method, options)
		return err
	})
}

const tile = 64

// Act sets the fleet's controls u from its state x. Each vehicle applies its own copy of its plan.
func (c *Controller) Act(ctx context.Context, u, x []float64, t int) error {
	if err := c.look(ctx, u, x, t); err != nil {
		return err
	}
	for i, track := range c.tracks {
		copy(c.consensus.Block(i), track)
	}
	c.consensus.Begin(c.members)
	for range c.Rounds {
		if err := c.each(func(worker, i int) error { return c.agents[i].solve(ctx, worker) }); err != nil {
			return err
		}
		c.Residual = c.consensus.Agree()
	}
	controls := len(c.Std)
	for i, track := range c.tracks {
		own := c.consensus.Copy(i, 0)
		copy(u[i*controls:][:controls], own)
		copy(track, own[c.tracker.width():]) // the last step keeps its controls
		copy(track[len(track)-c.tracker.width():], own[len(own)-c.tracker.width():])
		c.agents[i].family.Shift()
	}
	return nil
}

// solve improves the agent's copies, starting from where they are.
func (a *agent) solve(ctx context.Context, worker int) error {
	a.worker = worker
	r, members := &a.rooms[worker], a.members[a.vehicle]
	controls, states, width := len(a.Std), len(a.Vehicle.States), a.tracker.width()
	r.starts = r.starts[:0]
	for k, member := range members {
		r.copies[k] = a.consensus.Copy(a.vehicle, k)
		copyRows(r.plan[k*controls:], len(members)*controls, r.copies[k], width, a.Horizon, controls)
		a.consensus.Target(r.wide[k*len(r.copies[k]):], a.vehicle, k)
		for _, value := range a.x[member*states:][:states] {
			r.starts = append(r.starts, float32(value))
		}
	}
	r.targets = narrowed(r.targets, r.wide)
	job := a.local.jobs[worker]
	job.BindAll(a.local.starts, view{Data: r.starts}, 1)
	for k, target := range a.local.targets {
		job.BindAll(target, view{Data: r.targets[k*len(r.copies[k]):], StepStride: width}, 1)
	}

	a.family.SetMode(r.plan)
	plan, err := a.search.Improve(ctx, a.Method.Iterations)
	if err != nil {
		return err
	}
	for k, track := range r.copies {
		copyRows(track, width, plan[k*controls:], len(members)*controls, a.Horizon, controls)
	}
	return a.tracker.complete(ctx, worker, members, r.copies, a.x, a.t)
}

// costs is a sampling.Objective, for the starts and targets that solve has bound.
func (a *agent) costs(ctx context.Context, costs []float64, b sampling.Batch[float32]) error {
	job, totals := a.local.jobs[a.worker], a.rooms[a.worker].costs[:b.Len]
	job.BindAll(a.local.u, view{Data: b.Data, StepStride: len(a.local.u) * b.Len}, b.Len)
	job.Receive(a.local.total, view{Data: totals})
	err := a.local.run(ctx, a.worker, b.Len, a.t)
	simd.Convert(costs, totals)
	return err
}

// Health sums the work of all searches. Each of their rollouts simulates a whole neighbourhood.
func (c *Controller) Health() (total sampling.Health) {
	for _, a := range c.agents {
		total.Add(a.search.Health)
	}
	return total
}

package admm

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/sampling"
)

// Centralised is one search over the plans of all vehicles, on the sum of their costs, and an mpc.Actor.
// At each control step it runs as many iterations as one vehicle of a Controller does.
type Centralised struct {
	*survey
	family sampling.Family[float32]
	search *sampling.Search[float32]
	plan   []float64
	starts []float32

	solo     *soloScan
	crowding crowdingScan
	// For each worker: the positions of every vehicle in every sample of a tile, and one vehicle's costs.
	positions, totals [][]float32
}

// crowdingScan sums what a vehicle pays for its neighbours, given where all of them are.
type crowdingScan struct {
	scan
	positions [][]node // for each member
	total     vexpr.Output
}

func (f Fleet) newCrowdingScan(o Options, workers int) (s crowdingScan) {
	g := vexpr.NewGraph()
	cost := g.Const(0)
	for k := range 1 + o.Neighbours {
		s.positions = append(s.positions, g.Inputs(len(f.Position), vexpr.PerStep|vexpr.PerLane))
		if k > 0 {
			cost = g.Add(cost, f.emitCrowding(g, s.positions[0], s.positions[k]))
		}
	}
	s.total = emitSum(g, cost)
	s.scan = newScan(g, workers, o.Horizon)
	return s
}

// NewCentralised returns a controller whose plan starts at 0. A Simulator is called with ctx.
func NewCentralised(ctx context.Context, f Fleet, o Options) (*Centralised, error) {
	s, err := newSurvey(ctx, f, o)
	if err != nil {
		return nil, err
	}
	o, workers := s.Options, s.team.Size()
	space := f.space(o, slices.Repeat([]float64{1}, f.Size))
	c := &Centralised{
		survey: s, plan: make([]float64, space.Size()),
		solo: f.newSoloScan(ctx, vexpr.Fixed, workers, o.Horizon), crowding: f.newCrowdingScan(o, workers),
		positions: make([][]float32, workers), totals: make([][]float32, workers),
	}
	if c.family, err = sampling.NewFamily[float32](space, o.Method, o.Seed); err != nil {
		return nil, err
	}
	options := sampling.Options{Seed: o.Seed, Tile: tile, Serial: o.Serial}
	c.search, err = sampling.NewSearch(c.family, c.costs, o.Method, options)
	return c, err
}

// Act sets the fleet's controls u from its state x.
func (c *Centralised) Act(ctx context.Context, u, x []float64, t int) error {
	controls := len(c.Std)
	c.family.Mode(c.plan)
	for i, track := range c.tracks {
		copyRows(track, c.tracker.width(), c.plan[i*controls:], c.Size*controls, c.Horizon, controls)
	}
	if err := c.look(ctx, u, x, t); err != nil {
		return err
	}
	c.starts = narrowed(c.starts, x)
	plan, err := c.search.Improve(ctx, c.Rounds*c.Method.Iterations)
	copy(u, plan)
	c.family.Shift()
	return err
}

// costs is a sampling.Objective. It simulates each vehicle once.
func (c *Centralised) costs(ctx context.Context, costs []float64, b sampling.Batch[float32]) error {
	w := b.Worker
	controls := len(c.Std)
	states := len(c.Vehicle.States)
	row := len(c.Position) * b.Len
	if c.positions[w] == nil {
		c.positions[w], c.totals[w] = make([]float32, c.Size*c.Horizon*len(c.Position)*tile), make([]float32, tile)
	}
	positionsOf := func(vehicle int) view { return view{Data: c.positions[w][vehicle*c.Horizon*row:], StepStride: row} }
	add := func(s *scan, total vexpr.Output) error {
		s.jobs[w].Receive(total, view{Data: c.totals[w]})
		err := s.run(ctx, w, b.Len, c.t)
		for j := range costs {
			costs[j] += float64(c.totals[w][j])
		}
		return err
	}
	clear(costs)
	for i := range c.Size {
		job := c.solo.jobs[w]
		job.BindAll(c.solo.start, view{Data: c.starts[i*states:]}, 1)
		job.BindAll(c.solo.u, view{Data: b.Data[i*controls*b.Len:], StepStride: c.Size * controls * b.Len}, b.Len)
		job.ReceiveAll(c.solo.positions, positionsOf(i), b.Len)
		if err := add(&c.solo.scan, c.solo.total); err != nil {
			return err
		}
	}
	for _, members := range c.members {
		for k, member := range members {
			c.crowding.jobs[w].BindAll(c.crowding.positions[k], positionsOf(member), b.Len)
		}
		if err := add(&c.crowding.scan, c.crowding.total); err != nil {
			return err
		}
	}
	return nil
}

// Health counts the work of the search. Each of its rollouts simulates the whole fleet.
func (c *Centralised) Health() sampling.Health { return c.search.Health }

package mpc

import (
	"context"
	"maps"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
	"example.com/planner/internal/score"
	"example.com/planner/sampling"
)

// situation is where rollouts start.
type situation struct {
	t, window int
	// goesOn says that the task lasts beyond the window.
	goesOn bool
	// starts holds a row per rollout: the model's variables, then the filter's parameters in the order of their names.
	starts []float64
	// coming holds a row of the model's signals for each later step of the window. Here and
	// in starts, a signal that has not been seen is NaN, and the model supplies it.
	coming []float64
	// before holds what is remembered of the step before.
	before []float64
	// waypoints holds 0 for each waypoint that was met, and otherwise unseen.
	waypoints []float64
}

// rolloutGraph simulates and scores plans. Lanes are samples, and groups are the noise paths that they share.
type rolloutGraph struct {
	setup                *Setup
	graph                *vexpr.Graph
	starts, u, waypoints []node
	coming, before       []node
	penalty, goesOn      node
	cost, violation      vexpr.Output
	scores               [2]vexpr.Output // cost + penalty·violation, twice, for a GPU
}

func (s *Setup) emitRollouts(ctx context.Context) *rolloutGraph {
	g, model := vexpr.NewGraph(), s.Model.Model().Unbounded()
	model.Nominal = model.Nominal || s.Method.Rollouts == 1
	run := model.Begin(ctx, g, vexpr.PerGroup)
	names, states := model.Variables(), len(model.States)
	p := &rolloutGraph{
		setup: s, graph: g, starts: g.Inputs(len(names), vexpr.PerGroup),
		u:      g.Inputs(len(model.Controls), vexpr.PerStep|vexpr.PerLane),
		coming: g.Inputs(len(model.Signals), vexpr.PerStep),
	}
	start := slices.Concat(p.starts[:states], seenOr(g, p.starts[states:], run.Start[states:]))
	if s.Observation != nil {
		for _, name := range slices.Sorted(maps.Keys(model.Parameters)) {
			run.Parameters[name] = g.Input(vexpr.PerGroup)
			p.starts = append(p.starts, run.Parameters[name])
		}
	}
	before, resumed := s.emitMemory(g)
	u := score.Ramped(g, s.Problem, model.Controls, s.saturate(g, p.u), resumed)
	c := s.emitCourse(g, names, start, u, resumed, func(x []node) []node {
		next := run.Step(x, u, g.Step())
		return slices.Concat(next[:states], seenOr(g, p.coming, next[states:]))
	})
	p.before, p.goesOn = before, g.Input(vexpr.Fixed)
	arrival := s.arrivalCost(g, c.x)
	arrival = g.Select(g.And(p.goesOn, g.IsFinite(arrival)), arrival, g.Const(0))
	cost, violation := g.Add(g.Add(c.running, c.terminal), arrival), c.violation(g)
	p.waypoints = c.earlier
	p.penalty = g.Input(vexpr.Fixed)
	p.cost = g.Final(cost)
	p.violation = g.Final(violation)
	for i := range p.scores {
		p.scores[i] = g.Final(g.FMA(p.penalty, violation, cost))
	}
	return p
}

// seenOr returns the signals that have been seen, and the model's own in place of the others.
func seenOr(g *vexpr.Graph, seen, own []node) []node {
	signals := make([]node, len(seen))
	for k := range seen {
		signals[k] = g.Select(g.IsFinite(seen[k]), seen[k], own[k])
	}
	return signals
}

// saturate holds samples within the bounds, where the search leaves that to the rollouts.
func (s *Setup) saturate(g *vexpr.Graph, u []node) []node {
	if !s.space.Saturates {
		return u
	}
	held := make([]node, len(u))
	for k := range u {
		held[k] = g.Clip(u[k], g.Const(s.space.Lo[k]), g.Const(s.space.Hi[k]))
	}
	return held
}

// arrivalCost is the running cost of the state that a window's last control leads to, which would otherwise go
// unscored. The control of that step is not in the plan, so all plans take the guess.
func (s *Setup) arrivalCost(g *vexpr.Graph, x []node) node {
	u := make([]node, len(s.System.Controls))
	for k, guess := range s.guesses() {
		u[k] = g.Const(guess)
	}
	return score.New(g, s.Problem).Move(s.Model.Variables(), s.System.Controls, x, u, x).Running()
}

// rolloutProgram is a rolloutGraph in one precision.
type rolloutProgram[T sampling.Float] struct {
	*rolloutGraph
	*vexpr.Program[T]
}

func compileRollouts[T sampling.Float](r *rolloutGraph) *rolloutProgram[T] {
	return &rolloutProgram[T]{r, vexpr.CompileWindow[T](r.graph, r.setup.Horizon)}
}

// rollouts is a controller's objective.
type rollouts[T sampling.Float] struct {
	*rolloutProgram[T]
	now     *situation
	workers []*rolloutWorker[T]
	// shared spreads each batch over the cores, for a search whose one tile would leave them idle.
	shared bool
}

type rolloutWorker[T sampling.Float] struct {
	runner                      *vexpr.Runner[T]
	job                         *vexpr.Job[T]
	starts, waypoints           []T
	coming, before              []T
	controls, costs, violations []T
	penalty, goesOn             [1]T
}

func (p *rolloutProgram[T]) newRollouts(now *situation) *rollouts[T] {
	return &rollouts[T]{rolloutProgram: p, now: now, workers: make([]*rolloutWorker[T], par.Workers())}
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// simulate leaves the costs and violations of a batch in its worker.
func (r *rollouts[T]) simulate(ctx context.Context, b sampling.Batch[T]) (*rolloutWorker[T], error) {
	w := r.prepare(b)
	return w, r.run(ctx, w, b)
}

func (r *rollouts[T]) prepare(b sampling.Batch[T]) *rolloutWorker[T] {
	groups, now := r.setup.Method.Rollouts, r.now
	if r.workers[b.Worker] == nil {
		r.workers[b.Worker] = &rolloutWorker[T]{
			runner: r.NewRunner(), job: r.NewJob(groups, 0, 0),
			starts: make([]T, len(now.starts)), waypoints: make([]T, len(now.waypoints)),
			coming: make([]T, len(now.coming)), before: make([]T, len(now.before)),
		}
	}
	w := r.workers[b.Worker]
	simd.Convert(w.starts, now.starts)
	simd.Convert(w.waypoints, now.waypoints)
	simd.Convert(w.coming, now.coming)
	simd.Convert(w.before, now.before)
	w.costs, w.violations = resized(w.costs, groups*b.Len), resized(w.violations, groups*b.Len)
	w.job.Lanes = b.Len
	w.job.Steps = now.window
	w.job.FirstStep = now.t
	w.job.Seed = b.Key
	w.job.BindAll(r.starts, vexpr.View[T]{Data: w.starts, GroupStride: len(r.starts)}, 1)
	w.job.BindAll(r.waypoints, vexpr.View[T]{Data: w.waypoints}, 1)
	w.job.BindAll(r.coming, vexpr.View[T]{Data: w.coming, StepStride: len(r.coming)}, 1)
	w.job.BindAll(r.before, vexpr.View[T]{Data: w.before}, 1)
	controls := b.Data
	if space := r.setup.space; space.Stride > 1 {
		w.controls = resized(w.controls, now.window*len(r.u)*b.Len)
		controls = interpolate(w.controls, b.Data, len(r.u)*b.Len, space.Stride)
	}
	w.job.BindAll(r.u, vexpr.View[T]{Data: controls, StepStride: len(r.u) * b.Len}, b.Len)
	w.job.Receive(r.cost, vexpr.View[T]{Data: w.costs, GroupStride: b.Len})
	w.job.Receive(r.violation, vexpr.View[T]{Data: w.violations, GroupStride: b.Len})
	w.penalty[0] = T(r.setup.Penalty)
	w.job.Bind(r.penalty, vexpr.View[T]{Data: w.penalty[:]})
	w.goesOn[0] = 0
	if now.goesOn {
		w.goesOn[0] = 1
	}
	w.job.Bind(r.goesOn, vexpr.View[T]{Data: w.goesOn[:]})
	return w
}

// costs is a sampling.Objective. It adds the penalty in float64, so that a large one hides no digit of the cost.
func (r *rollouts[T]) costs(ctx context.Context, costs []float64, b sampling.Batch[T]) error {
	w, err := r.simulate(ctx, b)
	penalty, violations := r.setup.Penalty, w.violations[:len(w.costs)]
	for i, cost := range w.costs {
		costs[i] = float64(cost) + penalty*float64(violations[i])
	}
	return err
}

// interpolate fills dst with the rows of a linear spline whose knots are stride rows apart.
func interpolate[T sampling.Float](dst, knots []T, width, stride int) []T {
	for t := range len(dst) / width {
		row := dst[t*width:][:width]
		knot := knots[t/stride*width:]
		share := T(t%stride) / T(stride)
		simd.Scale(row, knot, 1-share)
		if share > 0 {
			simd.Axpy(row, share, knot[width:])
		}
	}
	return dst
}

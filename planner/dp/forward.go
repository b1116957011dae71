package dp

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/replay"
)

// driver adds a policy to a scan: from the state, followed by the memory, it makes the controls.
type driver func(g *vexpr.Graph, state []node) []node

// drive returns a law's driver. If set, disturb may change the controls of each block.
func (l law) drive(disturb func(b *vexpr.Block)) driver {
	return func(g *vexpr.Graph, state []node) []node {
		scratch := make([]workspace, par.Workers())
		return g.Call(func(b *vexpr.Block) error {
			if b.Step < len(l) {
				l[b.Step].act(&scratch[b.Worker], b.Out, b.In, 0, len(b.In[0]))
			}
			if disturb != nil {
				disturb(b)
			}
			return nil
		}, len(l[0].Low), state...)
	}
}

// walk is a scan of whole runs under a driver, from a start for each group and lane.
type walk struct {
	program          *vexpr.Program[float64]
	step             *replay.Step
	start            []node
	states, controls []vexpr.Output
	// failed is whether a run failed any constraint or strayed, and failures its sum.
	failed, failures vexpr.Output
	ends             []vexpr.Output
}

func (w *world) newWalk(drive driver, startAxes vexpr.Axes) *walk {
	g := vexpr.NewGraph()
	k := &walk{start: g.Inputs(len(w.problem.States), startAxes)}
	var state, u []node
	var s stage
	x, _ := g.Loop(k.start, func(x []node) []node {
		state, u = w.observe(g, x, drive)
		k.step = w.embedding.Emit(g, x, u, vexpr.PerLane)
		s = w.emitStage(g, state, u, k.step)
		return s.next
	})
	for _, n := range x {
		k.ends = append(k.ends, g.Final(n))
	}
	failed, done := g.Carry(g.Const(0)), g.Carry(g.Const(0))
	g.Next(failed, g.Or(failed, g.And(g.Not(done), g.Any(append(s.fails, k.step.Strayed)...))))
	g.Next(done, g.Or(done, s.done))
	k.failed, k.failures = g.Final(failed), g.Total(failed)
	for _, n := range state {
		k.states = append(k.states, g.Trace(n))
	}
	for _, n := range u {
		k.controls = append(k.controls, g.Trace(n))
	}
	k.program = vexpr.Compile[float64](g)
	return k
}

// explore returns clouds of count states from disturbed runs of a law, most of them runs that succeed.
// Each run starts at a random row of starts, and is disturbed by up to size, in the units of perturb.
func (r *recursion) explore(ctx context.Context, l law, starts *mat.Dense, size float64, count, round int) ([]cloud, error) {
	lanes, steps, random := 2*count, r.problem.Horizon, rng.New(r.seed, "explore", round)
	key := random.Uint64()
	k := r.newWalk(l.drive(func(b *vexpr.Block) {
		source := rand.NewPCG(0, 0)
		draw := rand.New(source)
		for i := range b.In[0] {
			own := rng.Mix(key + uint64(b.FirstLane+i))
			source.Seed(own, rng.Mix(uint64(b.Step)))
			r.space.perturb(b.Out, i, size*(0.25+0.75*float64(own>>11)/(1<<53)), draw)
		}
	}), vexpr.PerLane)
	first := mat.NewDense(width(starts), lanes, nil)
	for lane := range lanes {
		first.SetCol(lane, starts.RawRowView(random.IntN(height(starts))))
	}
	states, controls, failed := make([]float64, steps*len(k.states)*lanes), make([]float64, steps*len(k.controls)*lanes), make([]float64, lanes)
	job := k.program.NewJob(1, lanes, steps)
	job.BindAll(k.start, vexpr.View[float64]{Data: first.RawMatrix().Data}, lanes)
	r.bindLuck(job, k.step, r.luck(lanes, "explore", round), 0)
	job.ReceiveAll(k.states, vexpr.View[float64]{Data: states, StepStride: len(k.states) * lanes}, lanes)
	job.ReceiveAll(k.controls, vexpr.View[float64]{Data: controls, StepStride: len(k.controls) * lanes}, lanes)
	job.Receive(k.failed, vexpr.View[float64]{Data: failed})
	if err := k.program.Run(ctx, job); err != nil {
		return nil, err
	}
	order := random.Perm(lanes)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(failed[a], failed[b]) })
	kept := slices.Concat(order[:count-count/failingShare], order[lanes-count/failingShare:])
	clouds := make([]cloud, steps)
	for t := range clouds {
		clouds[t] = cloud{pick(states[t*len(k.states)*lanes:], len(k.states), lanes, kept), pick(controls[t*len(k.controls)*lanes:], len(k.controls), lanes, kept)}
		r.guessVisits(clouds[t].states, t, 0.15, random)
	}
	return clouds, nil
}

// pick returns some lanes of consecutive columns as rows.
func pick(data []float64, columns, lanes int, kept []int) *mat.Dense {
	rows := mat.NewDense(len(kept), columns, nil)
	for i, lane := range kept {
		for k := range columns {
			rows.Set(i, k, data[k*lanes+lane])
		}
	}
	return rows
}

// guessVisits flips a share of the flags that may be set at step t, so that both cases are learned, and clears the others.
func (w *world) guessVisits(states *mat.Dense, t int, share float64, random *rand.Rand) {
	for j, v := range w.visits {
		for i := range height(states) {
			flag := &states.RawRowView(i)[len(w.problem.States)+j]
			if t < max(v.region.Steps[0], 1) {
				*flag = 0
			} else if random.Float64() < share {
				*flag = 1 - *flag
			}
		}
	}
}

// survey returns clouds of logged states, for a first law. If the runs are attempts at this
// task, long enough and begun near its starts, each step takes theirs; otherwise all steps are pooled.
func (r *recursion) survey(ctx context.Context, starts *mat.Dense, count int) ([]cloud, error) {
	const blur = 0.1
	logged, err := r.loggedSteps(ctx)
	if err != nil {
		return nil, err
	}
	complete := r.runs.Complete(r.problem.Horizon)
	attempts := 2*len(complete) > r.runs.Len()
	for i := range height(starts) {
		attempts = attempts && r.domain.Uncovered(starts.RawRowView(i), true) < 0
	}
	random, at := rng.New(r.seed, "survey"), make([]moment, count)
	clouds := make([]cloud, r.problem.Horizon)
	for t := range clouds {
		for i := range at {
			if at[i] = r.everyStep[random.IntN(len(r.everyStep))]; attempts {
				at[i] = moment{complete[random.IntN(len(complete))], t}
			}
		}
		states, controls := logged(at)
		columns := transposed(controls)
		for i := range count {
			row := states.RawRowView(i)
			for k, logged := range r.domain.States {
				row[k] += blur * logged.Deviation * random.NormFloat64() * math.Min(float64(t), 1)
			}
			if t == 0 {
				copy(row[copy(row, starts.RawRowView(i%height(starts))):], r.initial())
			}
			r.space.perturb(rowViews(columns), i, blur, random)
		}
		r.guessVisits(states, t, 0.5, random)
		clouds[t] = cloud{states, transposed(columns)}
	}
	return clouds, nil
}

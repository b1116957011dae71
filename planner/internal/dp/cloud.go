package dp

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// cloud is a sample of the replays that may be under way at one step. Each row has a value for each of them.
type cloud struct {
	// rows holds all the others, in their order here. exogenous is by step ahead and signal.
	rows                                           [][]float64
	carries, hidden, exogenous, features, controls [][]float64
}

// explorer replays a law with disturbed controls, and traces all that it takes to go on from any step.
type explorer struct {
	*vexpr.Program[float64]
	loop *replay.Loop
	// A step's controls are others where replaced, and otherwise the law's plus pushes.
	replaced       node
	others, pushes []node
	traces         []vexpr.Output
	failed         vexpr.Output
	// counts are those of a cloud's fields.
	counts []int
}

func (s *solver) newExplorer() *explorer {
	const axes = vexpr.PerStep | vexpr.PerLane
	g := vexpr.NewGraph()
	e := &explorer{replaced: g.Input(axes), others: g.Inputs(s.controls, axes), pushes: g.Inputs(s.controls, axes)}
	var seen []node
	body := s.body(func(g *vexpr.Graph, in law.Inputs, features []node) []node {
		seen = features
		r, _ := ruleOf(in.Row, s.sizes)
		u := choose(g, r, s.sizes, features)
		for k := range u {
			chosen := g.When(g.Not(e.replaced), func() node { return g.Add(u[k], e.pushes[k]) })
			u[k] = g.Select(e.replaced, e.others[k], chosen)
		}
		return u
	})
	own := vexpr.PerLane
	e.loop = s.Task.Emit(g, &replay.Law{Body: body, Row: s.law.Row}, model.Layout{Start: own, Situation: own, Noise: own})
	ahead := append(slices.Clone(e.loop.Exogenous), e.loop.Exogenous[len(e.loop.Exogenous)-1])
	for _, part := range [][]node{g.Carries(), e.loop.Step.Hidden, slices.Concat(ahead...), seen, e.loop.U} {
		for _, n := range part {
			e.traces = append(e.traces, g.Trace(n))
		}
		e.counts = append(e.counts, len(part))
	}
	e.failed = g.Final(g.Any(append(e.loop.Fails, e.loop.Outside)...))
	const window = 4
	e.Program = vexpr.CompileWindow[float64](g, window)
	return e
}

// trace is the explorer's output, indexed [step][row][lane].
type trace struct {
	values, failed []float64
	rows           int
}

// disturbance gives a lane's pushes at a step, or the controls that replace the law's.
type disturbance func(lane, t int, dst []float64) (replace bool)

func (s *solver) trace(ctx context.Context, table []float64, in *model.Scenarios, lanes int, disturb disturbance) (trace, error) {
	e, steps := s.explorer, s.Task.Problem.Horizon
	replaced, values, own := make([]float64, steps*lanes), make([]float64, steps*s.controls*lanes), make([]float64, s.controls)
	for t := range steps {
		for lane := range lanes {
			if disturb(lane, t, own) {
				replaced[t*lanes+lane] = 1
			}
			for k, v := range own {
				values[(t*s.controls+k)*lanes+lane] = v
			}
		}
	}
	job := e.NewJob(1, lanes, steps)
	job.Bind(e.replaced, vexpr.View[float64]{Data: replaced, StepStride: lanes})
	job.BindAll(e.others, vexpr.View[float64]{Data: values, StepStride: s.controls * lanes}, lanes)
	job.BindAll(e.pushes, vexpr.View[float64]{Data: values, StepStride: s.controls * lanes}, lanes)
	job.BindAll(e.loop.Row, vexpr.View[float64]{Data: table, StepStride: len(e.loop.Row)}, 1)
	s.bindFit(job, e.loop)
	e.loop.Bind(job, in, replay.Placing{})
	out := trace{make([]float64, steps*len(e.traces)*lanes), make([]float64, lanes), len(e.traces)}
	job.ReceiveAll(e.traces, vexpr.View[float64]{Data: out.values, StepStride: out.rows * lanes}, lanes)
	job.Receive(e.failed, vexpr.View[float64]{Data: out.failed})
	return out, e.Run(ctx, job)
}

// bindFit gives a job the model as it was fitted.
func (s *solver) bindFit(job *vexpr.Job[float64], loop *replay.Loop) {
	row := mat.NewDense(1, len(loop.Step.Parameters), nil)
	s.Task.Model.Parameters(row, []model.Case{{}})
	job.BindAll(loop.Step.Parameters, vexpr.View[float64]{Data: row.RawRowView(0)}, 1)
}

// cloudOf gathers some moments of a trace.
func (s *solver) cloudOf(from trace, moments []support.Moment) (c cloud) {
	lanes := len(from.failed)
	c.rows = slices.Collect(slices.Chunk(make([]float64, from.rows*len(moments)), len(moments)))
	for i, row := range c.rows {
		for j, at := range moments {
			row[j] = from.values[(at.Step*from.rows+i)*lanes+at.Run]
		}
	}
	rest := c.rows
	for i, field := range []*[][]float64{&c.carries, &c.hidden, &c.exogenous, &c.features, &c.controls} {
		*field, rest = rest[:s.explorer.counts[i]], rest[s.explorer.counts[i]:]
	}
	return c
}

func atStep(lanes []int, t int) (moments []support.Moment) {
	for _, lane := range lanes {
		moments = append(moments, support.Moment{Run: lane, Step: t})
	}
	return moments
}

// explore returns clouds from disturbed replays of a law, most of them replays that succeed.
func (s *solver) explore(ctx context.Context, table []float64, size float64, round int) ([]cloud, error) {
	const failingShare = 8 // one replay in so many is taken from those that fail
	random, lanes := rng.New(s.Seed, "explore", round), min(2*s.states, s.Pool.Count)
	from, err := s.trace(ctx, table, s.Pool, lanes, func(lane, _ int, dst []float64) bool {
		return s.disturb(dst, size*(0.25+0.75*float64(lane)/float64(lanes)), random)
	})
	if err != nil {
		return nil, err
	}
	order, count := random.Perm(lanes), min(s.states, lanes)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(from.failed[a], from.failed[b]) })
	kept := slices.Concat(order[:count-count/failingShare], order[lanes-count/failingShare:])
	random.Shuffle(count, func(a, b int) { kept[a], kept[b] = kept[b], kept[a] })
	clouds := make([]cloud, s.Task.Problem.Horizon)
	for t := range clouds {
		clouds[t] = s.cloudOf(from, atStep(kept, t))
	}
	return clouds, nil
}

// disturb pushes each control by about size units, or with that chance replaces a listed action by another.
func (s *solver) disturb(dst []float64, size float64, random *rand.Rand) (replace bool) {
	clear(dst)
	if s.listed == nil {
		for k := range dst {
			dst[k] = size * s.Unit(k) * random.NormFloat64()
		}
		return false
	}
	if random.Float64() >= size {
		return false
	}
	copy(dst, s.listed[random.IntN(len(s.listed))])
	return true
}

// survey returns clouds of logged steps, for a first law. If the runs are attempts at this task, long
// enough and begun near its starts, each step takes theirs; otherwise all steps are pooled.
func (s *solver) survey(ctx context.Context) ([]cloud, error) {
	const mostRuns = 2048
	runs, steps, random := s.Runs, s.Task.Problem.Horizon, rng.New(s.Seed, "survey")
	table, lanes := make([]float64, steps*s.law.Row), min(runs.Len(), mostRuns)
	asLogged := func(lane, t int, dst []float64) bool {
		run := lane % runs.Len()
		for k := range dst {
			dst[k] = s.Task.Region.Control(k).Mean
			if t < runs.Length(run) {
				dst[k] = runs.Control(t, k)[run]
			}
		}
		return true
	}
	logged, err := s.trace(ctx, table, s.Logged, lanes, asLogged)
	if err != nil {
		return nil, err
	}
	started, err := s.trace(ctx, table, s.Pool, min(s.states, s.Pool.Count), asLogged)
	if err != nil {
		return nil, err
	}
	var pooled []support.Moment
	byStep := make([][]support.Moment, steps)
	for run := range lanes {
		for t := range min(runs.Length(run), steps) {
			pooled, byStep[t] = append(pooled, support.Moment{Run: run, Step: t}), append(byStep[t], support.Moment{Run: run, Step: t})
		}
	}
	clouds := []cloud{s.cloudOf(started, atStep(sample.Indices(len(started.failed)), 0))}
	attempts := s.startsAsLogged()
	for t := 1; t < steps; t++ {
		source := pooled
		if attempts && len(byStep[t]) > min(lanes/2, 4*s.polynomials()) {
			source = byStep[t]
		}
		moments := make([]support.Moment, len(started.failed))
		for i := range moments {
			moments[i] = source[random.IntN(len(source))]
		}
		clouds = append(clouds, s.cloudOf(logged, moments))
	}
	return clouds, nil
}

// startsAsLogged reports whether the pool's starts lie among the logged ones.
func (s *solver) startsAsLogged() bool {
	logged := s.Logged.Rows(s.Logged.Start)
	for k, row := range s.Pool.Rows(s.Pool.Start) {
		const near = 0.1
		slack := near * s.Task.Region.Axes[k].Unit
		if slices.Min(row) < slices.Min(logged[k])-slack || slices.Max(row) > slices.Max(logged[k])+slack {
			return s.Task.Region.Axes[k].Period > 0
		}
	}
	return true
}

package dp

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/internal/score"
	"example.com/planner/internal/vexpr"
	"example.com/planner/planner/internal/replay"
)

// law is a feedback policy without chance in it: a rule for each step.
type law []*rule

// cloud is a sample of the states, followed by the memory, that may occur at one step, and the controls applied there.
type cloud struct{ states, controls *mat.Dense }

// effort sizes one recursion.
type effort struct{ states, draws, centres, actions int }

// recursion is the backward pass. At each step it tries every action from every state of
// a cloud, a few times over, and regresses Q = cost + Σ price·risk on the states. The cost
// and the risks of the action with the least fitted Q are regressed in turn, for the step before.
type recursion struct {
	*world
	space *actionSpace
	// greedy looks one step ahead only.
	greedy bool
	// pull is the weight of the goal's bowl in the terminal cost, and pullInput its place in the program.
	pull      []float64
	pullInput node

	program   *vexpr.Program[float64]
	step      *replay.Step
	state, u  []node
	outputs   []vexpr.Output // the next state, the cost, whether strayed, whether done, and the failures
	workers   []*worker
	everyStep []moment
}

type worker struct {
	runner       *vexpr.Runner[float64]
	tile, values workspace
}

func newRecursion(ctx context.Context, w *world, actions [][]float64, greedy bool) (*recursion, error) {
	space, err := newActionSpace(w, actions)
	if err != nil {
		return nil, err
	}
	bowl, err := w.newGoal(ctx)
	if err != nil {
		return nil, err
	}
	g, d := vexpr.NewGraph(), len(w.problem.States)
	r := &recursion{
		pull: []float64{0}, pullInput: g.Input(vexpr.Fixed),
		world: w, space: space, greedy: greedy, everyStep: moments(w.runs.Set, 1),
		state: g.Inputs(w.size(), vexpr.PerLane), u: g.Inputs(len(w.problem.Controls), vexpr.PerGroup|vexpr.PerLane),
	}
	r.step = w.midway.Emit(g, r.state[:d], slices.Concat(r.u, r.state[d+len(w.visits):]), vexpr.PerLane)
	s := w.emitStage(g, r.state, r.u, r.step)
	if scorer, arrival := score.New(g, w.problem), g.Add(g.Step(), g.Const(1)); greedy {
		s.cost = g.Add(scorer.Running(r.step.Next, r.u, arrival), scorer.Terminal(r.step.Next, arrival))
	}
	last := g.Eq(g.Step(), g.Const(float64(w.problem.Horizon-1)))
	s.cost = g.Add(s.cost, g.When(last, func() node { return g.Mul(r.pullInput, bowl.emit(g, w, r.step.Next)) }))
	for _, n := range slices.Concat(s.next, []node{s.cost, r.step.Strayed, s.done}, s.fails) {
		r.outputs = append(r.outputs, g.Trace(n))
	}
	r.program = vexpr.Compile[float64](g)
	for range par.Workers() {
		r.workers = append(r.workers, &worker{runner: r.program.NewRunner()})
	}
	return r, nil
}

// run returns the law that is best under the prices of the risks. round keys its draws.
func (r *recursion) run(ctx context.Context, clouds []cloud, prices []float64, e effort, round int) (law, error) {
	rules := make(law, len(clouds))
	var later *value
	for t, c := range slices.Backward(clouds) {
		var err error
		if rules[t], later, err = r.backUp(ctx, c, later, prices, e, round, t); err != nil {
			return nil, err
		}
		if r.greedy {
			later = nil
		}
	}
	return rules, nil
}

func (r *recursion) backUp(ctx context.Context, c cloud, later *value, prices []float64, e effort, round, t int) (*rule, *value, error) {
	ru, z, smooth, err := r.prepare(ctx, c, e, rng.New(r.seed, "actions", round, t))
	if err != nil {
		return nil, nil, err
	}
	outcomes, err := r.tryAll(ctx, &ru.menu, c.states, z, later, e.draws, round, t)
	if err != nil {
		return nil, nil, err
	}
	n, actions := height(z), ru.len()
	q := mat.NewDense(n*actions, 1, nil)
	linalg.Mul(q, outcomes, mat.NewDense(1+len(prices), 1, append([]float64{1}, prices...)))
	q = mat.NewDense(n, actions, q.RawMatrix().Data)
	if ru.Q.Dense, err = smooth.fit(ctx, q); err != nil {
		return nil, nil, err
	}
	fitted, err := linalg.Product(ctx, smooth.features, ru.Q.Dense)
	if err != nil {
		return nil, nil, err
	}
	handicap := misfit(q, fitted)
	floats.Add(ru.Q.RawRowView(0), handicap)
	chosen := mat.NewDense(n, width(outcomes), nil)
	for i := range n {
		floats.Add(fitted.RawRowView(i), handicap)
		chosen.SetRow(i, outcomes.RawRowView(i*actions+floats.MinIdx(fitted.RawRowView(i))))
	}
	v, err := fitValue(ctx, &ru.chart, smooth, chosen)
	return ru, v, err
}

// misfit returns a handicap for each action, from how far its fitted Q is off beside that of the action
// chosen. Without it the least fitted Q would often belong to the action whose Q is hardest to fit.
func misfit(q, fitted *mat.Dense) []float64 {
	squares := make([]float64, width(q))
	for i := range height(q) {
		observed, fit := q.RawRowView(i), fitted.RawRowView(i)
		best := floats.MinIdx(fit)
		for a := range squares {
			residual := observed[a] - fit[a] - (observed[best] - fit[best])
			squares[a] += residual * residual
		}
	}
	for a, sum := range squares {
		squares[a] = caution * math.Sqrt(sum/float64(height(q)))
	}
	return squares
}

// prepare returns a rule that still lacks its Q, and the cloud's coordinates and regression.
func (r *recursion) prepare(ctx context.Context, c cloud, e effort, draw *rand.Rand) (*rule, *mat.Dense, *smoother, error) {
	ch, err := newChart(ctx, c.states, r.grain(), r.angles(), e.centres)
	if err != nil {
		return nil, nil, nil, err
	}
	z, features := mat.DenseCopyOf(c.states), mat.NewDense(height(c.states), ch.size(), nil)
	ch.locate(z)
	ch.features(features, z)
	smooth, err := newSmoother(ctx, features, ch.polynomials())
	if err != nil {
		return nil, nil, nil, err
	}
	m, err := r.space.menu(ctx, z, c.controls, e.actions, draw)
	return &rule{chart: *ch, menu: m}, z, smooth, err
}

// tryAll returns the mean cost and risks to come, in a row for each state and action.
func (r *recursion) tryAll(ctx context.Context, m *menu, states, z *mat.Dense, later *value, draws, round, t int) (*mat.Dense, error) {
	const tileLanes = 128
	actions := m.len()
	outcomes := mat.NewDense(height(states)*actions, 1+len(r.problem.Constraints), nil)
	doubts := make([]float64, height(outcomes))
	err := par.Chunks(ctx, height(states), tileLanes/draws, func(id, lo, hi int) error {
		w := r.workers[id]
		w.tile.reset()
		results, err := r.advance(ctx, w, m, rowsOf(states, lo, hi), rowsOf(z, lo, hi), r.drawLuck(&w.tile, hi-lo, draws, rng.New(r.seed, "luck", round, t, lo)), t)
		if err != nil {
			return err
		}
		next, cost, strayed, done, fails := results[:r.size()], results[r.size()], results[r.size()+1], results[r.size()+2], results[r.size()+3:]
		lanes, share := (hi-lo)*draws, 1/float64(draws)
		for a := range actions {
			ahead := later.at(&w.values, next, a*lanes, (a+1)*lanes, width(outcomes))
			for lane := range lanes {
				from, to := a*lanes+lane, (lo+lane/draws)*actions+a
				sums, future := outcomes.RawRowView(to), ahead.RawRowView(lane)
				if total := cost[from] + future[0]; math.Abs(total) < maxCost {
					sums[0] += share * total
					doubts[to] += share * strayed[from]
				} else {
					doubts[to] += share
				}
				for c, failed := range fails {
					sums[1+c] += share * (failed[from] + (1-failed[from])*(1-done[from])*future[1+c])
				}
			}
		}
		return nil
	})
	chargeDoubts(outcomes, doubts)
	return outcomes, err
}

// maxCost is the size beyond which a cost counts as no number.
const maxCost = 1e100

// chargeDoubts makes a step that strays from the log, or has no finite cost, as dear as the dearest.
func chargeDoubts(outcomes *mat.Dense, doubts []float64) {
	costs := mat.Col(nil, 0, outcomes)
	dearest := floats.Max(costs)
	for i, doubt := range doubts {
		outcomes.RawRowView(i)[0] += doubt * (dearest - costs[i])
	}
}

// advance takes one step under each action, with each state repeated for its draws. It returns a column for each output, indexed [action][lane].
func (r *recursion) advance(ctx context.Context, w *worker, m *menu, states, z *mat.Dense, luck *replay.Records, t int) ([][]float64, error) {
	lanes, actions := luck.Runs, m.len()
	draws, feedback := lanes/height(states), m.feedback(&w.tile, z)
	x, u := w.tile.floats(len(r.state)*lanes), w.tile.floats(len(r.u)*actions*lanes)
	for i := range height(states) {
		for k, v := range states.RawRowView(i) {
			fill(x[k*lanes+i*draws:][:draws], v)
		}
		for j, f := range feedback.RawRowView(i) {
			for a := range actions {
				fill(u[(j*actions+a)*lanes+i*draws:][:draws], m.control(a, j, f))
			}
		}
	}
	results := w.tile.floats(len(r.outputs) * actions * lanes)
	job := r.program.NewJob(actions, lanes, 1)
	job.FirstStep = t
	job.BindAll(r.state, vexpr.View[float64]{Data: x}, lanes)
	job.BindAll(r.u, vexpr.View[float64]{Data: u, GroupStride: lanes}, actions*lanes)
	job.Bind(r.pullInput, vexpr.View[float64]{Data: r.pull})
	r.bindLuck(job, r.step, luck)
	job.ReceiveAll(r.outputs, vexpr.View[float64]{Data: results, GroupStride: lanes}, actions*lanes)
	return columnsOf(results, actions*lanes), w.runner.RunSerial(ctx, job)
}

func fill(dst []float64, v float64) {
	for i := range dst {
		dst[i] = v
	}
}

// drawLuck takes the luck of random logged steps. Each state's draws are centred
// and scaled back to their variance, which removes the first-order noise from Q.
func (r *recursion) drawLuck(w *workspace, states, draws int, random *rand.Rand) *replay.Records {
	from, d, lanes := r.records, len(r.problem.States), states*draws
	hidden := len(from.Hidden) / from.Runs
	values := w.floats((hidden + d) * lanes)
	for lane := range lanes {
		at := r.everyStep[random.IntN(len(r.everyStep))]
		for h := range hidden {
			values[h*lanes+lane] = from.Hidden[h*from.Runs+at.run]
		}
		for k := range d {
			values[(hidden+k)*lanes+lane] = from.Noise[(at.step*d+k)*from.Runs+at.run]
		}
	}
	for own := range slices.Chunk(values, draws) {
		floats.AddConst(-floats.Sum(own)/float64(draws), own)
		floats.Scale(math.Sqrt(float64(draws)/float64(draws-1)), own)
	}
	return &replay.Records{Runs: lanes, Steps: 1, Hidden: values[:hidden*lanes], Noise: values[hidden*lanes:]}
}

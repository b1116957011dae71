package dp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/linalg"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/replay"
)

// tryAll returns the mean cost and risks to come, in a row for each state and action.
func (r *recursion) tryAll(ctx context.Context, d draft, later *value, draws, round, t int) (*mat.Dense, error) {
	const tileLanes = 128
	m, states, z, actions := &d.rule.menu, d.states, d.z, d.rule.len()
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
			ahead := later.at(&w.values, next, a*lanes, (a+1)*lanes, width(outcomes)).RawMatrix().Data
			for lane := range lanes {
				from, to := a*lanes+lane, (lo+lane/draws)*actions+a
				sums := outcomes.RawRowView(to)
				if total := cost[from] + ahead[lane]; math.Abs(total) < maxCost {
					sums[0] += share * total
					doubts[to] += share * strayed[from]
				} else {
					doubts[to] += share
				}
				for c, failed := range fails {
					sums[1+c] += share * (failed[from] + (1-failed[from])*(1-done[from])*ahead[(1+c)*lanes+lane])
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
	draws, feedback := lanes/height(states), w.tile.dense(height(z), len(r.u))
	linalg.Mul(feedback, z, m.Gain.Dense)
	x, u := w.tile.doubles.take(len(r.state)*lanes), w.tile.doubles.take(len(r.u)*actions*lanes)
	for i := range height(states) {
		for k, v := range states.RawRowView(i) {
			simd.Fill(x[k*lanes+i*draws:][:draws], v)
		}
		for j, f := range feedback.RawRowView(i) {
			for a := range actions {
				simd.Fill(u[(j*actions+a)*lanes+i*draws:][:draws], m.control(a, j, f))
			}
		}
	}
	results := w.tile.doubles.take(len(r.outputs) * actions * lanes)
	job := r.program.NewJob(actions, lanes, 1)
	job.FirstStep = t
	job.BindAll(r.state, vexpr.View[float64]{Data: x}, lanes)
	job.BindAll(r.u, vexpr.View[float64]{Data: u, GroupStride: lanes}, actions*lanes)
	job.Bind(r.pullInput, vexpr.View[float64]{Data: r.pull})
	r.bindLuck(job, r.step, luck, 0)
	job.ReceiveAll(r.outputs, vexpr.View[float64]{Data: results, GroupStride: lanes}, actions*lanes)
	return columnsOf(results, actions*lanes), w.runner.RunSerial(ctx, job)
}

package dp

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
)

// explorer replays a law with disturbed controls, and traces all that it takes to go on from any step.
type explorer struct {
	*vexpr.Program[float64]
	loop *replay.Loop
	// A step's controls are others where replaced, and otherwise the law's plus pushes.
	replaced       node
	others, pushes []node
	traces         []vexpr.Output
	failed, length vexpr.Output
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
	length := g.Carry(g.Const(0))
	g.Next(length, g.Add(length, g.Not(e.loop.Score.Stopped)))
	e.length = g.Final(length)
	const window = 4
	e.Program = vexpr.CompileWindow[float64](g, window)
	return e
}

// walk is some replays of a law, in the first scenarios of a set.
type walk struct {
	table []float64
	in    *model.Scenarios
	lanes int
	// replaced is indexed [step][lane], and disturbances [step][control][lane].
	replaced, disturbances []float64
}

// disturbance gives a lane's pushes at a step, or the controls that replace the law's.
type disturbance func(lane, t int, dst []float64) (replace bool)

func (s *solver) newWalk(table []float64, in *model.Scenarios, lanes int, disturb disturbance) walk {
	steps, own := s.Task.Problem.Horizon, make([]float64, s.controls)
	w := walk{table, in, lanes, make([]float64, steps*lanes), make([]float64, steps*s.controls*lanes)}
	for t := range steps {
		for lane := range lanes {
			if disturb(lane, t, own) {
				w.replaced[t*lanes+lane] = 1
			}
			for k, v := range own {
				w.disturbances[(t*s.controls+k)*lanes+lane] = v
			}
		}
	}
	return w
}

// only returns the listed lanes of a walk.
func (w walk) only(lanes []int) walk {
	own := model.Scenarios{Count: w.lanes}
	return walk{w.table, w.in.Select(lanes), len(lanes), own.Gather(w.replaced, lanes), own.Gather(w.disturbances, lanes)}
}

func (s *solver) newExploration(w walk) *vexpr.Job[float64] {
	e := s.explorer
	job := e.NewJob(1, w.lanes, s.Task.Problem.Horizon)
	disturbances := vexpr.View[float64]{Data: w.disturbances, StepStride: s.controls * w.lanes}
	job.Bind(e.replaced, vexpr.View[float64]{Data: w.replaced, StepStride: w.lanes})
	job.BindAll(e.others, disturbances, w.lanes)
	job.BindAll(e.pushes, disturbances, w.lanes)
	job.BindAll(e.loop.Row, vexpr.View[float64]{Data: w.table, StepStride: len(e.loop.Row)}, 1)
	s.bindFit(job, e.loop)
	e.loop.Bind(job, w.in, replay.Placing{})
	return job
}

// failures returns 1 for each lane that fails, and 0 for the others.
func (s *solver) failures(ctx context.Context, w walk) ([]float64, error) {
	job, failed := s.newExploration(w), make([]float64, w.lanes)
	job.Receive(s.explorer.failed, vexpr.View[float64]{Data: failed})
	return failed, s.explorer.Run(ctx, job)
}

// trace writes a walk's traces, indexed [step][row][lane]. It returns each lane's steps until it stopped at its goal.
func (s *solver) trace(ctx context.Context, dst []float64, w walk) ([]float64, error) {
	e, job, lengths := s.explorer, s.newExploration(w), make([]float64, w.lanes)
	job.Receive(e.length, vexpr.View[float64]{Data: lengths})
	job.ReceiveAll(e.traces, vexpr.View[float64]{Data: dst, StepStride: len(e.traces) * w.lanes}, w.lanes)
	return lengths, e.Run(ctx, job)
}

// bindFit gives a job the model as it was fitted.
func (s *solver) bindFit(job *vexpr.Job[float64], loop *replay.Loop) {
	row := mat.NewDense(1, len(loop.Step.Parameters), nil)
	s.Task.Model.Parameters(row, []model.Case{{}})
	job.BindAll(loop.Step.Parameters, vexpr.View[float64]{Data: row.RawRowView(0)}, 1)
}

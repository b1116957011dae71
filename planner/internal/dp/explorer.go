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

// trace is the explorer's output, indexed [step][row][lane].
type trace struct {
	values []float64
	rows   int
	// lengths counts each lane's steps until it stopped at its goal.
	failed, lengths []float64
}

// disturbance gives a lane's pushes at a step, or the controls that replace the law's.
type disturbance func(lane, t int, dst []float64) (replace bool)

func (s *solver) trace(
	ctx context.Context, table []float64, in *model.Scenarios, lanes int, disturb disturbance,
) (trace, error) {
	e, steps := s.explorer, s.Task.Problem.Horizon
	replaced := make([]float64, steps*lanes)
	values := make([]float64, steps*s.controls*lanes)
	own := make([]float64, s.controls)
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
	out := trace{
		values: make([]float64, steps*len(e.traces)*lanes), rows: len(e.traces),
		failed: make([]float64, lanes), lengths: make([]float64, lanes),
	}
	job.Receive(e.length, vexpr.View[float64]{Data: out.lengths})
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

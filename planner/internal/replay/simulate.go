package replay

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/trajectory"
)

// Simulator follows the controls and exogenous signals of a logged run, in many scenarios that each have a draw of
// the fit's error.
type Simulator struct {
	*vexpr.Program[float64]
	model                      model.Model
	start, controls, exogenous []node
	step                       *model.Step
	path                       []vexpr.Output
}

// NewSimulator prepares to follow runs like the given ones. remembers is as in model.Inputs.
func NewSimulator(m model.Model, like *trajectory.Set, remembers bool) *Simulator {
	const own = vexpr.PerLane
	g := vexpr.NewGraph()
	s := &Simulator{
		model: m, start: g.Inputs(len(like.StateNames), own),
		controls:  g.Inputs(len(like.ControlNames), vexpr.PerStep),
		exogenous: g.Inputs(len(like.ExogenousNames), vexpr.PerStep),
	}
	_, next := g.Loop(s.start, func(x []node) []node {
		s.step = m.Emit(g, model.Inputs{
			States: x, Controls: s.controls, Exogenous: s.exogenous, Start: s.start,
			Layout: model.Layout{Parameters: own, Situation: own, Noise: own}, Remembers: remembers,
		})
		return s.step.Next
	})
	for _, state := range next {
		s.path = append(s.path, g.Trace(state))
	}
	const window = 32
	s.Program = vexpr.CompileWindow[float64](g, window)
	return s
}

// Follow returns the states after each step of a set's only run, indexed [step][state][scenario].
func (s *Simulator) Follow(ctx context.Context, run *trajectory.Set, in *model.Scenarios) ([]float64, error) {
	cases := make([]model.Case, in.Count)
	for i := range cases {
		cases[i] = model.Case{Fold: i / 2 % sample.Folds, Error: float64(1 - i%2*2)}
	}
	parameters := mat.NewDense(in.Count, len(s.step.Parameters), nil)
	s.model.Parameters(parameters, cases)

	job, paths := s.NewJob(1, in.Count, run.Steps), make([]float64, run.Steps*len(s.path)*in.Count)
	byLane := mat.DenseCopyOf(parameters.T()).RawMatrix().Data
	job.BindAll(s.step.Parameters, vexpr.View[float64]{Data: byLane}, in.Count)
	job.BindAll(s.controls, vexpr.View[float64]{Data: run.U, StepStride: len(s.controls)}, 1)
	job.BindAll(s.exogenous, vexpr.View[float64]{Data: run.W, StepStride: len(s.exogenous)}, 1)
	var first Placing
	first.bind(job, s.start, in.Start, in.Count)
	first.bind(job, s.step.Memory, in.Memory, in.Count)
	first.bind(job, s.step.Hidden, in.Hidden, in.Count)
	first.bind(job, s.step.Noise, in.Noise, in.Count)
	job.ReceiveAll(s.path, vexpr.View[float64]{Data: paths, StepStride: len(s.path) * in.Count}, in.Count)
	return paths, s.Run(ctx, job)
}

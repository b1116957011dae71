package law

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/policy"
)

// Stepper takes one step of a law for many runs at once, on the vector engine. It is safe to share.
type Stepper struct {
	law     *policy.Law
	program *vexpr.Program[float64]
	// columns are the states, the exogenous signals and the memory. outputs are the controls and the next memory.
	columns, row []vexpr.Node
	outputs      []vexpr.Output
}

// NewStepper compiles a law of a valid policy.
func NewStepper(l *policy.Law) *Stepper {
	g, at := vexpr.NewGraph(), l.Layout()
	seen, memory := g.Inputs(int(at.Row-at.States), vexpr.PerLane), g.Inputs(len(l.Next), vexpr.PerLane)
	s := &Stepper{law: l, columns: slices.Concat(seen, memory), row: g.Inputs(l.Row, vexpr.Fixed)}
	controls, next, _ := emit(g, l, slices.Concat([]vexpr.Node{g.Step()}, seen, s.row, memory))
	for _, n := range slices.Concat(controls, next) {
		s.outputs = append(s.outputs, g.Final(n))
	}
	s.program = vexpr.CompileWindow[float64](g, 1)
	return s
}

// Batch is some runs of a law in lockstep. Its columns have an element for each run.
type Batch struct {
	// Seen is for the caller to fill before each step: the states, and then the exogenous signals.
	Seen [][]float64
	// Controls holds the result of the last step.
	Controls [][]float64

	stepper *Stepper
	runner  *vexpr.Runner[float64]
	job     *vexpr.Job[float64]
}

// Begin starts one or more runs.
func (s *Stepper) Begin(runs int) *Batch {
	// The columns are what is seen, the memory, which each step overwrites in place, and the controls.
	seen, controls := len(s.columns)-len(s.law.Next), len(s.law.Controls)
	columns := slices.Collect(slices.Chunk(make([]float64, (len(s.columns)+controls)*runs), runs))
	b := &Batch{
		Seen: columns[:seen], Controls: columns[len(s.columns):],
		stepper: s, runner: s.program.NewRunner(), job: s.program.NewJob(1, runs, 0),
	}
	for i, input := range s.columns {
		b.job.Bind(input, vexpr.View[float64]{Data: columns[i]})
	}
	for i, column := range slices.Concat(b.Controls, columns[seen:len(s.columns)]) {
		b.job.Receive(s.outputs[i], vexpr.View[float64]{Data: column})
	}
	return b
}

// Act takes the given step. Call it for 0, 1, ... in turn.
func (b *Batch) Act(ctx context.Context, step int) error {
	b.job.FirstStep = step
	b.job.BindAll(b.stepper.row, vexpr.View[float64]{Data: b.stepper.law.RowAt(int64(step))}, 1)
	return b.runner.RunSerial(ctx, b.job)
}

package dynamics

import (
	"context"
	"maps"
	"slices"

	"example.com/planner/device"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/trajectory"
)

// Stepper advances whole batches one step at a time, for callers that choose controls
// in between. It draws the same noise as a scan whose runs are PerLane. It is safe for concurrent use.
type Stepper struct {
	model       *Model
	begin, step *mapping
}

// NewStepper compiles a model. A Starter is called with ctx.
func (m *Model) NewStepper(ctx context.Context) *Stepper {
	names := slices.Sorted(maps.Keys(m.Parameters))
	g := vexpr.NewGraph()
	run := m.Begin(ctx, g, vexpr.PerLane)
	s := &Stepper{model: m, begin: newMapping(g, nil, slices.Concat(run.Start, run.seed[:], run.scope.lookUp(names)))}

	g = vexpr.NewGraph()
	run = m.Begin(ctx, g, vexpr.PerLane)
	x, u := g.Inputs(len(m.Variables()), vexpr.PerLane), g.Inputs(len(m.Controls), vexpr.PerLane)
	hidden := g.Inputs(len(names), vexpr.PerLane)
	for i, name := range names {
		run.Parameters[name] = hidden[i]
	}
	emit := run.Step
	if m.Simulator != nil {
		emit = func(x, u []node, t node) []node { return slices.Concat(run.drive(x, u, t), run.nextSignals(x, t)) }
	}
	s.step = newMapping(g, slices.Concat(x, u, hidden), emit(x, u, g.Step()))
	return s
}

// Plant is a batch of runs in progress.
type Plant struct {
	// Parameters holds the runs' hidden parameters, a column each, in the order of their names.
	Parameters [][]float64

	stepper *Stepper
	runs    Runs
	seeds   []uint64
	drive   [][]float64
}

// Begin draws the hidden parameters of some runs, and their first states into x.
func (s *Stepper) Begin(ctx context.Context, x trajectory.Batch, runs Runs) (*Plant, error) {
	if s.model.Simulator != nil && device.From(ctx) == device.GPU {
		return nil, vexpr.ErrNeedsCPU
	}
	m, halves := s.model, newColumns(2, runs.Count)
	p := &Plant{stepper: s, runs: runs, Parameters: newColumns(len(m.Parameters), runs.Count)}
	if err := s.begin.run(ctx, runs, 0, [][][]float64{x.Cols, halves, p.Parameters}, nil); err != nil {
		return nil, err
	}
	if m.Simulator != nil {
		p.seeds, p.drive = makeSeeds(nil, halves[0], halves[1]), newColumns(len(m.Controls)+len(m.Inputs), runs.Count)
	}
	return p, nil
}

// Step sets next to x_t+1. It does not allocate.
func (p *Plant) Step(ctx context.Context, next, x, u trajectory.Batch, t int) error {
	in, simulator := [][][]float64{x.Cols, u.Cols, p.Parameters}, p.stepper.model.Simulator
	if simulator == nil {
		return p.stepper.step.run(ctx, p.runs, t, [][][]float64{next.Cols}, in)
	}
	states := len(p.stepper.model.States)
	if err := p.stepper.step.run(ctx, p.runs, t, [][][]float64{p.drive, next.Cols[states:]}, in); err != nil {
		return err
	}
	x.Cols, next.Cols = x.Cols[:states], next.Cols[:states]
	return simulator.Step(ctx, next, x, trajectory.Batch{Cols: p.drive}, t, p.seeds)
}

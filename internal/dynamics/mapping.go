package dynamics

import (
	"context"
	"sync"

	"example.com/planner/device"
	"example.com/planner/internal/engine/vexpr"
)

// Runs names a batch of runs. A run's randomness depends on Seed and its number alone.
type Runs struct {
	Seed         uint64
	First, Count int
}

// mapping is a scan without a loop: columns in, columns out, at one step.
type mapping struct {
	program *vexpr.Program[float64]
	inputs  []node
	outputs []vexpr.Output
	idle    sync.Pool // of *mapper
}

type mapper struct {
	runner *vexpr.Runner[float64]
	job    *vexpr.Job[float64]
}

func newMapping(g *vexpr.Graph, inputs, results []node) *mapping {
	m := &mapping{inputs: inputs}
	for _, result := range results {
		m.outputs = append(m.outputs, g.Final(result))
	}
	m.program = vexpr.Compile[float64](g)
	m.idle.New = func() any { return &mapper{m.program.NewRunner(), m.program.NewJob(1, 0, 0)} }
	return m
}

// run takes the inputs, in order, from the columns of in, and gives the results to those of out.
func (m *mapping) run(ctx context.Context, runs Runs, t int, out, in [][][]float64) error {
	w := m.idle.Get().(*mapper)
	defer m.idle.Put(w)
	w.job.Seed = runs.Seed
	w.job.FirstLane = runs.First
	w.job.Lanes = runs.Count
	w.job.FirstStep = t
	inputs, outputs := m.inputs, m.outputs
	for _, columns := range in {
		for _, column := range columns {
			w.job.Bind(inputs[0], vexpr.View[float64]{Data: column})
			inputs = inputs[1:]
		}
	}
	for _, columns := range out {
		for _, column := range columns {
			w.job.Receive(outputs[0], vexpr.View[float64]{Data: column})
			outputs = outputs[1:]
		}
	}
	if device.From(ctx) == device.GPU { // auto stays on the CPU, since moving the columns costs more than most steps
		return m.program.Offload(ctx, w.job)
	}
	return w.runner.RunSerial(ctx, w.job)
}

func newColumns(count, length int) [][]float64 {
	columns := make([][]float64, count)
	for i := range columns {
		columns[i] = make([]float64, length)
	}
	return columns
}

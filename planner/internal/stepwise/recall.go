package stepwise

import (
	"context"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/trajectory"
)

// recall takes every history of a model through logged steps.
type recall struct {
	reader
	program *vexpr.Program[float64]
	before  []vexpr.Node
	after   []vexpr.Output
}

// newRecall reads sets like the given one. With fromRest, nothing came before their first step.
func (m *Model) newRecall(set *trajectory.Set, axes vexpr.Axes, fromRest bool) recall {
	r := recall{reader: m.newReader(set, axes)}
	r.past = r.atRest
	if !fromRest {
		r.before = r.recalling(vexpr.PerLane)
	}
	for j := m.present(); j < m.present()+m.remembered(); j++ {
		r.input(j)
		r.after = append(r.after, r.Final(r.memory[j]))
	}
	r.program = vexpr.CompileWindow[float64](r.Graph, passWindow)
	return r
}

// run takes memory, which has a row of lanes for each history, through some steps of a set from the first on.
func (r recall) run(ctx context.Context, memory []float64, set *trajectory.Set, first, steps int) error {
	lanes := len(memory) / len(r.after)
	job := r.program.NewJob(1, lanes, steps)
	r.bind(job, set, 0, first)
	job.BindAll(r.before, vexpr.View[float64]{Data: append([]float64(nil), memory...)}, lanes)
	job.ReceiveAll(r.after, vexpr.View[float64]{Data: memory}, lanes)
	return r.program.Run(ctx, job)
}

// logOf returns runs with the memory at the start of each, if they are stretches of recordings.
func (m *Model) logOf(ctx context.Context, runs sample.Runs) (log, error) {
	source, count := runs.Recordings, m.remembered()
	if source == nil || count == 0 {
		return log{Runs: runs}, nil
	}
	memory := make([]float64, count*source.Len())
	if err := m.newRecall(source, eachTransition, true).run(ctx, memory, source, 0, 0); err != nil {
		return log{}, err
	}
	starting := map[int][]int{} // the stretches that start at each step
	for run, origin := range runs.Origins {
		starting[origin.Step] = append(starting[origin.Step], run)
	}
	out, onward := log{Runs: runs, past: make([]float64, count*runs.Len())}, m.newRecall(source, eachTransition, false)
	for t := 0; t < source.Steps; t += runs.Steps {
		for _, run := range starting[t] {
			for j := range count {
				out.past[j*runs.Len()+run] = memory[j*source.Len()+runs.Origins[run].Run]
			}
		}
		if err := onward.run(ctx, memory, source, t, min(runs.Steps, source.Steps-t)); err != nil {
			return log{}, err
		}
	}
	return out, nil
}

// recallHistory returns the memory of count scenarios after one run that leads up to their
// start. Each begins that run with the memory that it has, or from rest if they have none.
func (m *Model) recallHistory(
	ctx context.Context, memory []float64, count int, history *trajectory.Set,
) ([]float64, error) {
	if m.remembered() == 0 {
		return nil, nil
	}
	after := make([]float64, m.remembered()*count)
	simd.Convert(after[:len(memory)], memory)
	r := m.newRecall(history, vexpr.PerStep, memory == nil)
	return after, r.run(ctx, after, history, 0, history.Steps)
}

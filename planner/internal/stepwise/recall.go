package stepwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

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
//
// One recording would fill one lane. So it is cut into blocks, which are recalled side by side, each from the memory
// with which the one before it last ended. That is exact after as many rounds as a recording has blocks.
// But histories forget, and so two rounds are mostly enough.
func (m *Model) logOf(ctx context.Context, runs sample.Runs) (log, error) {
	const wantedBlocks = 64
	if runs.Recordings == nil || m.remembered() == 0 {
		return log{Runs: runs}, nil
	}
	length := runs.Steps * ((runs.Len() + wantedBlocks - 1) / wantedBlocks)
	blocks := sample.Stretches(sample.Runs{Set: runs.Recordings}, length, 0)
	starts := make([]float64, m.remembered()*blocks.Len())
	if err := m.newRecall(blocks.Set, eachTransition, true).run(ctx, starts, blocks.Set, 0, 0); err != nil {
		return log{}, err
	}
	out := log{Runs: runs, past: make([]float64, m.remembered()*runs.Len())}
	onward, stretchAt := m.newRecall(blocks.Set, eachTransition, false), runs.ByOrigin()
	for {
		memory := slices.Clone(starts)
		for t := 0; t < length; t += runs.Steps {
			for block, origin := range blocks.Origins {
				if run, there := stretchAt[origin.Later(t)]; there {
					copyLane(out.past, run, memory, block, m.remembered())
				}
			}
			if err := onward.run(ctx, memory, blocks.Set, t, runs.Steps); err != nil {
				return log{}, err
			}
		}
		if settled := handOn(starts, memory, blocks); settled {
			return out, nil
		}
	}
}

// handOn starts each block with the memory at the end of the one before it, and reports whether that changed nothing.
func handOn(starts, ends []float64, blocks sample.Runs) (settled bool) {
	const unfelt = 1e-9 // deviations of an input
	before, blockAt := slices.Clone(starts), blocks.ByOrigin()
	for block, origin := range blocks.Origins {
		if next, there := blockAt[origin.Later(blocks.Steps)]; there {
			copyLane(starts, next, ends, block, len(starts)/blocks.Len())
		}
	}
	return !(floats.Distance(starts, before, math.Inf(1)) > unfelt)
}

// copyLane copies a column between row-major matrices that have so many rows.
func copyLane(dst []float64, to int, src []float64, from, rows int) {
	dstLanes, srcLanes := len(dst)/rows, len(src)/rows
	for j := range rows {
		dst[j*dstLanes+to] = src[j*srcLanes+from]
	}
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

package stepwise

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/memory"
)

// table holds the standardised transitions of the first runs, in the order in which the search reads them hundreds
// of times. Single precision is ample to choose terms by, since no noise counts as less than leastScale.
type table struct {
	model *Model
	runs  log
	// values is indexed [tile of runs][column][step][lane]. The columns are the present inputs, the targets, and
	// presence. A saturation is computed from them, and may be added later.
	values  []float32
	columns int
	// past is that of the runs.
	past []float32
}

func (m *Model) newTable(ctx context.Context, runs log, n int) (*table, error) {
	raw := m.newRawPass(runs)
	var present []vexpr.Node
	for j := range m.present() {
		present = append(present, raw.input(j))
	}
	traces := each(slices.Concat(present, raw.targets, []vexpr.Node{raw.present}), raw.Trace)

	lanes, wide := simd.TileLanes[float32](), simd.TileLanes[float64]()
	t := &table{model: m, runs: runs, columns: len(traces), past: make([]float32, len(runs.past))}
	t.values = memory.Zeros[float32]((n + lanes - 1) / lanes * lanes * len(traces) * runs.Steps)
	simd.Convert(t.past, runs.past)
	return t, raw.scan(ctx, raw.split(n), func(job *vexpr.Job[float64], _, first int) {
		job.Watch = func(step int, columns simd.Rows[float64]) {
			for c := range columns.Count {
				into, from := t.tile(first)[(c*runs.Steps+step)*lanes+first%lanes:], columns.Row(c)
				for at := range len(from) / wide {
					simd.Convert(into[at*lanes:][:wide], from[at*wide:])
				}
			}
		}
	})
}

// tile returns the values from the start of the tile that holds a run.
func (t *table) tile(run int) []float32 {
	lanes := simd.TileLanes[float32]()
	return t.values[run/lanes*lanes*t.columns*t.runs.Steps:]
}

// newPass returns a pass over the table, whose work is charged to effort.
func (t *table) newPass(effort *float64) pass[float32] {
	g, lanes := vexpr.NewGraph(), simd.TileLanes[float32]()
	columns := g.Inputs(t.columns, eachTransition)
	l := &logged{
		frame:   t.model.newFrame(g, func(j int) vexpr.Node { return columns[j] }),
		targets: columns[t.columns-1-len(t.model.Outputs) : t.columns-1],
		present: g.Const(1),
	}
	if t.runs.Lengths != nil {
		l.present = g.Truth(columns[t.columns-1])
	}
	var past []vexpr.Node
	if len(t.past) > 0 {
		past = l.recalling(vexpr.PerLane)
	}
	l.remember(l.targets)
	bind := func(job *vexpr.Job[float32], first int) {
		job.BindAll(columns, vexpr.View[float32]{Data: t.tile(first), StepStride: lanes}, t.runs.Steps*lanes)
		if past != nil {
			job.BindAll(past, vexpr.View[float32]{Data: t.past[first:]}, t.runs.Len())
		}
	}
	return pass[float32]{logged: l, steps: t.runs.Steps, effort: effort, bind: bind}
}

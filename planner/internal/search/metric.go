package search

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/linalg"
	"example.com/planner/planner/internal/replay"
)

// metric says how much a change of weights changes the controls, where the law
// goes: it is the mean product of each two basis functions, over some replays.
func (f *form) metric(ctx context.Context, weights []float64, number int) (*mat.Dense, error) {
	metric := mat.NewDense(f.width(), f.width(), nil)
	if f.gates == nil { // the hats are nearly orthogonal
		for j := range f.width() {
			metric.Set(j, j, 1/float64(f.width()))
		}
		return metric, nil
	}
	if f.gauge == nil {
		f.gauge = newGauge(f)
	}
	job := f.gauge.NewJob(1, groupLanes, f.horizon())
	job.BindAll(f.gauge.weights, vexpr.View[float64]{Data: weights}, 1)
	f.bind(job, f.gauge.loop, number, usualDoubt)
	job.Watch = func(_ int, basis simd.Rows[float64]) { simd.AddGram(metric.RawMatrix().Data, basis) }
	runner := f.gauge.NewRunner()
	defer runner.Release()
	if err := runner.RunSerial(ctx, job); err != nil {
		return nil, err
	}
	linalg.Mirror(metric)
	metric.Scale(1/float64(groupLanes*f.horizon()), metric)
	const ridge, rounding = 1e-3, 1e-9 // so that no gain grows without limit on a feature that hardly varies
	floor := ridge + rounding*mat.Trace(metric)
	for j := range f.width() {
		metric.Set(j, j, metric.At(j, j)+floor)
	}
	return metric, nil
}

// gauge replays a law, and traces its basis functions.
type gauge struct {
	*vexpr.Program[float64]
	loop    *replay.Loop
	weights []node
}

func newGauge(f *form) *gauge {
	g := vexpr.NewGraph()
	m := &gauge{weights: g.Inputs(len(f.weights), vexpr.Fixed)}
	var basis []node
	weights := func(*vexpr.Graph) []node { return m.weights }
	keepBasis := func(p parts) { basis = p.basis(g) }
	m.loop = f.Task.Emit(g, f.law(weights, keepBasis), batchLayout)
	for _, function := range basis {
		const wild = 1e6
		counts := g.And(g.Less(g.Abs(function), g.Const(wild)), g.Not(m.loop.Score.Stopped))
		g.Trace(g.Select(counts, function, g.Const(0)))
	}
	const window = 4
	m.Program = vexpr.CompileWindow[float64](g, window)
	return m
}

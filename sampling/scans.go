package sampling

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
)

// stepScan is a program that runs along the steps of a tile, with a table of parameters that has a row per step.
type stepScan[T Float] struct {
	space   Space
	program *vexpr.Program[T]
	table   []vexpr.Node
	// scales are inputs that follow scaleValues, the space's deviations or their inverses.
	scales      []vexpr.Node
	scaleValues []float64
	outputs     []vexpr.Output
	workers     []scanWorker[T]
}

type scanWorker[T Float] struct {
	runner          *vexpr.Runner[T]
	job             *vexpr.Job[T]
	scales, scratch []T
}

func newStepScan[T Float](g *vexpr.Graph, space Space, columns int, scaleValues []float64) stepScan[T] {
	return stepScan[T]{
		space: space, table: g.Inputs(columns, vexpr.PerStep), workers: make([]scanWorker[T], par.Workers()),
		scales: g.Inputs(space.Width(), vexpr.Fixed), scaleValues: scaleValues,
	}
}

func (s *stepScan[T]) compile(g *vexpr.Graph, results []vexpr.Node) {
	for _, result := range results {
		s.outputs = append(s.outputs, g.Trace(result))
	}
	s.program = vexpr.CompileWindow[T](g, s.space.Steps)
}

// prepare returns the worker's own job, set for some lanes and steps.
func (s *stepScan[T]) prepare(worker, lanes, steps int, table []T) *scanWorker[T] {
	w := &s.workers[worker]
	if w.job == nil {
		w.runner, w.job = s.program.NewRunner(), s.program.NewJob(1, lanes, steps)
		w.scales = make([]T, len(s.scales))
		w.job.BindAll(s.scales, vexpr.View[T]{Data: w.scales}, 1)
	}
	simd.Convert(w.scales, s.scaleValues)
	w.job.Lanes, w.job.Steps = lanes, steps
	w.job.BindAll(s.table, vexpr.View[T]{Data: table, StepStride: len(s.table)}, 1)
	return w
}

func (w *scanWorker[T]) run() {
	if err := w.runner.RunSerial(context.Background(), w.job); err != nil {
		panic(err) // a batch of another size than the family's
	}
}

// drawScan turns standard normal noise into samples within the bounds.
type drawScan[T Float] struct{ stepScan[T] }

// An emitter adds a scan's work to its graph, given a row of the table, the values and each control's scale.
type emitter func(g *vexpr.Graph, table, values, scales []vexpr.Node) []vexpr.Node

// newDrawScan gives emit the noise and the deviations.
func newDrawScan[T Float](space Space, columns int, emit emitter) *drawScan[T] {
	g := vexpr.NewGraph()
	g.Stream("plan")
	s, z := &drawScan[T]{newStepScan[T](g, space, columns, space.Std)}, make([]vexpr.Node, space.Width())
	for k := range z {
		z[k] = g.Normal(vexpr.PerStep | vexpr.PerLane)
	}
	u := emit(g, slices.Clone(s.table), z, s.scales)
	if !space.Saturates {
		for k := range u {
			u[k] = g.Clip(u[k], g.Const(space.Lo[k]), g.Const(space.Hi[k]))
		}
	}
	s.compile(g, u)
	return s
}

// run draws the samples lo to hi-1 of b.
func (s *drawScan[T]) run(b Batch[T], lo, hi int, table []T) { s.aim(b, lo, hi, table).run() }

func (s *drawScan[T]) aim(b Batch[T], lo, hi int, table []T) *scanWorker[T] {
	w := s.prepare(b.Worker, hi-lo, s.space.Steps, table)
	w.job.Seed, w.job.FirstLane = b.Key, b.First+lo
	w.job.ReceiveAll(s.outputs, vexpr.View[T]{Data: b.Data[lo:], StepStride: len(s.outputs) * b.Len}, b.Len)
	return w
}

// measureScan takes weighted sums of terms that are computed from the samples, step by step.
type measureScan[T Float] struct {
	stepScan[T]
	samples []vexpr.Node
}

// newMeasureScan gives emit the samples and the inverses of the deviations.
func newMeasureScan[T Float](space Space, columns int, emit emitter) *measureScan[T] {
	g := vexpr.NewGraph()
	s := &measureScan[T]{stepScan: newStepScan[T](g, space, columns, space.inverse)}
	s.samples = g.Inputs(space.Width(), vexpr.PerStep|vexpr.PerLane)
	s.compile(g, emit(g, s.table, s.samples, s.scales))
	return s
}

// run sets sums[step·terms + term], a few steps at a time so that the terms stay in the first-level cache.
func (s *measureScan[T]) run(sums []float64, b Batch[T], weights, table []T) {
	const cached = 6000
	terms, width := len(s.outputs), len(s.samples)
	chunk := max(cached/(terms*b.Len), 1)
	for first := 0; first < s.space.Steps; first += chunk {
		steps := min(chunk, s.space.Steps-first)
		w := s.prepare(b.Worker, b.Len, steps, table[first*len(s.table):])
		if size := max(cached, terms*b.Len); len(w.scratch) < size {
			w.scratch = make([]T, size)
		}
		w.job.BindAll(s.samples, vexpr.View[T]{Data: b.Data[first*width*b.Len:], StepStride: width * b.Len}, b.Len)
		w.job.ReceiveAll(s.outputs, vexpr.View[T]{Data: w.scratch, StepStride: terms * b.Len}, b.Len)
		w.run()
		for row := range steps * terms {
			sums[first*terms+row] = float64(simd.Dot(weights, w.scratch[row*b.Len:]))
		}
	}
}

// standardised returns u - centre in units of the space's deviations, and 0 for a fixed control.
func standardised(g *vexpr.Graph, centre, u, inverses []vexpr.Node) []vexpr.Node {
	z := make([]vexpr.Node, len(u))
	for k, inverse := range inverses {
		z[k] = g.Mul(inverse, g.Sub(u[k], centre[k]))
	}
	return z
}

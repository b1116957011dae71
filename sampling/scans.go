package sampling

import (
	"context"
	"math"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
)

// stepScan is a program that runs along the steps of a tile, with a table of parameters that has a row per step.
type stepScan[T Float] struct {
	space   Space
	program *vexpr.Program[T]
	table   []vexpr.Node
	outputs []vexpr.Output
	workers []scanWorker[T]
}

type scanWorker[T Float] struct {
	runner  *vexpr.Runner[T]
	job     *vexpr.Job[T]
	scratch []T
}

func newStepScan[T Float](g *vexpr.Graph, space Space, table, results []vexpr.Node) stepScan[T] {
	s := stepScan[T]{space: space, table: table, workers: make([]scanWorker[T], par.Workers())}
	for _, result := range results {
		s.outputs = append(s.outputs, g.Trace(result))
	}
	s.program = vexpr.CompileWindow[T](g, space.Steps)
	return s
}

// prepare returns the worker's own job, set for some lanes and steps.
func (s *stepScan[T]) prepare(worker, lanes, steps int, table []T) *scanWorker[T] {
	w := &s.workers[worker]
	if w.job == nil {
		w.runner, w.job = s.program.NewRunner(), s.program.NewJob(1, lanes, steps)
	}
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

func newDrawScan[T Float](space Space, columns int, emit func(g *vexpr.Graph, table, z []vexpr.Node) []vexpr.Node) *drawScan[T] {
	g := vexpr.NewGraph()
	g.Stream("plan")
	table, z := g.Inputs(columns, vexpr.PerStep), make([]vexpr.Node, space.Width())
	for k := range z {
		z[k] = g.Normal(vexpr.PerStep | vexpr.PerLane)
	}
	u := emit(g, append([]vexpr.Node(nil), table...), z)
	for k := range u {
		if !math.IsInf(space.Lo[k], 0) {
			u[k] = g.Max(u[k], g.Const(space.Lo[k]))
		}
		if !math.IsInf(space.Hi[k], 0) {
			u[k] = g.Min(u[k], g.Const(space.Hi[k]))
		}
	}
	return &drawScan[T]{newStepScan[T](g, space, table, u)}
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

func newMeasureScan[T Float](space Space, columns int, emit func(g *vexpr.Graph, table, u []vexpr.Node) []vexpr.Node) *measureScan[T] {
	g := vexpr.NewGraph()
	table, u := g.Inputs(columns, vexpr.PerStep), g.Inputs(space.Width(), vexpr.PerStep|vexpr.PerLane)
	return &measureScan[T]{newStepScan[T](g, space, table, emit(g, table, u)), u}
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
func standardised(g *vexpr.Graph, space Space, centre, u []vexpr.Node) []vexpr.Node {
	z := make([]vexpr.Node, len(u))
	for k, inverse := range space.inverseStd() {
		z[k] = g.Scale(inverse, g.Sub(u[k], centre[k]))
	}
	return z
}

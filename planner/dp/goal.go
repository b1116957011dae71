package dp

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/rng"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/problem"
)

// goal is a quadratic bowl around the states in which a run may end. Failing is all or
// nothing, so a small target gives the first recursions no direction; the bowl does.
type goal struct{ centre, weight []float64 }

// newGoal finds such states by testing logged ones, moved into the bounding boxes of the reach regions.
func (w *world) newGoal(ctx context.Context) (goal, error) {
	const samples = 8192
	p, d := w.problem, len(w.problem.States)
	g, random, steps := vexpr.NewGraph(), rng.New(w.seed, "goal"), w.everyStep
	x, scorer, failed, data := g.Inputs(d, vexpr.PerLane), score.New(g, p), g.Const(0), make([]float64, (d+1)*samples)
	columns := columnsOf(data, samples)
	for i := range samples {
		at := steps[random.IntN(len(steps))]
		for k := range d {
			columns[k][i] = w.runs.State(at.step+1, k)[at.run]
		}
	}
	for c, constraint := range p.Constraints {
		failed = g.Any(failed, scorer.FinalFails(c, x, g.Const(float64(p.Horizon))), scorer.StepFails(c, x, x, g.Const(float64(p.Horizon-1))))
		for _, r := range constraint.Reach {
			if r.Steps == nil {
				w.scatter(columns, r, random)
			}
		}
	}
	out := g.Final(g.Not(failed))
	program := vexpr.Compile[float64](g)
	job := program.NewJob(1, samples, 0)
	job.BindAll(x, vexpr.View[float64]{Data: data}, samples)
	job.Receive(out, vexpr.View[float64]{Data: columns[d]})
	bowl := goal{make([]float64, d), make([]float64, d)}
	if err := program.Run(ctx, job); err != nil || !slices.Contains(columns[d], 1) {
		return bowl, err
	}
	for k, logged := range w.domain.States {
		mean, variance := stat.PopMeanVariance(columns[k], columns[d])
		if whole := logged.Deviation * logged.Deviation; variance < whole/2 {
			bowl.centre[k], bowl.weight[k] = mean, 1/(variance+1e-4*whole)
		}
	}
	return bowl, nil
}

// scatter draws the states that a region is drawn over anew, within its bounding box.
func (w *world) scatter(columns [][]float64, r problem.Region, random *rand.Rand) {
	for axis, name := range r.Axes() {
		span := r.Box[name]
		switch {
		case r.Ball != nil:
			span = problem.Interval{r.Ball.Center[axis] - r.Ball.Radius, r.Ball.Center[axis] + r.Ball.Radius}
		case r.Polygon != nil:
			span = problem.Interval{math.Inf(1), math.Inf(-1)}
			for _, vertex := range r.Polygon.Vertices {
				span = problem.Interval{min(span[0], vertex[axis]), max(span[1], vertex[axis])}
			}
		}
		k := slices.Index(w.problem.States, name)
		low, high := max(span[0], w.domain.States[k].Lo), min(span[1], w.domain.States[k].Hi)
		for i := 0; i < len(columns[k]) && low < high; i++ {
			columns[k][i] = low + (high-low)*random.Float64()
		}
	}
}

// emit returns the bowl's height at x: about 1 for each state at a typical distance from the centre.
func (b goal) emit(g *vexpr.Graph, w *world, x []node) node {
	height := g.Const(0)
	for k, weight := range b.weight {
		if weight > 0 {
			offset := replay.Wrap(g, g.Sub(x[k], g.Const(b.centre[k])), w.domain.States[k].Period)
			height = g.FMA(g.Scale(weight, offset), offset, height)
		}
	}
	return height
}

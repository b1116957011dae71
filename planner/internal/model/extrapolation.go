package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// extrapolating is a model whose error also grows with the distance d from the core of its log:
//
//	x' = step(x, u) + Error·(±bendPerUnit·bend)·max(d, d²).
//
// Curves that only approximate the truth are right where the steps were, and their refits agree
// elsewhere too, however wrong they are. A search would go to just those places. Far out, the error of a
// curve grows as a parabola does.
type extrapolating struct {
	Model
	core *support.Core
	// slopes has a draw of each state's error at a distance of 1, for each fold.
	slopes [sample.Folds][]float64
}

// bendPerUnit is the multiple of a state's inexact curves by which its step may err, one deviation away from the
// core. A parabola is that far from its best line, in root mean squares over the data, two deviations from their mean.
const bendPerUnit = 2

// unfinishedBend multiplies that where the search for terms was unfinished, as the error of spare terms is multiplied.
const unfinishedBend = 3

// farthestDoubt is a distance past which the error grows no more: the support has ended there.
const farthestDoubt = 3

// Extrapolating returns a model whose error grows away from a log's core, or m itself if it has no inexact curves.
func Extrapolating(m Model, core func() *support.Core) Model {
	bends := m.Traits().Bends
	if !slices.ContainsFunc(bends, func(bend float64) bool { return bend > 0 }) {
		return m
	}
	perUnit := float64(bendPerUnit)
	if m.Traits().Unfinished {
		perUnit *= unfinishedBend
	}
	e, signs := &extrapolating{Model: m, core: core()}, rng.New(0, "extrapolation")
	for fold := range e.slopes {
		for _, bend := range bends {
			e.slopes[fold] = append(e.slopes[fold], math.Copysign(perUnit*bend, signs.NormFloat64()))
		}
	}
	return e
}

// Emit implements Model. Each state's slope follows the model's own parameters.
func (e *extrapolating) Emit(g *vexpr.Graph, in Inputs) *Step {
	step, slopes := e.Model.Emit(g, in), g.Inputs(len(in.States), in.Layout.Parameters)
	step.Parameters = append(step.Parameters, slopes...)
	here := support.Step{States: in.States, Exogenous: in.Exogenous, Controls: in.Controls}
	distance := g.When(g.Any(slopes...), func() vexpr.Node {
		d := g.Min(e.core.Distance(g, here), g.Const(farthestDoubt))
		return g.Mul(d, g.Max(d, g.Const(1)))
	})
	for k, slope := range slopes {
		if e.slopes[0][k] != 0 {
			step.Next[k] = g.FMA(slope, distance, step.Next[k])
		}
	}
	return step
}

// Parameters implements Model.
func (e *extrapolating) Parameters(dst *mat.Dense, cases []Case) {
	_, columns := dst.Dims()
	own := columns - len(e.slopes[0])
	e.Model.Parameters(dst.Slice(0, len(cases), 0, own).(*mat.Dense), cases)
	for i, c := range cases {
		for k, slope := range e.slopes[c.Fold] {
			dst.Set(i, own+k, c.Error*slope)
		}
	}
}

package stepwise

import (
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/replay"
)

// Emit implements replay.Embedding. The parameters are the coefficients.
func (m *Model) Emit(g *vexpr.Graph, x, u []vexpr.Node, layout vexpr.Axes) *replay.Step {
	return m.emit(g, x, u, layout, func(_ *frame, _ int, recorded vexpr.Node) vexpr.Node { return recorded })
}

// emit takes a function that turns the k-th state's recorded noise into its η.
func (m *Model) emit(g *vexpr.Graph, x, u []vexpr.Node, layout vexpr.Axes, eta func(f *frame, k int, recorded vexpr.Node) vexpr.Node) *replay.Step {
	strayed := g.Const(0)
	f := m.newFrame(g, func(j int) vexpr.Node {
		in := &m.Inputs[j]
		z := in.standardise(g, x, u)
		if in.Kind == Control {
			return z
		}
		held := in.withinReach(g, z)
		strayed = g.Or(strayed, g.NotEq(held, z))
		return held
	})
	r := &replay.Step{
		Strayed: strayed, Parameters: g.Inputs(len(m.Coefficients()), replay.CaseAxis(layout)&vexpr.PerGroup),
		Hidden: g.Inputs(side(m.Hidden), layout), Noise: g.Inputs(len(x), layout|vexpr.PerStep),
	}
	coefs, hidden := r.Parameters, r.Hidden
	targets := make([]vexpr.Node, len(x))
	for k := range m.Outputs {
		o := &m.Outputs[k]
		y := g.Add(f.combine(o.Mean.Terms, coefs), f.dot(hidden, each(o.Effects, f.expand)))
		coefs, hidden = coefs[len(o.Mean.Terms):], hidden[len(o.Effects):]
		targets[k] = g.FMA(g.Exp(f.logScale(o, coefs)), eta(f, k, r.Noise[k]), y)
		coefs = coefs[len(o.LogScale.Terms):]
		next := g.Add(x[k], g.FMA(targets[k], g.Const(o.Unit), g.Const(o.Centre)))
		if o.Wraps {
			next = replay.Rewrap(g, next, o.WrapCentre, o.Period)
		}
		r.Next = append(r.Next, next)
	}
	f.remember(targets)
	return r
}

// Parameters implements replay.Embedding.
func (m *Model) Parameters(dst *mat.Dense, cases []replay.Case) {
	fitted := m.Coefficients()
	for i, c := range cases {
		if c.Logged != nil {
			dst.SetRow(i, m.Refits[c.Fold])
			continue
		}
		dst.SetRow(i, fitted)
		if c.Error != 0 {
			simd.Axpy(dst.RawRowView(i), c.Error, m.Deviations[c.Fold])
		}
	}
}

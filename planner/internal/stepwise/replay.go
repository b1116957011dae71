package stepwise

import (
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/simd"
	"example.com/planner/internal/vexpr"
	"example.com/planner/planner/internal/replay"
)

// Emit implements replay.Embedding. The parameters are the coefficients.
func (m *Model) Emit(g *vexpr.Graph, x, u []vexpr.Node, luck vexpr.Axes) *replay.Step {
	return m.emit(g, x, u, luck, func(_ *frame, _ int, recorded vexpr.Node) vexpr.Node { return recorded })
}

// emit takes a function that turns the k-th state's recorded noise into its η.
func (m *Model) emit(g *vexpr.Graph, x, u []vexpr.Node, luck vexpr.Axes, eta func(f *frame, k int, recorded vexpr.Node) vexpr.Node) *replay.Step {
	f := m.newFrame(g, x, u, true)
	r := &replay.Step{
		Strayed: f.strayed, Parameters: g.Inputs(len(m.Coefficients()), vexpr.PerGroup),
		Hidden: g.Inputs(side(m.Hidden), luck), Noise: g.Inputs(len(x), luck|vexpr.PerStep),
	}
	coefs, hidden := r.Parameters, r.Hidden
	increments := make([]vexpr.Node, len(x))
	for k := range m.Outputs {
		o := &m.Outputs[k]
		y := g.Add(f.combine(o.Mean.Terms, coefs), f.dot(hidden, each(o.Effects, f.expand)))
		coefs, hidden = coefs[len(o.Mean.Terms):], hidden[len(o.Effects):]
		y = g.FMA(g.Exp(f.logScale(o, coefs)), eta(f, k, r.Noise[k]), y)
		coefs = coefs[len(o.LogScale.Terms):]
		increments[k] = g.FMA(y, g.Const(o.Unit), g.Const(o.Centre))
		next := g.Add(x[k], increments[k])
		if o.Wraps {
			next = replay.Rewrap(g, next, o.WrapCentre, o.Period)
		}
		r.Next = append(r.Next, next)
	}
	f.remember(increments)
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

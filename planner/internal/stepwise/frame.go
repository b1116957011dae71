package stepwise

import (
	"math"

	"example.com/planner/internal/vexpr"
	"example.com/planner/planner/internal/replay"
)

// reach is how far a replay may stray past the logged range of a state, as a share of that range.
const reach = 0.25

// scaleRange limits log s to this distance from its typical value, so that it cannot run away where data is thin.
const scaleRange = 5

// frame is a model's inputs at one step of a scan.
type frame struct {
	*vexpr.Graph
	model *Model
	z     []vexpr.Node
	// strayed is true where a state is out of reach of the data.
	strayed vexpr.Node
}

// newFrame standardises the states and controls. If held, as in a replay, states are kept within reach.
func (m *Model) newFrame(g *vexpr.Graph, x, u []vexpr.Node, held bool) *frame {
	f := &frame{Graph: g, model: m, z: make([]vexpr.Node, len(m.Inputs)), strayed: g.Const(0)}
	for j, in := range m.Inputs {
		switch in.Kind {
		case State, Difference:
			v := x[in.Variable]
			if in.Kind == Difference {
				v = g.Sub(v, x[in.Less])
			}
			f.z[j] = g.Scale(1/in.Scale, replay.Wrap(g, g.Sub(v, g.Const(in.Centre)), in.Period))
			if held {
				margin := reach * (in.Hi - in.Lo)
				within := g.Clip(f.z[j], g.Const(in.Lo-margin), g.Const(in.Hi+margin))
				f.strayed, f.z[j] = g.Or(f.strayed, g.NotEq(within, f.z[j])), within
			}
		case Control:
			f.z[j] = in.standardise(g, u[in.Variable])
		case Time:
			f.z[j] = in.standardise(g, g.Step())
		case LastIncrement:
			f.z[j] = g.Carry(g.Const(0))
		case LastControl:
			f.z[j] = f.delay(in.standardise(g, u[in.Variable]))
		case EarlierControl:
			f.z[j] = f.delay(f.z[j-1])
		}
	}
	return f
}

func (in *Input) standardise(g *vexpr.Graph, v vexpr.Node) vexpr.Node {
	return g.FMA(v, g.Const(1/in.Scale), g.Const(-in.Centre/in.Scale))
}

// remember makes this step's increments the next step's LastIncrement inputs.
func (f *frame) remember(increments []vexpr.Node) {
	for j, in := range f.model.Inputs {
		if in.Kind == LastIncrement {
			margin := reach * (in.Hi - in.Lo)
			f.Next(f.z[j], f.Clip(in.standardise(f.Graph, increments[in.Variable]), f.Const(in.Lo-margin), f.Const(in.Hi+margin)))
		}
	}
}

// delay returns v of the step before, or 0 at first.
func (f *frame) delay(v vexpr.Node) vexpr.Node {
	c := f.Carry(f.Const(0))
	f.Next(c, v)
	return c
}

func (f *frame) term(t Term) vexpr.Node {
	node := f.Const(1)
	for _, factor := range t.factors() {
		node = f.Mul(node, factor.emit(f.Graph, f.z[factor.Input]))
	}
	return node
}

func (f *frame) terms(terms []Term) []vexpr.Node { return each(terms, f.term) }

// combine returns Σ coefs[j]·terms[j], with the parts that all lanes share summed first.
func (f *frame) combine(terms []Term, coefs []vexpr.Node) vexpr.Node {
	sum := f.Const(0)
	for _, lanes := range []vexpr.Axes{0, vexpr.PerLane} {
		for j, node := range f.terms(terms) {
			if f.Axes(node)&vexpr.PerLane == lanes {
				sum = f.FMA(node, coefs[j], sum)
			}
		}
	}
	return sum
}

func (f *frame) expand(e Expansion) vexpr.Node { return f.combine(e.Terms, each(e.Coefs, f.Const)) }

// logScale returns log s for the given coefficients.
func (f *frame) logScale(o *Output, coefs []vexpr.Node) vexpr.Node {
	level := math.Log(o.Typical)
	return f.Clip(f.combine(o.LogScale.Terms, coefs), f.Const(max(math.Log(o.Floor), level-scaleRange)), f.Const(level+scaleRange))
}

func each[T, R any](items []T, convert func(T) R) []R {
	out := make([]R, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

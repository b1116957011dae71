package stepwise

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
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
}

// newFrame takes the standardised value of each state, control and difference from given, and derives the other inputs.
func (m *Model) newFrame(g *vexpr.Graph, given func(j int) vexpr.Node) *frame {
	f := &frame{Graph: g, model: m, z: make([]vexpr.Node, len(m.Inputs))}
	for j, in := range m.Inputs {
		switch in.Kind {
		case State, Control, Difference:
			f.z[j] = given(j)
		case Time:
			f.z[j] = g.FMA(g.Step(), g.Const(1/in.Scale), g.Const(-in.Centre/in.Scale))
		case LastIncrement:
			f.z[j] = g.Carry(g.Const(0))
		case LastControl:
			f.z[j] = f.delay(f.z[slices.IndexFunc(m.Inputs, func(now Input) bool { return now.Kind == Control && now.Variable == in.Variable })])
		case EarlierControl:
			f.z[j] = f.delay(f.z[j-1])
		}
	}
	return f
}

// standardise returns the z of a state, a control or a difference.
func (in *Input) standardise(g *vexpr.Graph, x, u []vexpr.Node) vexpr.Node {
	var v vexpr.Node
	switch in.Kind {
	case Control:
		v = u[in.Variable]
	case Difference:
		v = g.Sub(x[in.Variable], x[in.Less])
	default:
		v = x[in.Variable]
	}
	if in.Period > 0 {
		return g.Scale(1/in.Scale, replay.Wrap(g, g.Sub(v, g.Const(in.Centre)), in.Period))
	}
	return g.FMA(v, g.Const(1/in.Scale), g.Const(-in.Centre/in.Scale))
}

// withinReach returns the nearest value to z that is not far past the logged ones.
func (in *Input) withinReach(g *vexpr.Graph, z vexpr.Node) vexpr.Node {
	margin := reach * (in.Hi - in.Lo)
	return g.Clip(z, g.Const(in.Lo-margin), g.Const(in.Hi+margin))
}

// remember makes this step's increments, in their outputs' units, the next step's LastIncrement inputs.
func (f *frame) remember(targets []vexpr.Node) {
	for j, in := range f.model.Inputs {
		if in.Kind == LastIncrement {
			o := &f.model.Outputs[in.Variable]
			f.Next(f.z[j], in.withinReach(f.Graph, f.FMA(targets[in.Variable], f.Const(o.Unit/in.Scale), f.Const((o.Centre-in.Centre)/in.Scale))))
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

package stepwise

import (
	"math"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/support"
)

// scaleRange limits log s to this distance from its typical value, so that it cannot run away where data is thin.
const scaleRange = 5

// frame is a model's inputs at one step of a scan. Each is added to the graph when it is first read.
type frame struct {
	*vexpr.Graph
	model *Model
	// now gives each present input, and first the same at step 0.
	now, first func(j int) vexpr.Node
	// past, if set, gives the memory of each history at step 0. Otherwise nothing came before.
	past func(j int) vexpr.Node
	// widening, if set, multiplies the width of every actuator.
	widening *vexpr.Node
	// tuned replaces the parameters of the curves that it holds.
	tuned map[*Curve][]vexpr.Node

	inputs, memory map[int]vexpr.Node
	// increments are this step's, in their outputs' units, once they are known.
	increments []vexpr.Node
}

func (m *Model) newFrame(g *vexpr.Graph, now func(j int) vexpr.Node) *frame {
	return &frame{Graph: g, model: m, now: now, first: now, inputs: map[int]vexpr.Node{}, memory: map[int]vexpr.Node{}}
}

// input returns the j-th input's z.
func (f *frame) input(j int) vexpr.Node {
	if _, made := f.inputs[j]; !made {
		f.inputs[j] = f.emitInput(j)
	}
	return f.inputs[j]
}

func (f *frame) emitInput(j int) vexpr.Node {
	in := &f.model.Inputs[j]
	switch {
	case in.Saturation != nil:
		return in.Saturation.centred(f, f.input)
	case in.Kind < Time:
		return f.now(j)
	case in.Kind == Time && f.past == nil:
		return f.FMA(f.Step(), f.Const(1/in.Scale), f.Const(in.Lo))
	}
	held := f.Carry(f.initial(j))
	f.memory[j] = held
	if in.Kind == Increment {
		f.rememberIncrement(j)
		return held
	}
	next := f.advance(in, held)
	f.Next(held, next)
	if in.Kind.isActuator() || in.Kind == Kernel || in.Kind == Lopsided { // they answer the present control
		return next
	}
	return held
}

// advance returns what a history holds after this step.
func (f *frame) advance(in *Input, held vexpr.Node) vexpr.Node {
	switch in.Kind {
	case Time:
		return f.Add(held, f.Const(1/in.Scale))
	case Kernel:
		return f.curve(in.Curve, f.input)
	}
	z, amount := f.input(in.Of), f.Const(in.Amount)
	if in.Kind.isActuator() && f.widening != nil {
		amount = f.Mul(amount, *f.widening)
	}
	switch in.Kind {
	case Filter:
		return f.FMA(amount, f.Sub(z, held), held)
	case Lopsided:
		return f.FMA(f.Select(f.Greater(z, held), amount, f.Const(in.Fall)), f.Sub(z, held), held)
	case Play:
		return f.Clip(held, f.Sub(z, amount), f.Add(z, amount))
	case Slew:
		return f.Clip(z, f.Sub(held, amount), f.Add(held, amount))
	case Stick:
		// No valve gives way at one exact gap. It moves by its chance to, which is r/(1 + r) for r = (gap/width)⁸.
		ratio := f.Min(f.Abs(f.Div(f.Sub(z, held), amount)), f.Const(farthest))
		for range 3 {
			ratio = f.Mul(ratio, ratio)
		}
		moved := f.FMA(f.Div(ratio, f.Add(ratio, f.Const(1))), f.Sub(z, held), held)
		return f.WithSlope(moved, z, f.Const(1)) // it follows in the long run, which is what a search should see
	}
	return z
}

// initial returns what a history holds at step 0. With no past, readings were as they are
// then, and nothing moved. Controls were off before an episode, and as they are then before a recording.
func (f *frame) initial(j int) vexpr.Node {
	if f.past != nil {
		return f.past(j)
	}
	return f.atRest(j)
}

func (f *frame) atRest(j int) vexpr.Node {
	in := &f.model.Inputs[j]
	switch {
	case in.Kind == Time:
		return f.Const(in.Lo)
	case in.Kind == Kernel:
		return f.curve(in.Curve, f.atRest)
	case in.Kind == Lopsided:
		return f.Const(in.First)
	case in.Saturation != nil:
		return in.Saturation.centred(f, f.atRest)
	case in.Kind > Increment:
		return f.atRest(in.Of)
	case in.Kind == Increment, in.Kind == Control && !f.model.Recording:
		return f.Const(0)
	}
	return f.first(j)
}

// remember makes this step's increments, in their outputs' units, the next step's Increment inputs.
func (f *frame) remember(increments []vexpr.Node) {
	f.increments = increments
	for j, in := range f.model.Inputs {
		if _, read := f.memory[j]; read && in.Kind == Increment {
			f.rememberIncrement(j)
		}
	}
}

func (f *frame) rememberIncrement(j int) {
	if f.increments == nil {
		return
	}
	in := &f.model.Inputs[j]
	o := &f.model.Outputs[in.Variable]
	z := f.FMA(f.increments[in.Variable], f.Const(o.Unit/in.Scale), f.Const((o.Centre-in.Centre)/in.Scale))
	longest := f.model.longestStep(in.Variable) / in.Scale
	f.Next(f.memory[j], f.Clip(z, f.Const(in.Lo-longest), f.Const(in.Hi+longest)))
}

// longestStep returns the most that a state can move and stay within the data. Only that may bound an increment:
// a nearer bound would be a brake that the plant does not have, and no check would see it act.
func (m *Model) longestStep(state int) float64 {
	for j := range m.Inputs {
		if in := &m.Inputs[j]; in.Kind == State && in.Variable == state {
			return (1 + 2*support.StateMargin) * (in.Hi - in.Lo) * in.Scale
		}
	}
	return 0
}

// signals are the values of one step.
type signals struct{ states, controls, exogenous []vexpr.Node }

// standardise returns the z of a present input.
func (in *Input) standardise(g *vexpr.Graph, s signals) vexpr.Node {
	var v vexpr.Node
	switch in.Kind {
	case Control:
		v = s.controls[in.Variable]
	case Exogenous:
		v = s.exogenous[in.Variable]
	case Difference:
		v = g.Sub(s.states[in.Variable], s.states[in.Of])
	default:
		v = s.states[in.Variable]
	}
	if in.Period > 0 {
		return g.Scale(1/in.Scale, support.Wrap(g, g.Sub(v, g.Const(in.Centre)), in.Period))
	}
	return g.FMA(v, g.Const(1/in.Scale), g.Const(-in.Centre/in.Scale))
}

// withinReach returns the nearest value to z that is not far past the logged ones, so that no replay runs away.
func (in *Input) withinReach(g *vexpr.Graph, z vexpr.Node) vexpr.Node {
	margin := support.StateMargin * (in.Hi - in.Lo)
	return g.Clip(z, g.Const(in.Lo-margin), g.Const(in.Hi+margin))
}

func (f *frame) term(t Term) vexpr.Node {
	node := f.Const(1)
	for _, factor := range t.factors() {
		z := f.input(factor.Input)
		// Past the last logged step a transient goes on fading, and any other function of the time stays as it was.
		if in := &f.model.Inputs[factor.Input]; in.Kind == Time && !factor.fades() {
			z = f.Min(z, f.Const(in.Hi))
		}
		node = f.Mul(node, factor.emit(f.Graph, z))
	}
	return node
}

func (f *frame) terms(terms []Term) []vexpr.Node { return each(terms, f.term) }

// combine returns Σ coefs[j]·terms[j], with the parts that all lanes share summed first.
func (f *frame) combine(terms []Term, coefs []vexpr.Node) vexpr.Node {
	sum, nodes := f.Const(0), f.terms(terms)
	for _, lanes := range []vexpr.Axes{0, vexpr.PerLane} {
		for j, node := range nodes {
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
	least := max(math.Log(o.Floor), level-scaleRange)
	return f.Clip(f.combine(o.LogScale.Terms, coefs), f.Const(least), f.Const(level+scaleRange))
}

func each[T, R any](items []T, convert func(T) R) []R {
	out := make([]R, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

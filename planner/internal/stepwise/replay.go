package stepwise

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/support"
)

// Emit implements model.Model. The parameters are the coefficients, and then any factor on the actuators' widths.
func (m *Model) Emit(g *vexpr.Graph, in model.Inputs) *model.Step {
	step := &model.Step{
		Parameters: g.Inputs(len(m.coefficients()), in.Layout.Parameters),
		Hidden:     g.Inputs(side(m.Hidden), in.Layout.Noise),
		Noise:      g.Inputs(len(in.States), in.Layout.Noise|vexpr.PerStep),
	}
	f := m.replayFrame(g, in)
	if in.Remembers {
		step.Memory = f.recalling(in.Layout.Situation)
	}
	coefs, hidden := step.Parameters, step.Hidden
	if m.hasThreshold() {
		f.widening = new(g.Input(in.Layout.Parameters))
		step.Parameters = append(step.Parameters, *f.widening)
	}
	increments := make([]vexpr.Node, len(m.Outputs))
	for k := range m.Outputs {
		o := &m.Outputs[k]
		mean := g.Add(f.combine(o.Mean.Terms, coefs), f.dot(hidden, each(o.Effects, f.expand)))
		coefs, hidden = coefs[len(o.Mean.Terms):], hidden[len(o.Effects):]
		increments[k] = g.FMA(g.Exp(f.logScale(o, coefs)), step.Noise[k], mean)
		coefs = coefs[len(o.LogScale.Terms):]
	}
	step.Next = f.move(in.States, increments)
	return step
}

// replayFrame returns the inputs of a step that is simulated.
func (m *Model) replayFrame(g *vexpr.Graph, in model.Inputs) *frame {
	reading := func(states []vexpr.Node) func(j int) vexpr.Node {
		return func(j int) vexpr.Node {
			input := &m.Inputs[j]
			z := input.standardise(g, signals{states, in.Controls, in.Exogenous})
			if input.Kind == Control {
				return z
			}
			return input.withinReach(g, z)
		}
	}
	f := m.newFrame(g, reading(in.States))
	f.first = reading(in.Start)
	return f
}

// move returns the states after some increments, given in their outputs' units, and remembers the step.
func (f *frame) move(states, increments []vexpr.Node) (next []vexpr.Node) {
	for k := range f.model.Outputs {
		o := &f.model.Outputs[k]
		free := f.Add(states[k], f.FMA(increments[k], f.Const(o.Unit), f.Const(o.Centre)))
		stopped := f.Select(f.renewed(o), free, states[k])
		if o.Empty != nil {
			stopped = f.Max(stopped, f.Const(*o.Empty))
		}
		if o.Full != nil {
			stopped = f.Min(stopped, f.Const(*o.Full))
		}
		if stopped != free && o.Unit != 0 {
			increments[k] = f.FMA(f.Sub(stopped, free), f.Const(1/o.Unit), increments[k])
		}
		if o.Wraps {
			stopped = support.Rewrap(f.Graph, stopped, o.WrapCentre, o.Period)
		}
		next = append(next, stopped)
	}
	f.remember(increments)
	return next
}

// hasThreshold reports whether the model has an actuator that sticks or slews. A move just under its width
// then does something quite different from one just over it.
func (m *Model) hasThreshold() bool {
	return slices.ContainsFunc(m.factors(), func(f Factor) bool {
		kind := m.undelayed(f.Input).Kind
		return kind == Stick || kind == Slew
	})
}

// widthError is the standard error of the logarithm of an actuator's width. That is only the nearest on offer, and
// a real one varies from move to move, so it is taken at the worst: half way between two of them.
var widthError = math.Log(playRatio) / 2

// Parameters implements model.Model.
func (m *Model) Parameters(dst *mat.Dense, cases []model.Case) {
	fitted := m.coefficients()
	for i, c := range cases {
		coefs, widening := dst.RawRowView(i)[:len(fitted)], dst.RawRowView(i)[len(fitted):]
		copy(coefs, fitted)
		if c.HeldOut {
			copy(coefs, m.Refits[c.Fold])
		}
		if c.Error != 0 {
			simd.Axpy(coefs, c.Error, m.Deviations[c.Fold])
		}
		simd.Fill(widening, math.Exp(c.Error*widthError))
	}
}

package stepwise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/sample"
)

// Saturation is a limit on a weighted sum of present inputs, such as the speed of a rudder that follows its
// command, or the torque of a joint's own position loop:
//
//	clip(Σ Weights[i]·input[Over[i]], Lo, Hi).
//
// Its bends run across the inputs. Products of shapes in each fit them only where the log is dense, and a
// law drives its actuator harder than the logger did.
type Saturation struct {
	// State is the one in whose increment it was found.
	State   int
	Over    []int
	Weights []float64
	Lo, Hi  float64
}

const (
	// mostSummed is enough for a command, a position, a speed and one more.
	mostSummed = 4
	// An input counts in the sum if it has leastWeight times the largest weight.
	leastWeight = 0.2
)

func (s *Saturation) sum(f *frame, input func(j int) vexpr.Node) vexpr.Node {
	return f.dot(each(s.Over, input), each(s.Weights, f.Const))
}

func (s *Saturation) emit(f *frame, input func(j int) vexpr.Node) vexpr.Node {
	return f.Clip(s.sum(f, input), f.Const(s.Lo), f.Const(s.Hi))
}

// centred is 0 half way between the limits, so that "a hidden gain times the torque" is one term.
func (s *Saturation) centred(f *frame, input func(j int) vexpr.Node) vexpr.Node {
	return f.Sub(s.emit(f, input), f.Const((s.Lo+s.Hi)/2))
}

// asInput returns the input that a saturation makes of a control.
func (s *Saturation) asInput(control int) Input {
	const knots = 16
	half := (s.Hi - s.Lo) / 2
	return Input{
		Kind: Control, Variable: control, Saturation: s, Scale: 1, Lo: -half, Hi: half,
		sorted: floats.Span(make([]float64, knots), -half, half),
	}
}

// saturations returns the inputs that are one.
func (m *Model) saturations() []int {
	return m.inputsWhere(func(j int) bool { return m.Inputs[j].Saturation != nil })
}

// addSaturation makes a saturation the last present input of a model that has no terms yet.
func (m *Model) addSaturation(s *Saturation) {
	at, command := m.present(), m.commandOf(s.Over, s.Weights)
	for j := range m.Inputs {
		if in := &m.Inputs[j]; in.Kind >= Lag && in.Of >= at {
			in.Of++
		}
	}
	m.Inputs = slices.Insert(m.Inputs, at, s.asInput(m.Inputs[command].Variable))
}

// commandOf returns a control that counts in a weighted sum beside another input, or -1.
// The search's own shapes serve a limit on one input alone.
func (m *Model) commandOf(over []int, weights []float64) int {
	sizes, command, counted := each(weights, math.Abs), -1, 0
	for i, j := range over {
		if sizes[i] > leastWeight*slices.Max(sizes) {
			counted++
			if m.Inputs[j].Kind == Control {
				command = j
			}
		}
	}
	if counted < 2 {
		return -1
	}
	return command
}

// findSaturations returns the limits through which controls act on the states. linear is the Gram matrix
// of the base terms and the targets over n runs.
func (t *table) findSaturations(ctx context.Context, linear *mat.Dense, n int) ([]*Saturation, error) {
	base, line := t.model.baseTerms(), newRegression(linear)
	for j := range base {
		line.toggle(j)
	}
	found := make([]*Saturation, len(t.model.Outputs))
	err := par.Each(ctx, len(found), func(_, k int) (err error) {
		slopes := make([]float64, t.model.present())
		for j, term := range base {
			if t.model.isLinear(term) {
				slopes[term.Factors[0].Input] = line.a[j*line.n+len(base)+k]
			}
		}
		over := largest(slopes, mostSummed)
		commanded := t.model.commandOf(over, each(over, func(j int) float64 { return slopes[j] })) >= 0
		if o := t.model.Outputs[k]; commanded && o.Unit != 0 {
			found[k], err = t.newHinging(o, over, n).find(ctx)
		}
		return err
	})
	return slices.DeleteFunc(found, func(s *Saturation) bool { return s == nil }), err
}

// largest returns the places of up to count values, from the largest in size down.
func largest(values []float64, count int) []int {
	order := sample.Indices(len(values))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(values[b]), math.Abs(values[a])) })
	return order[:min(count, len(order))]
}

// retuneSaturations fits those that the learned outputs use again, under their noise, and reports whether there were
// any. The first fit is by least squares, which feedback biases where the noise lasts. The mean's linear terms
// make up for that between the limits, and are then wrong beyond them.
func (t *table) retuneSaturations(ctx context.Context, learned []Output, n int) (retuned bool, err error) {
	for _, j := range t.model.saturations() {
		in := &t.model.Inputs[j]
		o := learned[in.Saturation.State]
		if !o.Mean.uses(j) || len(o.Effects) == 0 && !o.correlated() {
			continue
		}
		o.Mean = o.Mean.part(func(t Term) bool { return !t.uses(j) })
		s, err := t.newHinging(o, in.Saturation.Over, n).tune(ctx, in.Saturation, math.Inf(1))
		if err != nil {
			return false, err
		}
		*in, retuned = s.asInput(in.Variable), true
	}
	return retuned, nil
}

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

// Saturation is a limit on a weighted sum of inputs, such as the speed of a rudder that follows its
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

// addSaturations makes them the last present inputs of a model that has no terms yet.
func (m *Model) addSaturations(saturations []*Saturation) {
	at := m.present()
	moved := func(j int) int { return j + len(saturations)*btoi(j >= at) }
	var added []Input
	for _, s := range saturations {
		added = append(added, s.asInput(m.Inputs[m.commandOf(s.Over, s.Weights)].Variable))
		s.Over = each(s.Over, moved)
	}
	for j := range m.Inputs {
		if in := &m.Inputs[j]; in.Kind >= Lag {
			in.Of = moved(in.Of)
		}
	}
	m.Inputs = slices.Insert(m.Inputs, at, added...)
}

// commandOf returns a control that counts in a weighted sum beside another input, or -1.
// The search's own shapes serve a limit on one input alone.
func (m *Model) commandOf(over []int, weights []float64) int {
	sizes, command, counted := each(weights, math.Abs), -1, 0
	for i, j := range over {
		if sizes[i] > leastWeight*slices.Max(sizes) {
			counted++
			if m.source(j).Kind == Control {
				command = j
			}
		}
	}
	if counted < 2 {
		return -1
	}
	return command
}

// findSaturations returns the limits that the curves of the learned outputs stand in for. linear is the Gram matrix
// of the base terms and the targets over n runs.
func (t *table) findSaturations(
	ctx context.Context, learned []Output, linear *mat.Dense, n int,
) ([]*Saturation, error) {
	base, line := t.model.baseTerms(), newRegression(linear)
	for j := range base {
		line.toggle(j)
	}
	found, err := par.Map(ctx, len(learned), func(k int) (*Saturation, error) {
		if len(t.model.inexact(&learned[k], t.model.isRough)) == 0 {
			return nil, nil
		}
		target, slopes := len(base)+k, make([]float64, t.model.present())
		for j, term := range base {
			if t.model.isLinear(term) {
				slopes[term.Factors[0].Input] = line.a[j*line.n+target]
			}
		}
		for _, over := range t.model.sumsToTry(k, slopes) {
			s, err := t.newHinging(t.model.Outputs[k], over, n).find(ctx, &learned[k])
			if s != nil || err != nil {
				return s, err
			}
		}
		return nil, nil
	})
	return slices.DeleteFunc(found, func(s *Saturation) bool { return s == nil }), err
}

// sumsToTry returns the sets of inputs whose sum may saturate in a state's increment, given its slope in each
// present input. The first has the steepest. The second is for a position whose speed is not logged: it has the
// last increment, and the steepest control as it is and as it was.
func (m *Model) sumsToTry(state int, slopes []float64) [][]int {
	steepest := largest(slopes, mostSummed)
	place := slices.IndexFunc(steepest, func(j int) bool { return m.Inputs[j].Kind == Control })
	if place < 0 {
		return nil
	}
	command := steepest[place]
	lastStep := m.inputsWhere(func(j int) bool {
		in := &m.Inputs[j]
		return j == command || in.Kind == Lag && in.Of == command || in.Kind == Increment && in.Variable == state
	})
	return [][]int{steepest, lastStep}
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

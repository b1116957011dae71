package stepwise

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// Kind says where an input comes from.
type Kind uint8

// The kinds of input. The last three stand in for state that was not logged,
// such as a velocity or an actuator's lag; before the first step they are 0.
const (
	State Kind = iota
	Control
	Difference // of two states that move together, such as the ends of a spring
	Time
	LastIncrement
	LastControl
	EarlierControl
)

// Input is one variable that terms are built on: z = (value − Centre) / Scale.
type Input struct {
	Kind Kind
	// Variable is a state or a control. Less is the state that a Difference takes from it.
	Variable, Less int
	Centre, Scale  float64
	// Period is 0 unless the value is an angle, which is then wrapped around Centre.
	Period float64
	// Mean, Lo and Hi describe the logged z.
	Mean, Lo, Hi float64

	sorted []float64 // a sample of z
}

// quantile returns a quantile of z, short of the outermost percent.
func (in *Input) quantile(share float64) float64 {
	share = min(max(share, 0.01), 0.99)
	return in.sorted[int(share*float64(len(in.sorted)-1)+0.5)]
}

// newModel returns a model with the inputs and units of the runs, and no terms yet.
func newModel(runs sample.Runs, domain *support.Domain) *Model {
	m := &Model{Outputs: make([]Output, len(runs.StateNames))}
	var lagged []Input
	for k, states := range domain.States {
		if states.Deviation > 0 {
			m.Inputs = append(m.Inputs, newInput(State, k, states.Mean, states.Summary, runs.Steps, func(t int) []float64 { return runs.State(t, k) }))
		}
		column := incrementsOf(runs, k, states.Period)
		increments := support.Describe(runs.Steps, column, 0)
		m.Outputs[k] = Output{
			Centre: increments.Mean, Unit: increments.Deviation,
			Period: states.Period, Wraps: states.Wraps, WrapCentre: states.WrapCentre,
			Mean: constant(0), LogScale: constant(0), Typical: 1, Floor: leastScale,
		}
		if increments.Deviation > 0 && runs.Steps > 1 {
			lagged = append(lagged, newInput(LastIncrement, k, naturalZero(increments), increments, runs.Steps, column))
		}
	}
	for k, controls := range domain.Controls {
		if controls.Deviation == 0 {
			continue
		}
		in := newInput(Control, k, naturalZero(controls.Summary), controls.Summary, runs.Steps, func(t int) []float64 { return runs.Control(t, k) })
		m.Inputs = append(m.Inputs, in)
		for _, in.Kind = range []Kind{LastControl, EarlierControl}[:min(2, runs.Steps-1)] {
			lagged = append(lagged, in)
		}
	}
	m.Inputs = append(m.Inputs, differences(runs, domain)...)
	if runs.Steps > 1 {
		column := func(t int) []float64 { return []float64{float64(t)} }
		steps := support.Describe(runs.Steps, column, 0)
		m.Inputs = append(m.Inputs, newInput(Time, 0, steps.Mean, steps, runs.Steps, column))
	}
	m.Inputs = append(m.Inputs, lagged...)
	return m
}

// differences pairs each state with the earlier one that it follows most closely, if any does. A function
// of such a difference would take very many terms in the states themselves.
func differences(runs sample.Runs, domain *support.Domain) []Input {
	const closeness = 0.4
	var inputs []Input
	gaps := make([]float64, runs.Len())
	gapOf := func(a, b, n int) func(t int) []float64 {
		return func(t int) []float64 {
			simd.Sub(gaps[:n], runs.State(t, a), runs.State(t, b))
			return gaps[:n]
		}
	}
	for a, first := range domain.States {
		partner, least := -1, closeness
		for b, second := range domain.States[:a] {
			smaller := min(first.Deviation, second.Deviation)
			if first.Period+second.Period > 0 || max(first.Deviation, second.Deviation) >= (1+closeness)*smaller {
				continue
			}
			if spread := support.Describe(runs.Steps, gapOf(a, b, min(runs.Len(), 32)), 0).Deviation / smaller; spread < least && spread > 1e-6 {
				partner, least = b, spread
			}
		}
		if partner >= 0 {
			column := gapOf(a, partner, runs.Len())
			summary := support.Describe(runs.Steps+1, column, 0)
			in := newInput(Difference, a, summary.Mean, summary, runs.Steps, column)
			in.Less = partner
			inputs = append(inputs, in)
		}
	}
	return inputs
}

// incrementsOf returns a function that gives a state's increments at a step, in memory that it reuses.
func incrementsOf(runs sample.Runs, state int, period float64) func(t int) []float64 {
	increments := make([]float64, runs.Len())
	return func(t int) []float64 {
		simd.Sub(increments, runs.State(t+1, state), runs.State(t, state))
		for i := 0; period > 0 && i < len(increments); i++ {
			increments[i] = support.Offset(increments[i], 0, period)
		}
		return increments
	}
}

// naturalZero keeps 0 as the origin where it is near the data, so that "a hidden gain times the control" is one term.
func naturalZero(s support.Summary) float64 {
	if math.Abs(s.Mean) > 8*s.Deviation {
		return s.Mean
	}
	return 0
}

func newInput(kind Kind, variable int, centre float64, s support.Summary, steps int, column func(t int) []float64) Input {
	const sampled = 512
	in := Input{
		Kind: kind, Variable: variable, Centre: centre, Scale: s.Deviation, Period: s.Period,
		Mean: (s.Mean - centre) / s.Deviation, Lo: (s.Lo - centre) / s.Deviation, Hi: (s.Hi - centre) / s.Deviation,
	}
	in.sorted = []float64{in.Mean}
	for t, picks := 0, sampled/steps+1; t < steps; t++ {
		values := column(t)
		for i := range min(picks, len(values)) {
			if v := values[(t*picks+i)%len(values)]; !math.IsNaN(v) {
				in.sorted = append(in.sorted, support.Offset(v, centre, s.Period)/s.Deviation)
			}
		}
	}
	slices.Sort(in.sorted)
	return in
}

// baseTerms returns the terms that every mean starts with: the constant, and each present input
// by itself. Keeping them all makes an effect that the logs cannot tell show up as model error.
// In a wide model, a difference stands in for its first state, which spans the same with fewer terms.
func (m *Model) baseTerms() []Term {
	terms, wide := []Term{{}}, m.wide()
	for j, in := range m.Inputs {
		switch waves := in.waves(j); {
		case in.Period > 0 && waves != nil:
			terms = append(terms, product(waves[0]), product(waves[1]))
		case in.Kind == State && wide && slices.ContainsFunc(m.Inputs, func(d Input) bool { return d.Kind == Difference && d.Variable == in.Variable }):
		case in.Kind < Time:
			terms = append(terms, product(linear(j)))
		}
	}
	return terms
}

// present returns how many inputs, from the first, describe the present state and control.
func (m *Model) present() int {
	count := 0
	for _, in := range m.Inputs {
		count += btoi(in.Kind < Time)
	}
	return count
}

func (m *Model) wide() bool { return m.present() > 12 }

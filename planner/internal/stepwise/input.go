package stepwise

import (
	"math"
	"slices"
	"sort"

	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// Kind says where an input comes from.
type Kind uint8

// The kinds of input. Those before Time are present values, and those after it stand in for state that was not logged.
const (
	State Kind = iota
	Control
	Exogenous
	Difference // the state Variable less the state Of
	Time
	Increment // of the state Variable, over the step before
	Lag       // the input Of one step earlier, which makes Amount steps in all
	Filter    // follows the input Of by the share Amount at each step; with 0, it keeps the first value
	Play      // follows the input Of once that is Amount away, and stays that far behind
	Stick     // jumps to the input Of once that is Amount away
	Slew      // follows the input Of by at most Amount at each step
	Kernel    // the value of Curve
	Lopsided  // follows the input Of by the share Amount at each step upward, and by the share Fall downward
)

// isActuator reports whether a history stands for what an actuator made of a control.
func (k Kind) isActuator() bool { return k == Play || k == Stick || k == Slew }

// Input is one variable that terms are built on: z = (value − Centre) / Scale. A history shares the scale of its
// source.
type Input struct {
	Kind          Kind
	Variable, Of  int
	Amount        float64
	Centre, Scale float64
	// Fall and First are a Lopsided lag's second rate, and its z when an episode starts.
	Fall, First float64 `json:",omitempty"`
	// Period is 0 unless the value is an angle, which is then wrapped around Centre.
	Period float64
	// Mean, Lo and Hi describe the logged z.
	Mean, Lo, Hi float64
	Curve        *Curve `json:",omitempty"`
	// Saturation, if set, takes the place of a Control's own value: it is what an actuator makes of it.
	Saturation *Saturation `json:",omitempty"`

	sorted []float64 // a sample of z
}

// forgets reports whether a history is a lag whose past fades at a steady rate.
func (in *Input) forgets() bool { return in.Kind == Filter && in.Amount > 0 || in.Kind == Lopsided }

// quantile returns a quantile of z, short of the outermost percent.
func (in *Input) quantile(share float64) float64 {
	share = min(max(share, 0.01), 0.99)
	return in.sorted[int(share*float64(len(in.sorted)-1)+0.5)]
}

// source returns the input that a history is of, or else the input itself.
func (m *Model) source(j int) *Input {
	for m.Inputs[j].Kind >= Lag && m.Inputs[j].Kind != Kernel {
		j = m.Inputs[j].Of
	}
	return &m.Inputs[j]
}

// newModel returns a model with the inputs and units of the runs, and no terms yet.
func newModel(runs sample.Runs, domain *support.Domain) *Model {
	m := &Model{Recording: runs.Recordings != nil, Steps: runs.Steps}
	add := func(in Input, s support.Summary, column func(t int) []float64) {
		if s.Deviation > 0 {
			m.Inputs = append(m.Inputs, in.describing(s, runs.Steps, column))
		}
	}
	for k, s := range domain.States {
		add(Input{Kind: State, Variable: k, Centre: s.Mean}, s, support.Column(runs.State, k))
	}
	for k, s := range domain.Controls {
		add(Input{Kind: Control, Variable: k, Centre: naturalZero(s)}, s, support.Column(runs.Control, k))
	}
	for k, s := range domain.Exogenous {
		add(Input{Kind: Exogenous, Variable: k, Centre: s.Mean}, s, support.Column(runs.Exogenous, k))
	}
	for _, d := range domain.Differences {
		gaps := d.Gaps(runs.Set, runs.Len())
		add(Input{Kind: Difference, Variable: d.First, Of: d.Second, Centre: d.Mean}, d.Summary, gaps)
	}
	if !m.Recording {
		clock := func(t int) []float64 { return []float64{float64(t)} }
		steps := support.Describe(runs.Steps, clock, 0)
		add(Input{Kind: Time, Centre: steps.Mean}, steps, clock)
	}
	for k, state := range domain.States {
		column := support.Changes(support.Column(runs.State, k), state.Period)
		increments := support.Describe(runs.Steps, column, 0)
		m.Outputs = append(m.Outputs, Output{
			State: k, Centre: increments.Mean, Unit: increments.Deviation,
			Period: state.Period, Wraps: state.Wraps, WrapCentre: state.WrapCentre,
			Empty: stopAt(state, state.Lo, runs, k), Full: stopAt(state, state.Hi, runs, k),
			Schedule: scheduleOf(runs, k),
			Mean:     constant(0), LogScale: constant(0), Typical: 1, Floor: leastScale,
		})
		if m.pastSteps() > 0 {
			add(Input{Kind: Increment, Variable: k, Amount: 1, Centre: naturalZero(increments)}, increments, column)
		}
	}
	m.addHistory()
	return m
}

// naturalZero keeps 0 as the origin where it is near the data, so that "a hidden gain times the control" is one term.
func naturalZero(s support.Summary) float64 {
	const near = 8 // deviations
	if math.Abs(s.Mean) > near*s.Deviation {
		return s.Mean
	}
	return 0
}

// describing returns the input with the scale and the range of a logged column.
func (in Input) describing(s support.Summary, steps int, column func(t int) []float64) Input {
	const sampled = 512
	standard := func(v float64) float64 { return (v - in.Centre) / s.Deviation }
	in.Scale, in.Period = s.Deviation, s.Period
	in.Mean, in.Lo, in.Hi = standard(s.Mean), standard(s.Lo), standard(s.Hi)
	in.sorted = []float64{in.Mean}
	picks := sampled/steps + 1
	for t := range steps {
		values := column(t)
		for i := range min(picks, len(values)) {
			if v := values[(t*picks+i)%len(values)]; !math.IsNaN(v) {
				in.sorted = append(in.sorted, support.Offset(v, in.Centre, s.Period)/s.Deviation)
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
	terms, present := []Term{{}}, m.Inputs[:m.present()]
	replaced := make([]bool, len(m.Outputs))
	for _, in := range present {
		if in.Kind == Difference {
			replaced[in.Variable] = len(present) > mostNarrow
		}
	}
	for j, in := range present {
		switch waves := in.waves(j); {
		case in.Saturation != nil: // it may only stand in for a curve, and so must earn its place
		case in.Period > 0 && waves != nil:
			terms = append(terms, product(waves[0]), product(waves[1]))
		case in.Kind != State || !replaced[in.Variable]:
			terms = append(terms, product(linear(j)))
		}
	}
	return terms
}

// present returns how many inputs, from the first, are present values.
func (m *Model) present() int {
	return sort.Search(len(m.Inputs), func(j int) bool { return m.Inputs[j].Kind >= Time })
}

// mostNarrow is the most present inputs for which the search can afford to try nearly everything.
const mostNarrow = 12

func (m *Model) wide() bool { return m.present() > mostNarrow }

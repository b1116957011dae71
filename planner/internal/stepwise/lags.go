package stepwise

import "slices"

// reads reports whether any term depends on an input.
func (m *Model) reads(input int) bool {
	return slices.ContainsFunc(m.Outputs, func(o Output) bool {
		return slices.ContainsFunc(append([]Expansion{o.Mean, o.LogScale}, o.Effects...), func(e Expansion) bool {
			return slices.ContainsFunc(e.Terms, func(t Term) bool { return t.uses(input) })
		})
	})
}

// Timed reports whether the model changes from step to step.
func (m *Model) Timed() bool {
	j := slices.IndexFunc(m.Inputs, func(in Input) bool { return in.Kind == Time })
	return j >= 0 && m.reads(j)
}

// Unlagged returns the inputs from earlier steps that the model needs, and a model that takes
// their values as further controls, after the given number. It can step from the middle of a run.
func (m *Model) Unlagged(controls int) (*Model, []Input) {
	out := *m
	out.Inputs = slices.Clone(m.Inputs)
	var lags []Input
	for j, in := range m.Inputs {
		feeds := j+1 < len(m.Inputs) && m.Inputs[j+1].Kind == EarlierControl && m.reads(j+1)
		if in.Kind > Time && (m.reads(j) || feeds) {
			out.Inputs[j].Kind, out.Inputs[j].Variable = Control, controls+len(lags)
			lags = append(lags, in)
		}
	}
	return &out, lags
}

// Effortful reports whether the size of a state's noise depends on a control, as it does when a gain varies.
func (m *Model) Effortful(state int) bool {
	return slices.ContainsFunc(m.Outputs[state].LogScale.Terms, func(t Term) bool {
		return slices.ContainsFunc(t.factors(), func(f Factor) bool { return m.Inputs[f.Input].Kind == Control })
	})
}

package stepwise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/planner/planner/internal/sample"
)

// Wider returns the model refitted with spare terms, or nil if it is too plain to need them. Where two inputs move
// together in the log, as a control does with the state under feedback, the search credits a curve to one of them;
// where steps are few, it misses a curve. Either way its refits all agree, and those of the wider model do not.
func (m *Model) Wider(ctx context.Context, runs sample.Runs) (*Model, error) {
	const leastBend, mostBend, scaleBend, mostInputs = 0.3, 0.5, 0.25, 6
	wider, widened, few := *m, false, fewSteps(runs)
	wider.Outputs = slices.Clone(m.Outputs)
	for k := range wider.Outputs {
		o := &wider.Outputs[k]
		if o.Unit == 0 || o.minor() {
			continue
		}
		inputs, bend := m.likeliest(o, mostInputs), math.Sqrt(sumSquares(o.Mean.Coefs[len(m.baseTerms()):]))
		if few || bend > leastBend*o.Typical {
			size := min(max(bend, leastBend*o.Typical), mostBend)
			if m.wide() {
				// Of so many inputs, some are functions of the rest, as a hand's place is of its joints. The log says
				// nothing off that surface, and large spare terms would drive every replay away from it.
				size = min(size, leastBend*o.Typical)
			}
			o.Mean, widened = m.withSpares(o.Mean, inputs, size, 2), true
		}
		if few {
			o.LogScale = m.withSpares(o.LogScale, inputs, scaleBend, 1)
		}
	}
	if !widened {
		return nil, nil
	}
	moments, err := wider.Moments(ctx, runs)
	if err != nil {
		return nil, err
	}
	wider.Solve(moments)
	return &wider, nil
}

// Unfinished reports whether the search must have missed terms that matter: for lack of steps, or of room in a mean.
func (m *Model) Unfinished(runs sample.Runs) bool {
	full := len(m.baseTerms()) + mostMeanTerms*7/8
	return fewSteps(runs) || slices.ContainsFunc(m.Outputs, func(o Output) bool { return len(o.Mean.Terms) >= full && !o.minor() })
}

// fewSteps reports whether a log has too few transitions for the search to find more than the largest terms.
func fewSteps(runs sample.Runs) bool { return transitions(runs, runs.Len()) < 2000 }

// withSpares adds powers of each input, from the given one to the next, and from 2 on its products with the others.
// They are scaled so that the prior gives each a coefficient of about size.
func (m *Model) withSpares(e Expansion, inputs []int, size float64, power int) Expansion {
	centred := func(j int) Factor { return Factor{Input: j, Knot: m.Inputs[j].Mean, Width: 1} }
	for i, a := range inputs {
		scaled := centred(a)
		scaled.Width = 1 / (size * math.Sqrt(ridge))
		t := product(scaled)
		if power == 2 {
			for _, b := range inputs[:i] {
				e = e.plus(t.times(centred(b)), 0)
			}
			t = t.times(centred(a))
		}
		e = e.plus(t, 0).plus(t.times(centred(a)), 0)
	}
	return e
}

// likeliest returns up to count present inputs: those with the largest coefficients in an output's mean.
func (m *Model) likeliest(o *Output, count int) []int {
	inputs, sizes := make([]int, m.present()), make([]float64, m.present())
	for j := range inputs {
		inputs[j], sizes[j] = j, sumSquares(o.Mean.part(func(t Term) bool { return t.uses(j) }).Coefs)
	}
	slices.SortStableFunc(inputs, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	return inputs[:min(count, len(inputs))]
}

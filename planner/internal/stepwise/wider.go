package stepwise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/planner/planner/internal/sample"
)

// Wider returns the model refitted with spare terms, or nil if it is too near linear to need them. Where two inputs
// move together in the log, as a control does with the state under feedback, the search credits a curve to one of
// them, and its refits all agree. With squares, cubes and products of both, the wider model's refits do not.
func (m *Model) Wider(ctx context.Context, runs sample.Runs) (*Model, error) {
	const leastBend, mostBend, mostInputs = 0.3, 0.5, 6
	wider, widened := *m, false
	wider.Outputs = slices.Clone(m.Outputs)
	for k, o := range m.Outputs {
		if o.Unit == 0 || o.minor() {
			continue
		}
		bend := math.Sqrt(sumSquares(o.Mean.Coefs[len(m.baseTerms()):]))
		if bend < leastBend*o.Typical {
			continue
		}
		// A spare term is scaled so that its prior allows a curve as large as those that were found.
		width := 1 / (min(bend, mostBend) * math.Sqrt(ridge))
		inputs := m.likeliest(&o, mostInputs)
		for i, a := range inputs {
			first := Factor{Input: a, Knot: m.Inputs[a].Mean, Width: width}
			centred := func(j int) Factor { return Factor{Input: j, Knot: m.Inputs[j].Mean, Width: 1} }
			o.Mean = o.Mean.plus(product(first, centred(a), centred(a)), 0)
			for _, b := range inputs[:i+1] {
				o.Mean = o.Mean.plus(product(first, centred(b)), 0)
			}
		}
		wider.Outputs[k], widened = o, true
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

// likeliest returns up to count present inputs: those with the largest coefficients in an output's mean.
func (m *Model) likeliest(o *Output, count int) []int {
	inputs, sizes := make([]int, m.present()), make([]float64, m.present())
	for j := range inputs {
		inputs[j], sizes[j] = j, sumSquares(o.Mean.part(func(t Term) bool { return t.uses(j) }).Coefs)
	}
	slices.SortStableFunc(inputs, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	return inputs[:min(count, len(inputs))]
}

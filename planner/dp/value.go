package dp

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// value is the cost, and then each constraint's risk, still to come from the states of one step.
type value struct {
	*chart
	// The k-th of them is constants[k] + sizes[k]·varying[k].
	varying           combination
	constants, sizes  []float64
	cheapest, dearest float64
}

func fitValue(ctx context.Context, c *chart, s *smoother, outcomes *mat.Dense) (*value, error) {
	coefficients, err := s.fit(ctx, outcomes)
	if err != nil {
		return nil, err
	}
	costs, byOutcome := mat.Col(nil, 0, outcomes), transposed(coefficients)
	v := &value{chart: c, cheapest: floats.Min(costs), dearest: floats.Max(costs)}
	for _, row := range rowViews(byOutcome) {
		v.constants, row[0] = append(v.constants, row[0]), 0
		v.sizes = append(v.sizes, toUnitSize(row))
	}
	v.varying = combine(byOutcome)
	return v, nil
}

// at returns the values at the lanes [lo, hi) of states, in a column for each; those of nil are 0.
// Away from the cloud, where the regression is a guess, they go over to the worst that it saw.
func (v *value) at(w *workspace, states [][]float64, lo, hi, outcomes int) *mat.Dense {
	w.reset()
	lanes, values := hi-lo, w.dense(outcomes, hi-lo)
	if v == nil {
		values.Zero()
		return values
	}
	features := v.features(w, v.locate(w, states, lo, hi))
	varying, novelties := v.varying.of(w, features, lanes), w.doubles.take(lanes)
	for i, kernel := range v.nearest(features, lanes) {
		novelties[i] = novelty(kernel)
	}
	for k := range outcomes {
		row, best, worst := values.RawRowView(k), 0.0, 1.0
		if k == 0 {
			best, worst = v.cheapest, v.dearest
		}
		for i, part := range varying[k*lanes:][:lanes] {
			switch fitted := v.constants[k] + v.sizes[k]*float64(part); {
			case fitted < best:
				row[i] = best + novelties[i]*(worst-best)
			case fitted < worst:
				row[i] = fitted + novelties[i]*(worst-fitted)
			case k == 0 && fitted > worst: // a cost may be worse still
				row[i] = fitted
			default:
				row[i] = worst
			}
		}
	}
	return values
}

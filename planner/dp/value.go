package dp

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
)

// value is the cost, and then each constraint's risk, still to come from the states of one step.
type value struct {
	*chart
	coef              *mat.Dense
	cheapest, dearest float64
}

func fitValue(ctx context.Context, c *chart, s *smoother, outcomes *mat.Dense) (*value, error) {
	coef, err := s.fit(ctx, outcomes)
	costs := mat.Col(nil, 0, outcomes)
	return &value{c, coef, floats.Min(costs), floats.Max(costs)}, err
}

// at returns the values at the lanes [lo, hi) of states, a row each; those of nil are 0. Away
// from the cloud, where the regression is a guess, they go over to the worst that it saw.
func (v *value) at(w *workspace, states [][]float64, lo, hi, columns int) *mat.Dense {
	w.reset()
	values := w.dense(hi-lo, columns)
	if v == nil {
		values.Zero()
		return values
	}
	z, features := w.gather(states, lo, hi), w.dense(hi-lo, v.size())
	v.locate(z)
	v.features(features, z)
	linalg.Mul(values, features, v.coef)
	for i := range hi - lo {
		row, novelty := values.RawRowView(i), v.novelty(features.RawRowView(i))
		if novelty == 1 {
			fill(row[1:], 1)
			if !(row[0] > v.dearest) {
				row[0] = v.dearest
			}
			continue
		}
		row[0] = max(row[0], v.cheapest)
		row[0] += novelty * max(v.dearest-row[0], 0)
		for c, risk := range row[1:] {
			risk = min(max(risk, 0), 1)
			row[1+c] = risk + novelty*(1-risk)
		}
	}
	return values
}

package dp

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/linalg"
)

// draft is a rule that still lacks its Q, with the cloud on which that will be fitted.
type draft struct {
	rule *rule
	// states and their coordinates z have a row for each.
	states, z *mat.Dense
	smoother  *smoother
}

func (r *recursion) newDraft(ctx context.Context, c cloud, e effort, draw *rand.Rand) (draft, error) {
	ch, z, err := newChart(ctx, c.states, r.grain(), r.angles(), e.centres)
	if err != nil {
		return draft{}, err
	}
	features := mat.NewDense(ch.size(), height(z), nil)
	simd.Convert(features.RawMatrix().Data, ch.features(new(workspace), transposed(z)))
	smooth, err := newSmoother(ctx, features, ch.polynomials())
	if err != nil {
		return draft{}, err
	}
	m, err := r.space.menu(ctx, z, c.controls, e.actions, draw)
	return draft{&rule{chart: *ch, menu: m}, c.states, z, smooth}, err
}

// finish fits the rule's Q to the outcomes of each state and action, and returns the value of following it.
func (d draft) finish(ctx context.Context, outcomes *mat.Dense, prices []float64) (*value, error) {
	n, actions := height(d.z), d.rule.len()
	q := mat.NewDense(n*actions, 1, nil)
	linalg.Mul(q, outcomes, mat.NewDense(1+len(prices), 1, append([]float64{1}, prices...)))
	q = mat.NewDense(n, actions, q.RawMatrix().Data)
	coefficients, err := d.smoother.fit(ctx, q)
	if err != nil {
		return nil, err
	}
	fitted, err := linalg.Product(ctx, d.smoother.features.T(), coefficients)
	if err != nil {
		return nil, err
	}
	handicap := misfit(q, fitted)
	floats.Add(coefficients.RawRowView(0), handicap)
	d.rule.setQ(coefficients)
	chosen := mat.NewDense(n, width(outcomes), nil)
	for i, row := range rowViews(fitted) {
		floats.Add(row, handicap)
		chosen.SetRow(i, outcomes.RawRowView(i*actions+floats.MinIdx(row)))
	}
	return fitValue(ctx, &d.rule.chart, d.smoother, chosen)
}

// misfit returns a handicap for each action, from how far its fitted Q is off beside that of the action
// chosen. Without it the least fitted Q would often belong to the action whose Q is hardest to fit.
func misfit(q, fitted *mat.Dense) []float64 {
	squares := make([]float64, width(q))
	for i := range height(q) {
		observed, fit := q.RawRowView(i), fitted.RawRowView(i)
		best := floats.MinIdx(fit)
		for a := range squares {
			residual := observed[a] - fit[a] - (observed[best] - fit[best])
			squares[a] += residual * residual
		}
	}
	for a, sum := range squares {
		squares[a] = caution * math.Sqrt(sum/float64(height(q)))
	}
	return squares
}

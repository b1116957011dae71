package dp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/linalg"
	"example.com/planner/internal/par"
)

// handicap is added to an action's Q, in units of its misfit.
const handicap = 0.8

// recurse returns the table of the law that is best under the prices of the risks. round keys its draws.
func (s *solver) recurse(
	ctx context.Context, clouds []cloud, prices []float64, pull float64, round int,
) ([]float64, error) {
	const mostAtOnce = 16 // drafts do not depend on each other, but are large
	stepsAtOnce := min(par.Workers(), mostAtOnce)
	table := make([]float64, len(clouds)*s.law.Row)
	later := s.noValue()
	for end := len(clouds); end > 0; end -= stepsAtOnce {
		first := max(end-stepsAtOnce, 0)
		drafts, err := par.Map(ctx, end-first, func(i int) (*draft, error) {
			return s.newDraft(ctx, clouds[first+i], table[(first+i)*s.law.Row:], round, first+i)
		})
		if err != nil {
			return nil, err
		}
		for i, d := range slices.Backward(drafts) {
			outcomes, err := s.tryAll(ctx, d, later, pull, round, first+i)
			if err != nil {
				return nil, err
			}
			later, err = d.finish(ctx, outcomes, prices)
			if err != nil {
				return nil, err
			}
			if s.Greedy {
				later = s.noValue()
			}
		}
	}
	return table, nil
}

// finish fits the rule's Q to the outcomes, and returns the value of following it.
func (d *draft) finish(ctx context.Context, outcomes []*mat.Dense, prices []float64) (value[float64], error) {
	actions, states := outcomes[0].Dims()
	q := mat.DenseCopyOf(outcomes[0])
	for k, price := range prices {
		simd.Axpy(q.RawMatrix().Data, price, outcomes[1+k].RawMatrix().Data)
	}
	coefficients, err := d.fit(ctx, q)
	if err != nil {
		return value[float64]{}, err
	}
	fitted := mat.NewDense(actions, states, nil)
	linalg.Mul(fitted, coefficients.T(), d.basis)
	q.Sub(q, fitted)
	handicaps := misfit(q, leastRows(fitted))
	floats.Add(coefficients.RawRowView(0), handicaps)
	d.setQ(coefficients)
	for a, handicap := range handicaps {
		floats.AddConst(handicap, fitted.RawRowView(a))
	}
	best, chosen := leastRows(fitted), mat.NewDense(len(outcomes), states, nil)
	for k, outcome := range outcomes {
		chosen.SetRow(k, pick(outcome, best))
	}
	weights, err := d.fit(ctx, chosen)
	if err != nil {
		return value[float64]{}, err
	}
	least, most := simd.MinMax(chosen.RawRowView(0))
	return value[float64]{d.row, mat.DenseCopyOf(weights.T()).RawMatrix().Data, []float64{least, most}}, nil
}

// leastRows returns the first row that has the least value, for each column.
func leastRows(m *mat.Dense) []int {
	rows, columns := m.Dims()
	least, best := slices.Clone(m.RawRowView(0)), make([]int, columns)
	for row := 1; row < rows; row++ {
		for i, v := range m.RawRowView(row) {
			if v < least[i] {
				least[i], best[i] = v, row
			}
		}
	}
	return best
}

// pick returns each column's value in the row given for it.
func pick(m *mat.Dense, rows []int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = m.At(row, i)
	}
	return values
}

// setQ takes a column for each action.
// Only their order matters, so what they share is left out, and the rest is of unit size.
func (d *draft) setQ(coefficients *mat.Dense) {
	functions, actions := coefficients.Dims()
	for j := range functions {
		row := coefficients.RawRowView(j)
		floats.AddConst(-stat.Mean(row, nil), row)
	}
	size := cmp.Or(floats.Norm(coefficients.RawMatrix().Data, math.Inf(1)), 1)
	for a := range actions {
		for j := range functions {
			d.q[a*functions+j] = float64(float32(coefficients.At(j, a) / size))
		}
	}
}

// misfit returns a handicap for each action, from how far its fitted Q is off beside that of the action
// chosen. Without it the least fitted Q would often belong to the action whose Q is hardest to fit.
func misfit(residuals *mat.Dense, best []int) []float64 {
	actions, states := residuals.Dims()
	handicaps, chosen, gaps := make([]float64, actions), pick(residuals, best), make([]float64, states)
	for a := range handicaps {
		floats.SubTo(gaps, residuals.RawRowView(a), chosen)
		handicaps[a] = handicap * math.Sqrt(simd.Dot(gaps, gaps)/float64(states))
	}
	return handicaps
}

// costScale returns about how much the cost of a run varies with the states and actions, or 1 if it does not.
func (s *solver) costScale(ctx context.Context, clouds []cloud) (scale float64, err error) {
	last := len(clouds) - 1
	for _, step := range []struct{ at, times int }{{last / 2, last}, {last, 1}} {
		d, err := s.newDraft(ctx, clouds[step.at], make([]float64, s.law.Row), 0, step.at)
		if err != nil {
			return 0, err
		}
		outcomes, err := s.tryAll(ctx, d, s.noValue(), 0, 0, step.at)
		if err != nil {
			return 0, err
		}
		scale += float64(step.times) * stat.PopStdDev(outcomes[0].RawMatrix().Data, nil)
	}
	return cmp.Or(scale, 1), nil
}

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

const (
	// maxCost is the size beyond which a cost counts as no number.
	maxCost = 1e100
	// A value is believed up to trusted gaps from a centre. A gap farther, it is the worst that was seen.
	trusted = 0.9
	// handicap is added to an action's Q, in units of its misfit.
	handicap = 0.8
)

// recurse returns the table of the law that is best under the prices of the risks. round keys its draws.
func (s *solver) recurse(
	ctx context.Context, clouds []cloud, prices []float64, pull float64, round int,
) ([]float64, error) {
	const stepsAtOnce = 16 // drafts do not depend on each other, but are large
	table := make([]float64, len(clouds)*s.law.Row)
	var later *value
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
				later = nil
			}
		}
	}
	return table, nil
}

// tryAll returns the mean cost and then each risk to come, each with a row for each action and a column for each state.
func (s *solver) tryAll(ctx context.Context, d *draft, later *value, pull float64, round, t int) ([]*mat.Dense, error) {
	states := len(d.cloud.features[0])
	unknown := make([]float64, s.actions*states)
	outcomes := make([]*mat.Dense, 1+len(s.Targets))
	for i := range outcomes {
		outcomes[i] = mat.NewDense(s.actions, states, nil)
	}
	costs := outcomes[0].RawMatrix().Data
	for _, sign := range []float64{1, -1} { // opposite draws remove the first-order noise from Q
		step, err := s.advance(ctx, d, sign, pull, round, t)
		if err != nil {
			return nil, err
		}
		ahead, err := later.at(ctx, s.basisMap, step.features, len(outcomes))
		if err != nil {
			return nil, err
		}
		for at, going := range step.going {
			total := step.cost[at] + going*ahead[0][at]
			if !(math.Abs(total) < maxCost) {
				total, step.outside[at] = 0, 1
			}
			costs[at] += total / 2
			unknown[at] += step.outside[at] / 2
			for k, fails := range step.fails {
				outcomes[1+k].RawMatrix().Data[at] += max(fails[at], step.outside[at], going*ahead[1+k][at]) / 2
			}
		}
	}
	highest := floats.Max(costs) // a step that leaves the data, or has no finite cost, costs as much as any
	for at, share := range unknown {
		costs[at] += share * (highest - costs[at])
	}
	return outcomes, nil
}

// finish fits the rule's Q to the outcomes, and returns the value of following it.
func (d *draft) finish(ctx context.Context, outcomes []*mat.Dense, prices []float64) (*value, error) {
	actions, states := outcomes[0].Dims()
	q := mat.DenseCopyOf(outcomes[0])
	for k, price := range prices {
		simd.Axpy(q.RawMatrix().Data, price, outcomes[1+k].RawMatrix().Data)
	}
	observed := mat.DenseCopyOf(q.T())
	coefficients, err := d.fit(ctx, observed)
	if err != nil {
		return nil, err
	}
	fitted := mat.NewDense(states, actions, nil)
	linalg.Mul(fitted, d.basis.T(), coefficients)
	handicaps := misfit(observed, fitted)
	floats.Add(coefficients.RawRowView(0), handicaps)
	d.setQ(coefficients)
	chosen := mat.NewDense(states, len(outcomes), nil)
	for i := range states {
		floats.Add(fitted.RawRowView(i), handicaps)
		best := floats.MinIdx(fitted.RawRowView(i))
		for k, outcome := range outcomes {
			chosen.Set(i, k, outcome.At(best, i))
		}
	}
	weights, err := d.fit(ctx, chosen)
	if err != nil {
		return nil, err
	}
	costs := mat.Col(nil, 0, chosen)
	return &value{
		row: d.row, weights: mat.DenseCopyOf(weights.T()).RawMatrix().Data,
		leastCost: floats.Min(costs), mostCost: floats.Max(costs),
	}, nil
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
func misfit(observed, fitted *mat.Dense) []float64 {
	states, actions := observed.Dims()
	squares := make([]float64, actions)
	for i := range states {
		seen, fit := observed.RawRowView(i), fitted.RawRowView(i)
		best := floats.MinIdx(fit)
		for a := range squares {
			residual := seen[a] - fit[a] - (seen[best] - fit[best])
			squares[a] += residual * residual
		}
	}
	for a, sum := range squares {
		squares[a] = handicap * math.Sqrt(sum/float64(states))
	}
	return squares
}

// costScale returns about how much the cost of a run varies with the states and actions, or 1 if it does not.
func (s *solver) costScale(ctx context.Context, clouds []cloud) (scale float64, err error) {
	last := len(clouds) - 1
	for _, step := range []struct{ at, times int }{{last / 2, last}, {last, 1}} {
		d, err := s.newDraft(ctx, clouds[step.at], make([]float64, s.law.Row), 0, step.at)
		if err != nil {
			return 0, err
		}
		outcomes, err := s.tryAll(ctx, d, nil, 0, 0, step.at)
		if err != nil {
			return 0, err
		}
		scale += float64(step.times) * stat.PopStdDev(outcomes[0].RawMatrix().Data, nil)
	}
	return cmp.Or(scale, 1), nil
}

package wholerun

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// HindsightRuns is the most runs that Hindsight looks at.
const HindsightRuns = 400

// Hindsight returns the state whose value at some step is best explained by the controls that came
// later, and the share of its held-out error that they remove. Without feedback they can remove none,
// so the share is 0 unless it is more than chance and tuning give on open-loop logs.
// Unlike a test on single steps, this needs no model of them.
func Hindsight(ctx context.Context, runs sample.Runs, domain *support.Domain) (state int, share float64, err error) {
	const looks = 3
	list := runs.Complete(runs.Steps)
	if len(list) < 2*sample.Folds || runs.Steps <= looks {
		return 0, 0, nil
	}
	cases, states := Cases(runs, list[:min(len(list), HindsightRuns)]), len(domain.States)
	in := NewInputs(domain, runs.Steps, false, 48)
	inputs := in.Of(cases)
	// Each look takes two regressions: on the controls before it, and on all.
	squares, err := par.Map(ctx, 2*looks, func(i int) ([]float64, error) {
		steps := max(runs.Steps*(i/2+1)/(looks+1)/in.Stride, 1) * in.Stride
		y := mat.NewDense(len(cases), states, nil)
		for i, c := range cases {
			for k, r := range domain.States {
				y.Set(i, k, support.Offset(c.Logged[(steps-1)*states+k], r.Mean, r.Period))
			}
		}
		if i%2 == 1 {
			return heldOutSquares(ctx, inputs, y)
		}
		return heldOutSquares(ctx, NewInputs(domain, steps, false, 96).Of(truncated(cases, steps*in.Controls)), y)
	})
	if err != nil {
		return 0, 0, err
	}
	for look := range looks {
		before, after := squares[2*look], squares[2*look+1]
		for k, r := range domain.States {
			// An error that is tiny beside the state's spread may be misfit, which any further input can lessen.
			floor := float64(len(cases)) * (0.03 * r.Deviation) * (0.03 * r.Deviation)
			if gain := (before[k] - after[k]) / (before[k] + floor); gain > max(share, 0.4+6/float64(len(cases))) {
				state, share = k, gain
			}
		}
	}
	return state, share, nil
}

func truncated(cases []replay.Case, controls int) []replay.Case {
	short := slices.Clone(cases)
	for i := range short {
		short[i].Plan = short[i].Plan[:controls]
	}
	return short
}

// heldOutSquares returns the leave-one-out sum of squares of each column of y.
func heldOutSquares(ctx context.Context, x, y *mat.Dense) ([]float64, error) {
	ridge, err := embed.FitRidge(ctx, x, y, embed.RidgeOptions{Centres: 48})
	if err != nil {
		return nil, err
	}
	left, _, err := ridge.LeaveOneOut(ctx, x, y)
	if err != nil {
		return nil, err
	}
	_, columns := y.Dims()
	squares := make([]float64, columns)
	for k := range squares {
		squares[k] = mat.Dot(left.ColView(k), left.ColView(k))
	}
	return squares, nil
}

package wholerun

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/stepwise"
	"example.com/planner/planner/internal/support"
)

// detectFeedback takes the test of single steps and then, where runs are few, tests whole paths.
func detectFeedback(ctx context.Context, runs sample.Runs, domain *support.Domain) (model.Feedback, error) {
	found, err := stepwise.DetectFeedback(ctx, runs, domain)
	if err != nil || found.Detected || runs.Len() > fewForSteps {
		return found, err
	}
	return testLaterControls(ctx, runs, domain)
}

const (
	// fewForSteps is the most runs for which the test of single steps may lack the power.
	fewForSteps = 400
	// testInputs is the length to which a whole plan is shortened, and testCentres the size of each regression.
	testInputs, testCentres = 48, 48
	// Without feedback, later controls remove up to this share of the error: byTuning + byChance / runs.
	byTuning, byChance = 0.4, 6
)

// testLaterControls looks for a state whose value at some step is explained by the controls that came later. Without
// feedback they can remove none of its held-out error, beyond what chance and tuning give. It needs no model of a step.
func testLaterControls(
	ctx context.Context, runs sample.Runs, domain *support.Domain,
) (found model.Feedback, err error) {
	const looks = 3
	list := runs.Complete(runs.Steps)
	if len(list) < 2*sample.Folds || runs.Steps <= looks {
		return found, nil
	}
	whole := newInputs(domain, runs.Steps, false, testInputs)
	bar := byTuning + byChance/float64(len(list))
	for look := 1; look <= looks; look++ {
		steps := max(runs.Steps*look/(looks+1)/whole.Stride, 1) * whole.Stride
		y := mat.NewDense(len(list), len(domain.States), nil)
		for k, s := range domain.States {
			for i, run := range list {
				y.Set(i, k, support.Offset(runs.State(steps, k)[run], s.Mean, s.Period))
			}
		}
		earlier := newInputs(domain, steps, false, 2*testInputs)
		before, err := heldOutSquares(ctx, earlier.Of(attempts(runs.Set, list, steps)), y)
		if err != nil {
			return found, err
		}
		after, err := heldOutSquares(ctx, whole.Of(attempts(runs.Set, list, runs.Steps)), y)
		if err != nil {
			return found, err
		}
		for k, s := range domain.States {
			// An error that is tiny beside the state's spread may be misfit, which any further input can lessen.
			const tiny = 0.03
			least := tiny * s.Deviation
			floor := float64(len(list)) * (least * least)
			if share := (before[k] - after[k]) / (before[k] + floor); share > bar {
				bar = share
				found = model.Feedback{Detected: true, State: runs.StateNames[k], Correlation: math.Sqrt(share)}
			}
		}
	}
	return found, nil
}

// heldOutSquares returns the leave-one-out sum of squares of each column of y.
func heldOutSquares(ctx context.Context, x, y *mat.Dense) ([]float64, error) {
	ridge, err := embed.FitRidge(ctx, x, y, embed.RidgeOptions{Centres: testCentres})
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

package planner

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
	"example.com/planner/internal/simd"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/support"
	"example.com/planner/planner/internal/wholerun"
	"example.com/planner/problem"
)

const (
	// pathRuns and pathReplays size the check of whole paths.
	pathRuns, pathReplays = 768, 32
	// tolerableBias is the share of the held-out error that may be predictable before Stepwise is doubted.
	tolerableBias = 0.02
)

// choose keeps the stepwise fit, or replaces it by a residual one. Stepwise leans on every step of
// every run, so it is the better one unless its errors over whole paths depend on the plan.
func (m *Model) choose(ctx context.Context) error {
	f := &m.fit
	switch {
	case f.Feedback.Detected:
		f.Reason = f.Feedback.String() + ", where only single steps are valid evidence"
		return nil
	case len(f.Runs.Complete(f.Runs.Steps)) < f.Runs.Len():
		f.Reason = "some runs end early, and it alone can learn from those"
		return nil
	}
	cases := wholerun.Cases(f.Runs, f.Runs.Complete(0)[:min(f.Runs.Len(), pathRuns)])
	stepErrors, err := f.pathErrors(ctx, cases)
	if err != nil {
		return err
	}
	inputs := wholerun.NewInputs(f.Domain, f.Runs.Steps, false, 64).Of(cases)
	bias, err := predictableShare(ctx, inputs, stepErrors)
	if err != nil {
		return err
	}
	if bias < tolerableBias {
		f.Reason = "no feedback was detected, and its errors on held-out runs do not depend on the plan"
		return nil
	}
	rival := *m
	if err := rival.fitResidual(ctx); err != nil {
		return err
	}
	pathErrors, err := rival.fit.pathErrors(ctx, cases)
	if err != nil {
		return err
	}
	ratio := math.Sqrt(errorRatio(pathErrors, stepErrors))
	if ratio < 1 {
		*f = rival.fit
		f.Reason = fmt.Sprintf("no feedback was detected, and its error on held-out runs is %.0f%% of the stepwise one", 100*ratio)
		return nil
	}
	f.Wary = true
	f.Reason = fmt.Sprintf("no feedback was detected, and its error on held-out runs is %.0f%% of the residual one; "+
		"as %.0f%% of that error depends on the plan, bounds also hold among the nearest runs", 100/ratio, 100*bias)
	return nil
}

// pathErrors returns a row for each logged case: its path less the mean of its replays, at a few steps, centred.
func (f *fitted) pathErrors(ctx context.Context, cases []replay.Case) (*mat.Dense, error) {
	p := &problem.Problem{States: f.Runs.StateNames, Controls: f.Runs.ControlNames, Horizon: f.Runs.Steps}
	bank, periods := replay.WholeBank(f.Records), f.Domain.Periods()
	means, err := replay.NewScan(f.replayer(), p, nil).MeanPaths(ctx, cases, bank, min(pathReplays, bank.Runs), periods)
	if err != nil {
		return nil, err
	}
	const looks = 3
	states := len(periods)
	errors := mat.NewDense(looks*states, len(cases), nil)
	for j := range looks * states {
		t, k := (p.Horizon*(j/states+1)+looks-1)/looks, j%states
		row := errors.RawRowView(j)
		for i, c := range cases {
			row[i] = support.Offset(c.Logged[(t-1)*states+k], means[i][t*states+k], periods[k])
		}
		simd.Affine(row, row, 1, -simd.Sum(row)/float64(len(row)))
		if f.Domain.States[k].Deviation*1e-6 >= math.Sqrt(simd.Dot(row, row)/float64(len(row))) {
			clear(row) // rounding
		}
	}
	return mat.DenseCopyOf(errors.T()), nil
}

// predictableShare returns the share of the errors' variance that a regression on the inputs explains out of sample.
func predictableShare(ctx context.Context, inputs, errors *mat.Dense) (float64, error) {
	ridge, err := embed.FitRidge(ctx, inputs, errors, embed.RidgeOptions{Centres: 32, Sigma: embed.MedianDistance(inputs)})
	if err != nil {
		return 0, err
	}
	left, _, err := ridge.LeaveOneOut(ctx, inputs, errors)
	if err != nil {
		return 0, err
	}
	return 1 - errorRatio(left, errors), nil
}

// errorRatio returns the geometric mean, over the columns in which b varies, of a's sum of squares over b's.
func errorRatio(a, b *mat.Dense) float64 {
	_, columns := b.Dims()
	var logs, count float64
	for j := range columns {
		if below := mat.Dot(b.ColView(j), b.ColView(j)); below > 0 {
			logs, count = logs+math.Log(max(mat.Dot(a.ColView(j), a.ColView(j))/below, 1e-2)), count+1
		}
	}
	return math.Exp(logs / max(count, 1))
}

package planner

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/support"
	"example.com/planner/planner/internal/wholerun"
	"example.com/planner/problem"
)

const (
	// The check of whole paths shares pathReplays among up to pathRuns runs, and gives none more than mostPathReplays.
	pathRuns, pathReplays, mostPathReplays = 768, 7680, 32
	// tolerableBias is the share of the held-out error that may be predictable before Stepwise is doubted.
	tolerableBias = 0.017
	// clearlyBetter is the ratio of errors below which Residual is taken, though it cannot follow noise that depends on the plan.
	clearlyBetter = 0.95
	// negligibleError is an error that cannot matter, as a share of the state's spread.
	negligibleError = 1e-3
)

// choose keeps the stepwise fit, or replaces it by a residual one. Stepwise leans on every step of
// every run, so it is the better one unless its errors over whole paths depend on the plan.
func (m *Model) choose(ctx context.Context, suspected bool) error {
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
	bySteps, err := f.heldOut(ctx, cases)
	if err != nil {
		return err
	}
	bias, err := bySteps.predictableShare(ctx, wholerun.NewInputs(f.Domain, f.Runs.Steps, false, 16).Of(cases))
	if err != nil {
		return err
	}
	f.Wary = bias > tolerableBias+3/float64(len(cases)) // chance explains about that much
	if !f.Wary && len(cases) > wholerun.FewRuns {       // few runs could hide a bias
		f.Reason = "no feedback was detected, and its errors on held-out runs do not depend on the plan"
		return nil
	}
	// Feedback, too, makes errors depend on the plan, and makes whole paths look better than they are.
	if suspected {
		f.Wary, f.Reason = true, "the log may have some feedback, under which only single steps are valid evidence"
		return nil
	}
	rival := *m
	if err := rival.fitResidual(ctx); err != nil {
		return err
	}
	byPaths, err := rival.fit.heldOut(ctx, cases)
	if err != nil {
		return err
	}
	// The steps' terms were chosen with the very runs that test them. As in MARS, each counts as two parameters.
	size := f.Stepwise.Size()
	flattery := math.Exp(2 * float64(size.Nonlinear+size.Scale) / float64(len(f.Domain.States)*f.Runs.Len()))
	ratio := byPaths.sizeOver(bySteps) / flattery
	if ratio < clearlyBetter {
		*f = rival.fit
		f.Reason = fmt.Sprintf("no feedback was detected, and its error on held-out runs is %.0f%% of the stepwise one", 100*ratio)
		return nil
	}
	f.Reason = fmt.Sprintf("no feedback was detected, and its error on held-out runs is %.0f%% of the residual one", 100/ratio)
	if f.Wary {
		f.Reason += fmt.Sprintf("; as %.0f%% of that error depends on the plan, bounds also hold among the nearest runs", 100*bias)
	}
	return nil
}

// pathErrors are the errors of an estimator's forecasts of held-out runs, for each state at a few steps.
type pathErrors struct {
	// standard has a row for each run: its errors over the spread of its replays, centred.
	standard *mat.Dense
	// logSize is each column's Gaussian log score, mean log σ + log rms(error/σ): the logarithm of a typical error.
	logSize []float64
}

func (f *fitted) heldOut(ctx context.Context, cases []replay.Case) (pathErrors, error) {
	p := &problem.Problem{States: f.Runs.StateNames, Controls: f.Runs.ControlNames, Horizon: f.Runs.Steps}
	steps, periods := []int{(p.Horizon + 2) / 3, (2*p.Horizon + 2) / 3, p.Horizon}, f.Domain.Periods()
	scan := replay.NewScan(f.replayer(), p, nil)
	forecast := scan.GlancedForecasts
	if len(cases) <= wholerun.FewRuns { // too few for each to have records of its own
		forecast = scan.Forecasts
	}
	forecasts, err := forecast(ctx, cases, replay.WholeBank(f.Records), min(pathReplays/len(cases), mostPathReplays, f.Records.Runs), steps, periods)
	if err != nil {
		return pathErrors{}, err
	}
	states, n := len(periods), float64(len(cases))
	e := pathErrors{mat.NewDense(len(cases), len(steps)*states, nil), make([]float64, len(steps)*states)}
	column := make([]float64, len(cases))
	for j := range e.logSize {
		t, k := steps[j/states], j%states
		negligible := negligibleError * f.Domain.States[k].Deviation
		floor := max(negligible*negligible, 1e-300)
		for i, c := range cases {
			variance := forecasts[i].Variance[j] + floor
			column[i] = support.Offset(c.Logged[(t-1)*states+k], forecasts[i].Mean[j], periods[k]) / math.Sqrt(variance)
			e.logSize[j] += math.Log(variance) / (2 * n)
		}
		simd.Affine(column, column, 1, -simd.Sum(column)/n) // runs that share records share the error of their mean
		const least = 0.1                                   // errors below the floor are rounding
		if power := simd.Dot(column, column) / n; power > least && f.Domain.States[k].Deviation > 0 {
			e.standard.SetCol(j, column)
			e.logSize[j] += math.Log(power) / 2
		}
	}
	return e, nil
}

// sizeOver returns the typical ratio of these errors to others.
func (e pathErrors) sizeOver(other pathErrors) float64 {
	return math.Exp((simd.Sum(e.logSize) - simd.Sum(other.logSize)) / float64(len(e.logSize)))
}

// predictableShare returns the share of the errors' variance that a regression on the inputs explains out of sample.
func (e pathErrors) predictableShare(ctx context.Context, inputs *mat.Dense) (float64, error) {
	ridge, err := embed.FitRidge(ctx, inputs, e.standard, embed.RidgeOptions{Centres: 24, Sigma: embed.MedianDistance(inputs)})
	if err != nil {
		return 0, err
	}
	left, _, err := ridge.LeaveOneOut(ctx, inputs, e.standard)
	if err != nil {
		return 0, err
	}
	var shares, count float64
	for j := range e.logSize {
		if before := mat.Dot(e.standard.ColView(j), e.standard.ColView(j)); before > 0 {
			shares, count = shares+1-mat.Dot(left.ColView(j), left.ColView(j))/before, count+1
		}
	}
	return shares / max(count, 1), nil
}

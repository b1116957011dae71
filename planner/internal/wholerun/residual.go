package wholerun

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// MostInputs is the length to which a ridge regression's inputs are shortened.
const MostInputs = 320

// FewRuns is the size of a log whose fit depends much on its penalty.
const FewRuns = 200

// Residual embeds the whole path as its conditional mean plus one run's held-out residual.
// It assumes nothing about steps, so it copes with state that was not logged; but the logged
// controls must not have answered the noise, and the noise must not depend much on the plan.
type Residual struct {
	Inputs Inputs
	// Ridge predicts x_1..x_N, with each angle unwrapped from its start.
	Ridge *embed.Ridge
	// WrapCentres holds the middle of each angle's logged window, or NaN where the log does not wrap.
	WrapCentres []float64
	// Draws are some runs' noise. The error of a prediction is like one of them times √leverage.
	Draws [][]float64
}

// FitResidual fits the mean path to the complete runs. A sigma acts on the raw inputs.
func FitResidual(ctx context.Context, runs sample.Runs, domain *support.Domain, o embed.RidgeOptions) (*Residual, error) {
	r := &Residual{Inputs: NewInputs(domain, runs.Steps, o.Sigma != 0, MostInputs)}
	for k, state := range domain.States {
		r.Inputs.Periods[k] = state.Period
		// Few runs leave the penalty to decide what they cannot. A start that varies little but
		// matters much, such as a heading, must then not force that penalty down for all inputs.
		if spread := domain.Starts[k].Deviation; runs.Len() <= FewRuns && o.Sigma == 0 && spread > 1e-3*state.Deviation {
			r.Inputs.Weight[k] = 1 / spread
		}
		r.WrapCentres = append(r.WrapCentres, math.NaN())
		if state.Wraps {
			r.WrapCentres[k] = state.WrapCentre
		}
	}
	cases := Cases(runs, runs.Complete(runs.Steps))
	if len(cases) < sample.Folds {
		return nil, errors.New("too few runs last to the horizon for the residual estimator: lower the horizon, or use the stepwise one")
	}
	var err error
	if r.Ridge, err = embed.FitRidge(ctx, r.Inputs.Of(cases), r.paths(cases), o); err != nil {
		return nil, err
	}
	draws, leverage, err := r.Ridge.LeaveOneOut(ctx, r.Inputs.Of(cases[:sample.Folds]), r.paths(cases[:sample.Folds]))
	if err != nil {
		return nil, err
	}
	for f := range sample.Folds {
		draw := draws.RawRowView(f)
		simd.Scale(draw, draw, math.Sqrt(1-leverage[f])) // a held-out residual has the noise's variance over 1 − h
		r.Draws = append(r.Draws, draw)
	}
	return r, nil
}

// paths returns the logged paths, a row each, with angles made continuous.
func (r *Residual) paths(cases []replay.Case) *mat.Dense {
	y, states := mat.NewDense(len(cases), len(cases[0].Logged), nil), len(r.WrapCentres)
	for i, c := range cases {
		y.SetRow(i, c.Logged)
		for k, centre := range r.WrapCentres {
			if math.IsNaN(centre) {
				continue
			}
			angle := r.Inputs.Centre[k] + support.Offset(c.Start[k], r.Inputs.Centre[k], r.Inputs.Periods[k])
			for row, at := y.RawRowView(i), k; at < len(row); at += states {
				angle += support.Offset(row[at], angle, r.Inputs.Periods[k])
				row[at] = angle
			}
		}
	}
	return y
}

// Records implements replay.Embedding. A short run's record is 0.
func (r *Residual) Records(ctx context.Context, runs sample.Runs, _ uint64) (*replay.Records, error) {
	n, complete := runs.Len(), runs.Complete(runs.Steps)
	records := &replay.Records{Runs: n, Steps: runs.Steps, Noise: make([]float64, runs.Steps*len(r.WrapCentres)*n)}
	if len(complete) == 0 {
		return records, nil
	}
	cases := Cases(runs, complete)
	residuals, _, err := r.Ridge.LeaveOneOut(ctx, r.Inputs.Of(cases), r.paths(cases))
	if err != nil {
		return nil, err
	}
	par.Split(len(records.Noise)/n, n, func(at int) {
		for i, run := range complete {
			records.Noise[at*n+run] = residuals.At(i, at)
		}
	})
	return records, nil
}

// Emit implements replay.Embedding. The parameters are the mean path.
func (r *Residual) Emit(g *vexpr.Graph, x, _ []vexpr.Node, layout vexpr.Axes) *replay.Step {
	step := &replay.Step{
		Strayed: g.Const(0), Parameters: g.Inputs(len(x), replay.CaseAxis(layout)|vexpr.PerStep), Noise: g.Inputs(len(x), layout|vexpr.PerStep),
	}
	for k, centre := range r.WrapCentres {
		next := g.Add(step.Parameters[k], step.Noise[k])
		if !math.IsNaN(centre) {
			next = replay.Rewrap(g, next, centre, r.Inputs.Periods[k])
		}
		step.Next = append(step.Next, next)
	}
	return step
}

// Parameters implements replay.Embedding.
func (r *Residual) Parameters(dst *mat.Dense, cases []replay.Case) {
	const rows = 128
	_, width := dst.Dims()
	_ = par.Chunks(context.Background(), len(cases), rows, func(_, lo, hi int) error { // nothing here fails
		leverage := make([]float64, hi-lo)
		r.Ridge.Into(dst.Slice(lo, hi, 0, width).(*mat.Dense), leverage, r.Inputs.Of(cases[lo:hi]))
		for i, c := range cases[lo:hi] {
			mean, h := dst.RawRowView(lo+i), leverage[i]
			if c.Logged != nil { // the prediction without the run is ŷ − (y − ŷ)·h/(1 − h)
				simd.Scale(mean, mean, 1/(1-h))
				simd.Axpy(mean, -h/(1-h), r.paths([]replay.Case{c}).RawRowView(0))
			} else if c.Error != 0 {
				simd.Axpy(mean, c.Error*math.Sqrt(h), r.Draws[c.Fold])
			}
		}
		return nil
	})
}

package wholerun

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

const (
	// mostInputs is the length to which a ridge regression's inputs are shortened.
	mostInputs = 320
	// fewRuns is the size of a log whose fit depends much on its penalty.
	fewRuns = 200
)

// Learner learns a Residual. A Sigma acts on the raw inputs.
type Learner struct{ Sigma, Lambda float64 }

// Residual embeds the whole path as its conditional mean plus one run's held-out residual.
// It assumes nothing about steps; but the logged controls must not have answered the noise,
// and the noise must not depend much on the plan.
// Its fields' names are those of the saved format.
type Residual struct {
	Inputs Inputs
	// Ridge predicts x_1..x_N, with each angle unwrapped from its start.
	Ridge storedRidge
	// Wraps says which states are angles whose log keeps within half a period of their WrapCentres.
	Wraps       []bool
	WrapCentres []float64
	// Draws are some runs' noise. The error of a prediction is like one of them times √leverage.
	Draws    [][]float64
	Feedback model.Feedback
}

// Empty implements model.Learner.
func (Learner) Empty() model.Model { return &Residual{} }

// Learn implements model.Learner. It tunes the regression on the complete runs.
func (l Learner) Learn(
	ctx context.Context, runs sample.Runs, domain *support.Domain, hints model.Hints,
) (model.Model, error) {
	complete := runs.Complete(runs.Steps)
	switch {
	case len(runs.ExogenousNames) > 0 || runs.Recordings != nil:
		return nil, errors.New("the residual estimator takes separate runs with no exogenous signals: use the stepwise one")
	case len(complete) < sample.Folds:
		return nil, errors.New("too few runs last to the horizon for the residual estimator: " +
			"lower the horizon, or use the stepwise one")
	}
	r := &Residual{Inputs: newInputs(domain, runs.Steps, l.Sigma != 0, mostInputs)}
	r.Inputs.Periods = domain.Periods()
	for k, state := range domain.States {
		// Few runs leave the penalty to decide what they cannot. A start that varies little but
		// matters much, such as a heading, must then not force that penalty down for all inputs.
		const varies = 1e-3
		if spread := domain.Starts[k].Deviation; runs.Len() <= fewRuns && l.Sigma == 0 && spread > varies*state.Deviation {
			r.Inputs.Weight[k] = 1 / spread
		}
		r.Wraps = append(r.Wraps, state.Wraps)
		r.WrapCentres = append(r.WrapCentres, state.WrapCentre)
	}
	x, y := r.samples(runs.Set, complete)
	design, err := embed.TuneRidge(ctx, x, y, embed.RidgeOptions{Sigma: l.Sigma, Lambda: l.Lambda, Seed: hints.Seed})
	if err != nil {
		return nil, fmt.Errorf("fitting whole paths: %w", err)
	}
	r.Ridge.Design = design
	for _, run := range complete[:sample.Folds] { // Solve turns these into draws
		x, y := r.samples(runs.Set, []int{run})
		r.Draws = append(r.Draws, slices.Concat(x.RawRowView(0), y.RawRowView(0)))
	}
	r.Feedback, err = detectFeedback(ctx, runs, domain)
	return r, err
}

// samples returns the inputs and the paths of the listed runs, a row each, with angles made continuous.
func (r *Residual) samples(runs *trajectory.Set, list []int) (x, y *mat.Dense) {
	states := len(r.Wraps)
	y = mat.NewDense(len(list), runs.Steps*states, nil)
	par.Split(len(list), runs.Steps*states, func(i int) {
		row := y.RawRowView(i)
		for k, wraps := range r.Wraps {
			last := r.Inputs.Centre[k] + support.Offset(runs.State(0, k)[list[i]], r.Inputs.Centre[k], r.Inputs.Periods[k])
			for t := range runs.Steps {
				v := runs.State(t+1, k)[list[i]]
				if wraps {
					v = last + support.Offset(v, last, r.Inputs.Periods[k])
				}
				row[t*states+k] = v
				last = v
			}
		}
	})
	return r.Inputs.Of(attempts(runs, list, runs.Steps)), y
}

// Statistics implements model.Model.
func (r *Residual) Statistics(ctx context.Context, shard sample.Runs) (model.Statistics, error) {
	complete := shard.Complete(shard.Steps)
	if len(complete) == 0 {
		return nil, nil
	}
	x, y := r.samples(shard.Set, complete)
	statistics, err := r.Ridge.Statistics(ctx, x, y)
	return flattened(statistics), err
}

// Solve implements model.Model.
func (r *Residual) Solve(ctx context.Context, total model.Statistics) error {
	ridge, err := r.Ridge.Solve(ctx, restored(total))
	if err != nil {
		return err
	}
	r.Ridge.Ridge = *ridge
	for f, pair := range r.Draws {
		inputs := len(pair) - len(ridge.Level)
		x, y := mat.NewDense(1, inputs, pair[:inputs]), mat.NewDense(1, len(ridge.Level), pair[inputs:])
		residual, leverage, err := ridge.LeaveOneOut(ctx, x, y)
		if err != nil {
			return err
		}
		r.Draws[f] = residual.RawRowView(0)
		// A held-out residual has the noise's variance over 1 − h.
		simd.Scale(r.Draws[f], r.Draws[f], math.Sqrt(1-leverage[0]))
	}
	return nil
}

// Rival implements model.Model.
func (r *Residual) Rival(context.Context, sample.Runs) (model.Model, error) { return nil, nil }

// Infer implements model.Model. A run's noise is its held-out residual, plus what its start
// adds to the path from the mean start. A short run has no residual, and is lost.
func (r *Residual) Infer(ctx context.Context, s *model.Scenarios, runs sample.Runs, _ uint64) error {
	complete := runs.Complete(runs.Steps)
	s.Noise = make([]float64, runs.Steps*len(r.Wraps)*s.Count)
	simd.Fill(s.Lost, 1)
	if len(complete) == 0 {
		return nil
	}
	x, y := r.samples(runs.Set, complete)
	residuals, _, err := r.Ridge.LeaveOneOut(ctx, x, y)
	if err != nil {
		return err
	}
	for i, run := range complete {
		s.Lost[run] = 0
		for at, v := range residuals.RawRowView(i) {
			s.Noise[at*s.Count+run] = v
		}
	}
	return r.addStarts(ctx, s, s.Start, 1)
}

// addStarts adds a multiple of the effect of some starts, under the mean plan, to the scenarios' noise.
func (r *Residual) addStarts(ctx context.Context, s *model.Scenarios, starts []float64, multiple float64) error {
	states := len(r.Wraps)
	all := slices.Repeat([]Attempt{{r.Inputs.Centre[:states], r.Inputs.Centre[states:]}}, s.Count+1)
	for i := range s.Count {
		all[i].Start = s.Gather(starts, []int{i})
	}
	paths, err := r.Ridge.At(ctx, r.Inputs.Of(all))
	if err != nil {
		return err
	}
	for i := range s.Count {
		for at, central := range paths.RawRowView(s.Count) {
			s.Noise[at*s.Count+i] += multiple * (paths.At(i, at) - central)
		}
	}
	return nil
}

// Situate implements model.Model.
func (r *Residual) Situate(ctx context.Context, s *model.Scenarios, start model.Start) (*model.Scenarios, error) {
	if start.History != nil && start.History.Steps > 0 {
		return nil, errors.New("the residual estimator cannot use a history: use the stepwise one")
	}
	out := s.Moved(start.Fixed, r.Inputs.Periods)
	out.Noise = slices.Clone(s.Noise)
	return out, errors.Join(r.addStarts(ctx, out, s.Start, -1), r.addStarts(ctx, out, out.Start, 1))
}

// Emit implements model.Model. The parameters are the mean path.
func (r *Residual) Emit(g *vexpr.Graph, in model.Inputs) *model.Step {
	step := &model.Step{
		Parameters: g.Inputs(len(in.States), in.Layout.Table|vexpr.PerStep),
		Noise:      g.Inputs(len(in.States), in.Layout.Noise|vexpr.PerStep),
	}
	for k, wraps := range r.Wraps {
		next := g.Add(step.Parameters[k], step.Noise[k])
		if wraps {
			next = support.Rewrap(g, next, r.WrapCentres[k], r.Inputs.Periods[k])
		}
		step.Next = append(step.Next, next)
	}
	return step
}

// Parameters implements model.Model. A plan that is shorter than the runs goes on as the mean plan.
func (r *Residual) Parameters(dst *mat.Dense, cases []model.Case) {
	const batch = 128
	_ = par.Chunks(context.Background(), len(cases), batch, func(_, lo, hi int) error { // nothing here fails
		all := make([]Attempt, hi-lo)
		for i, c := range cases[lo:hi] {
			all[i] = Attempt{r.Inputs.Centre[:len(r.Wraps)], c.Table}
		}
		paths, leverage := mat.NewDense(len(all), len(r.Ridge.Level), nil), make([]float64, len(all))
		r.Ridge.Into(paths, leverage, r.Inputs.Of(all))
		for i, c := range cases[lo:hi] {
			simd.Axpy(paths.RawRowView(i), c.Error*math.Sqrt(leverage[i]), r.Draws[c.Fold])
			copy(dst.RawRowView(lo+i), paths.RawRowView(i))
		}
		return nil
	})
}

// Traits implements model.Model. Noise that belongs to one plan is only an approximation of another's.
func (r *Residual) Traits() model.Traits {
	return model.Traits{
		Steps: r.Inputs.steps(), WholePaths: true, Approximate: 1, Size: len(r.Wraps),
		Feedback: r.Feedback, Summary: "whole paths, given the start and the plan",
	}
}

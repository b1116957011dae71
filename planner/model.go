package planner

import (
	"context"
	"fmt"

	"example.com/planner/embed"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/stepwise"
	"example.com/planner/planner/internal/support"
	"example.com/planner/planner/internal/wholerun"
	"example.com/planner/trajectory"
)

// Model is a fitted log. It is read-only, and safe for concurrent use.
type Model struct {
	fit     fitted
	options Options
	// mapper is nil when fit.Runs holds every distinct run.
	mapper *stream
	// local and wider are second opinions on a stepwise fit, or nil where it needs none.
	wider  *stepwise.Model
	local  *stepwise.Local
	direct *wholerun.Direct
	// factored is the direct estimator's Gram matrix, unless the log is streamed.
	factored embed.Embedding
}

// fitted is what Fit learns, as plain data.
type fitted struct {
	embedding
	// Estimator is never Auto. Reason says why it was taken.
	Estimator Estimator
	Reason    string
	// Wary makes every bound hold among the runs nearest to its plan too, because the
	// embedding is known to transfer runs to other plans imperfectly.
	Wary     bool
	Feedback Feedback

	Census    sample.Census
	Runs      sample.Runs
	Records   *replay.Records
	Domain    *support.Domain
	MeanStart []float64
}

// embedding holds one estimator that replays, or none.
type embedding struct {
	Stepwise *stepwise.Model
	Residual *wholerun.Residual
	Seed     uint64
}

func (e embedding) replayer() replay.Embedding {
	if e.Residual != nil {
		return e.Residual
	}
	return e.Stepwise
}

// Fit embeds a log. A log too large for memory is read several times, here and in Plan.
func Fit(ctx context.Context, runs trajectory.Source, o Options) (*Model, error) {
	o, err := o.resolved()
	if err != nil {
		return nil, err
	}
	m := &Model{options: o}
	held, err := m.survey(ctx, runs)
	if err != nil {
		return nil, err
	}
	f := &m.fit
	f.Estimator, f.Reason, f.Seed = o.Estimator, "it was asked for", o.Seed
	if o.Estimator == Direct {
		f.Runs, f.Domain = sample.Runs{Set: held, Keys: make([]uint64, held.Len())}, support.NewDomain(held, make([]float64, len(held.StateNames)))
	} else {
		f.Runs, f.Domain = sample.Prepare(held, o.Angles, o.Seed)
	}
	m.weigh(held)
	for _, start := range f.Domain.Starts {
		f.MeanStart = append(f.MeanStart, start.InWindow(start.Mean))
	}
	switch {
	case o.Estimator == Direct:
		err = m.fitDirect(ctx)
	case len(f.Runs.Complete(m.stepsNeeded())) >= sample.Folds: // with fewer, Plan declines
		if err = m.fitReplayer(ctx); err == nil {
			err = m.fitAll(ctx)
		}
	}
	if err == nil {
		err = m.fitOpinions(ctx)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// stepsNeeded returns how long a run must be for the estimator to learn from it.
func (m *Model) stepsNeeded() int {
	if o := m.options; o.Estimator == Residual || o.Sigma+o.Lambda > 0 {
		return m.fit.Runs.Steps
	}
	return 1
}

func (m *Model) fitReplayer(ctx context.Context) (err error) {
	f, o := &m.fit, m.options
	if o.Estimator == Residual || o.Sigma+o.Lambda > 0 {
		if f.Feedback, err = detectFeedback(ctx, f.Runs, f.Domain); err != nil {
			return err
		}
		if o.Estimator == Residual || !f.Feedback.Detected {
			if o.Estimator == Auto {
				f.Reason = "a bandwidth or regulariser was given for its kernel"
			}
			return m.fitResidual(ctx)
		}
	}
	suspected, err := m.fitStepwise(ctx)
	if err != nil || o.Estimator == Stepwise {
		return err
	}
	return m.choose(ctx, suspected)
}

// fitStepwise also reports whether the log leaves any suspicion of feedback.
func (m *Model) fitStepwise(ctx context.Context) (suspected bool, err error) {
	f := &m.fit
	f.Estimator = Stepwise
	if f.Stepwise, err = stepwise.Fit(ctx, f.Runs, f.Domain); err != nil {
		return false, err
	}
	answer, err := f.Stepwise.Feedback(ctx, f.Runs)
	if err != nil {
		return false, err
	}
	if f.Feedback, err = feedbackOf(ctx, answer, f.Stepwise.Size(), f.Runs, f.Domain); err != nil {
		return false, err
	}
	f.Records, err = f.Stepwise.Records(ctx, f.Runs, f.Seed)
	return answer.Suspected, err
}

// fitOpinions derives the second opinions from the fit.
func (m *Model) fitOpinions(ctx context.Context) (err error) {
	f := &m.fit
	if f.Stepwise == nil {
		return nil
	}
	if m.local, err = f.Stepwise.Local(ctx, f.Runs, f.Records); err != nil {
		return err
	}
	m.wider, err = f.Stepwise.Wider(ctx, f.Runs)
	return err
}

func (m *Model) fitResidual(ctx context.Context) (err error) {
	f, o := &m.fit, m.options
	f.Estimator, f.Wary, f.Stepwise = Residual, true, nil
	if f.Residual, err = wholerun.FitResidual(ctx, f.Runs, f.Domain, embed.RidgeOptions{Sigma: o.Sigma, Lambda: o.Lambda, Seed: o.Seed}); err != nil {
		return fmt.Errorf("fitting whole paths: %w", err)
	}
	f.Records, err = f.Residual.Records(ctx, f.Runs, f.Seed)
	return err
}

// WithCandidates returns the same fit with other plans to choose among. nil stands for the logged controls.
func (m *Model) WithCandidates(candidates *trajectory.Set) *Model {
	other := *m
	other.options.Candidates = candidates
	return &other
}

// WithConfidence returns the same fit with another level for its bounds.
func (m *Model) WithConfidence(confidence float64) (*Model, error) {
	other := *m
	other.options.Confidence = confidence
	var err error
	other.options, err = other.options.resolved()
	return &other, err
}

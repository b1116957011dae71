package planner

import (
	"errors"
	"reflect"

	"example.com/planner/planner/internal/check"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/stepwise"
	"example.com/planner/planner/internal/support"
	"example.com/planner/planner/internal/wholerun"
	"example.com/planner/trajectory"
)

// Model is a fitted log. It is read-only, and safe for concurrent use.
type Model struct {
	options Options
	// estimator is never Auto.
	estimator Estimator

	// held is the runs in memory as they were logged, and runs the same as the model sees them:
	// distinct, in a random order, and cut into stretches if they are long recordings.
	held   sample.Held
	runs   sample.Runs
	domain *support.Domain
	census sample.Census
	// stream is nil if the runs in memory are all.
	stream *stream
	checks check.Report

	// learned is nil for Direct, and for a log that nothing can be learned from. rival may be nil.
	learned, rival model.Model
	// scenarios has one for each of runs, as it was logged.
	scenarios *model.Scenarios
	region    *support.Region
	direct    *direct
}

// learner returns the kind of model behind an estimator.
func learner(e Estimator, o Options) model.Learner {
	if e == Residual {
		return wholerun.Learner{Sigma: o.Sigma, Lambda: o.Lambda}
	}
	return stepwise.Learner{}
}

// With returns the same fit, with some of the options changed that do not affect it.
func (m *Model) With(change func(*Options)) (*Model, error) {
	other := *m
	change(&other.options)
	settled := func(o Options) []any {
		return []any{o.Estimator, o.Sigma, o.Lambda, o.Angles, o.Degrees, o.Seed, o.SampleRuns}
	}
	if !reflect.DeepEqual(settled(other.options), settled(m.options)) {
		return nil, errors.New("the estimator, its kernel, the angles, the seed and the sample were settled by the fit: " +
			"fit again to change them")
	}
	var err error
	other.options, err = other.options.resolved()
	return &other, err
}

// WithCandidates returns the same fit with other plans to choose among. nil stands for the logged controls.
func (m *Model) WithCandidates(candidates *trajectory.Set) *Model {
	other := *m
	other.options.Candidates = candidates
	return &other
}

// WithConfidence returns the same fit with another level for its bounds.
func (m *Model) WithConfidence(confidence float64) (*Model, error) {
	return m.With(func(o *Options) { o.Confidence = confidence })
}

// WithRefine returns the same fit, with Options.Refine set as given.
func (m *Model) WithRefine(refine bool) (*Model, error) {
	return m.With(func(o *Options) { o.Refine = refine })
}

// Steps returns the length of the runs that the model was fitted to, or of the stretches that it cut from recordings.
func (m *Model) Steps() int { return m.runs.Steps }

// Finding is a way in which a log falls short of independent, well-excited runs of one plant.
type Finding = check.Finding

// Feedback says whether a log's controls answered its noise, as a controller's or an operator's do.
type Feedback = model.Feedback

// Examination is what the checks of a log found.
type Examination struct {
	// Feedback is nil if no model could be learned to tell.
	Feedback *Feedback `json:"feedback"`
	Findings []Finding `json:"findings"`
	// Model describes what was learned.
	Model string `json:"model,omitempty"`
}

// Examine returns what every promise from this log has to allow for.
func (m *Model) Examine() Examination {
	e := Examination{Findings: append([]Finding{}, m.checks.Findings...)}
	if m.learned == nil {
		return e
	}
	traits := m.learned.Traits()
	e.Feedback, e.Model = &traits.Feedback, traits.Summary
	if finding, _ := check.Dependence(m.runs, m.scenarios, m.options.Confidence, 1); finding != nil {
		e.Findings = append(e.Findings, *finding)
	}
	return e
}

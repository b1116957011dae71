package stepwise

import (
	"context"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/par"
	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

const (
	// significance is the least χ² for which a term is kept: about 2·log(terms tried).
	significance = 16
	// relevance is the least size of a term that is kept, as a share of the residual's.
	relevance = 0.007
	// leastScale is the least noise that the fit assumes, as a share of the increment's spread.
	leastScale = 1e-3

	mostMeanTerms, mostScaleTerms = 36, 14

	// The search starts on firstSteps transitions, and goes on with ten times as many, up to mostSteps or
	// mostValues of states and controls.
	firstSteps, mostSteps, mostValues = 4000, 200_000, 900_000
	firstRuns                         = 128

	// An effort is about a count of multiplications. A search that has used its share stops adding terms.
	fullEffort, sketchEffort = 8e10, 2e9
)

// Learner learns a Model.
type Learner struct{}

// Empty implements model.Learner.
func (Learner) Empty() model.Model { return &Model{} }

// Learn implements model.Learner.
func (Learner) Learn(
	ctx context.Context, from sample.Runs, domain *support.Domain, hints model.Hints,
) (model.Model, error) {
	if fewEpisodes(from) {
		return learnFromFew(ctx, from, domain, hints)
	}
	steps := min(mostSteps, mostValues/(len(domain.States)+len(domain.Controls)))
	most := min(from.Len(), max(steps/from.Steps, 8*firstRuns))
	m, runs, err := sketch(ctx, from, domain, hints, most, fullEffort)
	if err != nil {
		return nil, err
	}
	m, _, err = m.improve(ctx, runs, most)
	return m, err
}

// DetectFeedback tests whether later controls predict earlier noise, which a quick fit to some of the runs finds.
func DetectFeedback(ctx context.Context, runs sample.Runs, domain *support.Domain) (model.Feedback, error) {
	m, _, err := sketch(ctx, runs, domain, model.Hints{}, firstCount(runs), sketchEffort)
	if err != nil {
		return model.Feedback{}, err
	}
	return m.Feedback, nil
}

// firstCount is the number of runs that the search starts on, in whole tiles.
func firstCount(runs sample.Runs) int {
	const tile = 64
	enough := firstSteps / runs.Steps / tile * tile
	varied := min(firstRuns, 2*firstSteps/runs.Steps/(tile/2)*(tile/2))
	return min(runs.Len(), max(enough, varied, tile/2))
}

// sketch chooses a model's terms from the first runs, and tests them for feedback.
func sketch(
	ctx context.Context, from sample.Runs, domain *support.Domain, hints model.Hints, most int, effort float64,
) (*Model, log, error) {
	m := newModel(from, domain)
	m.Hints, m.Transitions = hints, sample.Transitions(from.Set, most)
	runs, err := m.logOf(ctx, from)
	if err != nil {
		return nil, runs, err
	}
	if err := m.learnOutputs(ctx, runs, most, effort); err != nil {
		return nil, runs, err
	}
	if err := m.learnHidden(ctx, runs); err != nil {
		return nil, runs, err
	}
	m.Feedback, err = m.testFeedback(ctx, runs)
	return m, runs, err
}

// learnOutputs chooses the terms of every output from the first n runs.
func (m *Model) learnOutputs(ctx context.Context, runs log, n int, effort float64) error {
	steps, linear, err := m.tabulate(ctx, runs, n)
	if err != nil {
		return err
	}
	steps.findNeighbours(m.Outputs, linear, n)
	learned, err := steps.searchAll(ctx, n, effort)
	if err != nil {
		return err
	}
	if learned, err = steps.searchWithLopsided(ctx, learned, n, effort); err != nil {
		return err
	}
	saturations, err := steps.findSaturations(ctx, learned, linear, n)
	if len(saturations) > 0 && err == nil {
		m.addSaturations(saturations)
		learned, err = steps.searchWithSaturations(ctx, n, effort)
	}
	m.Outputs = learned
	return err
}

// searchWithLopsided searches afresh if the learned outputs stand in for lopsided lags, and otherwise returns them.
func (t *table) searchWithLopsided(ctx context.Context, learned []Output, n int, effort float64) ([]Output, error) {
	lags, err := t.findLopsided(ctx, learned, n)
	if lags == nil {
		return learned, err
	}
	for _, lag := range lags {
		t.model.addLopsided(lag)
	}
	return t.searchAll(ctx, n, effort)
}

// searchWithSaturations searches afresh, and once more if the noise that this finds moves a saturation.
func (t *table) searchWithSaturations(ctx context.Context, n int, effort float64) ([]Output, error) {
	learned, err := t.searchAll(ctx, n, effort)
	if err != nil {
		return nil, err
	}
	retuned, err := t.retuneSaturations(ctx, learned, n)
	if !retuned {
		return learned, err
	}
	return t.searchAll(ctx, n, effort)
}

// searchAll searches for the terms of each output afresh, and notes in the model whether the effort ran out.
func (t *table) searchAll(ctx context.Context, n int, effort float64) ([]Output, error) {
	learned := slices.Clone(t.model.Outputs)
	var done, spent atomic.Int64
	err := par.Each(ctx, len(learned), func(_, k int) error {
		if learned[k].Unit == 0 {
			return nil
		}
		budget := effort / float64(len(learned))
		s := &search{table: t, state: k, Output: learned[k], effort: new(budget), budget: budget}
		err := s.run(ctx, n)
		learned[k] = s.Output
		spent.Add(int64(btoi(s.ranOut)))
		progress.Report(ctx, "learning the steps", int(done.Add(1)), len(learned))
		return err
	})
	t.model.ranOut = spent.Load() > 0
	return learned, err
}

// tabulate returns the table of the first n runs, and the Gram matrix of the base terms and the targets over them.
func (m *Model) tabulate(ctx context.Context, runs log, n int) (*table, *mat.Dense, error) {
	steps, err := m.newTable(ctx, runs, n)
	if err != nil {
		return nil, nil, err
	}
	l := steps.newPass(nil)
	gram, err := l.gram(ctx, n, append(each(l.terms(m.baseTerms()), l.keep), l.targets...))
	return steps, gram, err
}

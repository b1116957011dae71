package stepwise

import (
	"context"
	"slices"
	"sync/atomic"

	"example.com/planner/internal/par"
	"example.com/planner/internal/progress"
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

	mostMeanTerms, mostScaleTerms = 32, 14

	// The search starts on firstSteps transitions, and goes on with ten times as many, up to mostSteps or
	// mostValues of states and controls.
	firstSteps, mostSteps, mostValues = 4000, 200_000, 900_000
	firstRuns                         = 128

	// An effort is about a count of multiplications. A search that has used its share stops adding terms.
	fullEffort, sketchEffort = 8e10, 2e9
)

// Sketch is the first stage of the search, on few runs: enough to tell the noise from the rest, but not to replay.
func Sketch(ctx context.Context, runs sample.Runs, domain *support.Domain) (*Model, error) {
	return learn(ctx, runs, domain, firstCount(runs), sketchEffort)
}

func firstCount(runs sample.Runs) int {
	return min(runs.Len(), max(firstSteps/runs.Steps/64*64, min(firstRuns, 2*firstSteps/runs.Steps/32*32), 32))
}

// learn chooses a model's terms from the first runs. The coefficients are provisional until Solve.
func learn(ctx context.Context, runs sample.Runs, domain *support.Domain, most int, effort float64) (*Model, error) {
	m := newModel(runs, domain)
	steps, err := m.newTable(ctx, runs, most)
	if err != nil {
		return nil, err
	}
	learned := slices.Clone(m.Outputs)
	var done atomic.Int64
	err = par.Each(ctx, len(learned), func(_, k int) error {
		if learned[k].Unit == 0 {
			return nil
		}
		s := &search{table: steps, state: k, Output: learned[k], effort: new(effort / float64(len(learned)))}
		err := s.run(ctx, most)
		learned[k] = s.Output
		progress.Report(ctx, "learning the steps", int(done.Add(1)), len(learned))
		return err
	})
	if err != nil {
		return nil, err
	}
	m.Outputs = learned
	return m, nil
}

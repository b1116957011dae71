package refine

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/sample"
)

// drawsPerExperiment variations are rated for each one that is wanted.
const drawsPerExperiment = 2

// Experiment is a plan to run. Beyond says that its path leaves the logged steps.
type Experiment struct {
	Plan   []float64
	Beyond bool
}

// Experiments returns plans worth running, the most useful first: the rungs of the ladder, which
// become candidates once they are logged, and variations, which teach the model their surroundings.
// There may be more or fewer than the n wanted.
func (s *Search) Experiments(ctx context.Context, n int) ([]Experiment, error) {
	rungs, err := s.ladder(ctx)
	if err != nil || len(rungs) == 0 {
		return nil, err
	}
	// The cheap plan that a mixture holds because it may fail is no plan to try.
	limit := math.Inf(1)
	for _, c := range rungs {
		limit = min(limit, max(s.danger(c)+1, 2))
	}
	rash := func(c *column) bool { return !c.defined() || s.danger(c) > limit }
	rungs = slices.DeleteFunc(rungs, rash)
	slices.SortStableFunc(rungs, s.compare)
	variations, err := s.vary(ctx, rungs, drawsPerExperiment*n, rash)
	var experiments []Experiment
	for _, c := range slices.Concat(rungs, variations) {
		experiments = append(experiments, Experiment{c.plan, c.beyond})
	}
	return experiments, err
}

// danger is a column's largest risk, in deltas.
func (s *Search) danger(c *column) (most float64) {
	for k, risk := range c.risk {
		most = max(most, risk/s.Scan.Problem.Constraints[k].Delta)
	}
	return most
}

// vary moves the rungs by draws of the sampler, which has learned the directions that do least harm. The variations
// are ranked by their value under the kinder side of a draw of the model's error, so being unsure counts where it could pay.
func (s *Search) vary(ctx context.Context, rungs []*column, n int, rash func(*column) bool) ([]*column, error) {
	plans, random := s.best.draw(n, "experiments"), rng.New(s.Seed, "experiments")
	for i, plan := range plans {
		simd.Sub(plan, plan, s.best.latest.plan)
		simd.Scale(plan, plan, 0.25+random.Float64())
		simd.Add(plan, plan, rungs[i%len(rungs)].plan)
		s.controls.confine(plan)
	}
	cases := slices.Repeat(s.cases(plans), 3)
	for i := range 2 * n {
		cases[n+i].Error, cases[n+i].Fold = []float64{1, -1}[i/n], i%n%sample.Folds
	}
	tallies, err := s.Scan.Tally(ctx, cases, s.pool, 0, s.pool.Runs/2)
	if err != nil {
		return nil, err
	}
	paths, err := s.calmPaths(ctx, cases[:n])
	if err != nil {
		return nil, err
	}
	var variations []*column
	for i, plan := range plans {
		if !rash(roughColumn(plan, tallies[i])) {
			c := slices.MinFunc([]*column{roughColumn(plan, tallies[n+i]), roughColumn(plan, tallies[2*n+i])}, s.compare)
			s.locate(c, paths[i].Mean, rungs[i%len(rungs)].tether)
			variations = append(variations, c)
		}
	}
	slices.SortStableFunc(variations, s.compare)
	return variations, nil
}

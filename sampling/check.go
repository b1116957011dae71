package sampling

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/rng"
)

// witnesses is the number of samples that a plan is checked against. With the plan they fill one vector register.
const witnesses = 7

type check[T Float] struct {
	tile[T]
	picks  [witnesses]int
	scores [1 + witnesses]float64
}

// checkPlan guards against an average that is worse than what it averages, as when good samples pass on both
// sides of an obstacle. On a convex cost that cannot happen. The plan and some samples drawn by weight are scored
// under fresh noise, and a plan that is an outlier among them gives way to the best.
func (s *Search[T]) checkPlan(ctx context.Context) error {
	c := &s.check
	if err := s.fetchWitnesses(ctx); err != nil {
		return err
	}
	for i, v := range s.plan {
		c.Data[i*c.Len] = T(v)
	}
	c.Key = rng.Key(s.seed, "check", s.Health.Iterations)
	if err := s.evaluate(ctx, c.scores[:], &c.tile); err != nil {
		return err
	}
	s.Health.Rollouts += int64(len(c.costs))
	for j, score := range c.scores {
		if !finite(score) {
			c.scores[j] = math.Inf(1)
		}
	}
	sorted := [witnesses]float64(c.scores[1:])
	slices.Sort(sorted[:])
	best, median := sorted[0], sorted[witnesses/2]
	if !finite(median) {
		median = best
	}
	if c.scores[0] > median+2*(median-best) {
		c.Plan(s.plan, slices.Index(c.scores[:], best))
		s.family.SetMode(s.plan)
		s.family.Mode(s.plan)
		s.Health.Replaced++
	}
	return nil
}

// fetchWitnesses draws samples by weight, and copies them behind the plan.
func (s *Search[T]) fetchWitnesses(ctx context.Context) error {
	if s.card != nil {
		return s.card.fetchWitnesses(ctx)
	}
	c := &s.check
	systematic(c.picks[:], s.weights, 0.5)
	s.gather(c.Batch, 1, c.picks[:])
	return nil
}

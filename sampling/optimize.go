package sampling

import (
	"cmp"
	"context"
	"errors"

	"example.com/planner/internal/rng"
)

// Result is the outcome of Optimize.
type Result struct {
	Plan []float64
	// Score is the plan's risk, under noise that the search did not see.
	Score  float64
	Health Health
}

// ErrNoFiniteCost reports a search in which every sample was ruled out.
var ErrNoFiniteCost = errors.New(
	"no sampled plan had a finite cost; check the cost and the model, or narrow the sampling deviation")

// Optimize searches once, open loop, for the plan of least risk. It runs the method's Iterations, 50 by default.
func Optimize[T Float](ctx context.Context, space Space, objective Objective[T], m Method, o Options) (Result, error) {
	m.Iterations = cmp.Or(m.Iterations, 50)
	family, err := NewFamily[T](space, m, o.Seed)
	if err != nil {
		return Result{}, err
	}
	search, err := NewSearch(family, objective, m, o)
	if err != nil {
		return Result{}, err
	}
	plan, err := search.Improve(ctx, m.Iterations)
	if err != nil {
		return Result{}, err
	}
	if search.Health.Stalled == m.Iterations {
		return Result{}, ErrNoFiniteCost
	}
	final := newTile[T](0, 1, len(plan), search.method.Rollouts, 0)
	final.Key = rng.Key(o.Seed, "result")
	for i, v := range plan {
		final.Data[i] = T(v)
	}
	score := make([]float64, 1)
	err = search.evaluate(ctx, score, &final)
	return Result{Plan: plan, Score: score[0], Health: search.Health}, err
}

// PerPlan makes an objective of a cost of one plan at a time, without noise. cost must be safe for concurrent use.
func PerPlan(cost func(plan []float64) float64) Objective[float64] {
	return func(_ context.Context, costs []float64, b Batch[float64]) error {
		plan := make([]float64, len(b.Data)/b.Len)
		for i := range b.Len {
			b.Plan(plan, i)
			costs[i] = cost(plan)
		}
		for r := b.Len; r < len(costs); r += b.Len {
			copy(costs[r:], costs[:b.Len])
		}
		return nil
	}
}

package boole

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/compare"
	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
)

// plan is a control sequence, row after row. Until it is settled, its rating is rough.
type plan struct {
	u []float64
	rating
	settled bool
}

// search minimises the Lagrangian over a growing pool of plans.
type search struct {
	compare.Task
	model  *model
	effort compare.Effort
	pool   []*plan
	// costScale is how much the logged plans differ in cost.
	costScale float64
}

// screen fills the pool with the logged plans.
func (s *search) screen(ctx context.Context) error {
	plans, draws := s.FirstPlans(mostDraws)
	batch := sampling.Batch[float64]{Data: plans.U, Len: plans.Len(), Key: rng.Key(s.Seed, "screen")}
	ratings, err := s.model.rate(ctx, batch, draws, 0)
	if err != nil {
		return err
	}
	var costs []float64
	for i, r := range ratings {
		if !math.IsInf(r.value(0), 0) {
			s.pool = append(s.pool, &plan{u: slices.Concat(plans.Sequence(i)...), rating: r})
			costs = append(costs, r.cost)
		}
	}
	if len(costs) == 0 {
		return errors.New("no logged plan has a finite cost on the nominal model")
	}
	s.costScale = cmp.Or(stat.PopStdDev(costs, nil), math.Abs(costs[0]), 1)
	return nil
}

// best returns the plan of least Lagrangian.
// A rough winner is rated again on many fresh draws, until a settled one wins.
func (s *search) best(ctx context.Context, multiplier float64) (*plan, error) {
	for {
		p := slices.MinFunc(s.pool, func(a, b *plan) int { return cmp.Compare(a.value(multiplier), b.value(multiplier)) })
		if p.settled {
			return p, nil
		}
		batch := sampling.Batch[float64]{Data: p.u, Len: 1, Key: rng.Key(s.Seed, "settle")}
		margin := distuv.UnitNormal.Quantile(s.SharedConfidence(2)) // for the two plans that are mixed
		ratings, err := s.model.rate(ctx, batch, settlingFactor*s.effort.Draws, margin)
		if err != nil {
			return nil, err
		}
		p.rating, p.settled = ratings[0], true
	}
}

// improve adds to the pool the plan that a cross-entropy search reaches from p. Later rounds search more finely.
func (s *search) improve(ctx context.Context, p *plan, multiplier float64, round int) error {
	const (
		firstStd   = 0.2 // of the logged controls' spread
		eliteShare = 0.15
	)
	space := sampling.Space{Steps: s.Problem.Horizon, Start: p.u}
	for k, spread := range s.Spread() {
		lo, hi := s.System.Bound(s.Problem, s.System.Controls[k])
		space.Std = append(space.Std, firstStd*spread/float64(1+round))
		space.Lo = append(space.Lo, lo)
		space.Hi = append(space.Hi, hi)
	}
	lagrangian := func(ctx context.Context, values []float64, b sampling.Batch[float64]) error {
		ratings, err := s.model.rate(ctx, b, s.effort.Draws, 0)
		for i, r := range ratings {
			values[i] = r.value(multiplier)
		}
		return err
	}
	method := sampling.Method{
		Weighting: sampling.Elite{Fraction: eliteShare}, Unchecked: true,
		Samples: s.effort.Samples, Iterations: s.effort.Iterations,
	}
	options := sampling.Options{Seed: rng.Key(s.Seed, "improve", len(s.pool)), Serial: true}
	found, err := sampling.Optimize(ctx, space, lagrangian, method, options)
	if err != nil {
		return err
	}
	// Until it is settled, it is taken to be the best of all.
	s.pool = append(s.pool, &plan{u: found.Plan, rating: rating{cost: -math.MaxFloat64}})
	return nil
}

// Package boole is the mixed-strategy baseline after Ono, El Chamie, Pavone and Açıkmeşe (2016). On a nominal
// model it replaces the risk of a run by the sum of the risks of its steps (Boole's inequality), minimises
//
//	cost + λ · that sum
//
// over open-loop plans, finds λ by bisection, and mixes the two plans that bracket delta.
//
// The nominal model keeps the system's noise, and fixes its hidden parameters at their central values.
// The step risks come from Monte Carlo, so the system need not be linear or Gaussian; it is the upper
// bound on their sum, at the task's confidence, that is held to delta. The minimum is local: a search finds it,
// from the best logged plans.
package boole

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/compare"
	"example.com/planner/internal/score"
	"example.com/planner/policy"
	"example.com/planner/problem"
)

// InfeasibleError says that no plan was found whose sum of step risks is within delta.
type InfeasibleError struct {
	// Least is the least sum found, as a multiple of delta.
	Least float64
}

func (e *InfeasibleError) Error() string {
	return fmt.Sprintf("the least sum of step risks found is %.3g times delta", e.Least)
}

// Infeasible marks the error as a refusal rather than a fault.
func (e *InfeasibleError) Infeasible() bool { return true }

const (
	// rounds is how often the plans on both sides of delta are improved, and λ found again.
	rounds = 4
	// searchShare of the budget goes to those searches, which rate a plan on at most mostDraws of the noise.
	searchShare, mostDraws = 0.7, 256
	// settlingFactor times as many draws rate a plan that wins.
	settlingFactor = 128
	// The multiplier is sought in this range, in units of the spread of the logged plans' costs,
	// until its ends are within multiplierRatio of each other.
	leastMultiplier, mostMultiplier = 1e-6, 1e3
	multiplierRatio                 = 1.0001
	// Where even the least multiplier meets delta, plans are improved at the spread over this,
	// so that the search does not lose sight of the risk.
	slackDivisor = 100
)

// Prepare returns the baseline's policy, or an *InfeasibleError. The search starts from the logged plans, so
// that it sees every route that they take. With several constraints, λ prices the one that is furthest over its delta.
func Prepare(ctx context.Context, t compare.Task) (entry compare.Entry, err error) {
	nominal, err := t.Nominal(ctx)
	if err != nil {
		return entry, err
	}
	s := &search{Task: t, model: newModel(ctx, nominal, t.Problem)}
	s.effort = compare.Divide(int(searchShare*float64(t.Budget))/(2*rounds), mostDraws)
	defer func() { entry.SimulatorRuns, entry.Starved = s.model.runs.Load(), t.Starved() }()
	if err := s.screen(ctx); err != nil {
		return entry, err
	}
	for round := 0; ; round++ {
		b, err := s.bisect(ctx)
		if err != nil {
			return entry, err
		}
		if round == rounds && b.safe.load > 1 {
			return entry, &InfeasibleError{b.safe.load}
		}
		if round == rounds {
			note := fmt.Sprintf("multiplier %.3g", b.multiplier)
			return compare.Entry{Policy: b.mixture(t.Problem, t.Logs.ControlNames), Note: note}, nil
		}
		for _, p := range slices.Compact([]*plan{b.safe, b.risky}) {
			if err := s.improve(ctx, p, b.multiplier, round); err != nil {
				return entry, err
			}
		}
	}
}

// bracket holds the best plans just above and just below a multiplier. They are one plan if no mixture helps.
type bracket struct {
	safe, risky *plan
	multiplier  float64
}

// bisect finds the multiplier at which the best known plan crosses delta.
func (s *search) bisect(ctx context.Context) (b bracket, err error) {
	low, high := s.costScale*leastMultiplier, s.costScale*mostMultiplier
	b.risky, err = s.best(ctx, low)
	if err != nil || b.risky.load <= 1 {
		return bracket{b.risky, b.risky, s.costScale / slackDivisor}, err
	}
	b.safe, err = s.best(ctx, high)
	if err != nil || b.safe.load > 1 {
		return bracket{b.safe, b.safe, s.costScale}, err
	}
	for high > multiplierRatio*low {
		middle := math.Sqrt(low * high)
		p, err := s.best(ctx, middle)
		if err != nil {
			return b, err
		}
		if p.load > 1 {
			low, b.risky = middle, p
		} else {
			high, b.safe = middle, p
		}
	}
	b.multiplier = high
	return b, nil
}

// mixture weighs the two plans so that the sum of step risks is delta.
func (b bracket) mixture(task *problem.Problem, controls []string) *policy.Mixed {
	m := &policy.Mixed{
		Format: policy.Format, Controls: controls, Estimator: "boole", Basis: "predicted by a nominal model",
	}
	add := func(p *plan, weight float64) {
		if weight > 0 {
			rows := slices.Collect(slices.Chunk(p.u, len(controls)))
			score.RampPlan(task, controls, rows) // as it was rated
			m.Mixture = append(m.Mixture, policy.Entry{Weight: weight, U: rows})
			m.Cost += weight * p.cost
		}
	}
	risky := 0.0
	if b.risky != b.safe {
		risky = (1 - b.safe.load) / (b.risky.load - b.safe.load)
	}
	add(b.safe, 1-risky)
	add(b.risky, risky)
	return m
}

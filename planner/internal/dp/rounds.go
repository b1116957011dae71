package dp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/search"
)

// trial is a law's table, as the search rates it.
type trial struct {
	table         []float64
	cost, outside float64
	risks         []float64
}

// lost returns the greatest risk if it is over a half, and otherwise 0.
func (t trial) lost() float64 {
	if worst := slices.Max(append([]float64{0}, t.risks...)); worst > 0.5 {
		return worst
	}
	return 0
}

// rounds alternates between a recursion and an exploration of the best law so far.
type rounds struct {
	*solver
	scan   *replay.Scan
	trials []trial
	// scale is the spread of the cost. disturbance is how far the next law can be from the best: a trust region.
	scale, disturbance, pull float64
	prices                   []float64
}

// Proposer returns the laws of all rounds.
func Proposer(o Options) search.Proposer {
	return func(ctx context.Context, setup *search.Setup) (candidates []rating.Candidate, err error) {
		r := &rounds{solver: newSolver(setup, o, 1), disturbance: firstDisturbance}
		r.scan = r.Task.NewScan(r.law)
		if err := r.run(ctx); err != nil {
			return nil, err
		}
		for _, t := range r.trials {
			candidates = append(candidates, rating.Candidate{Law: r.law, Table: t.table})
		}
		return candidates, nil
	}
}

func (r *rounds) run(ctx context.Context) error {
	clouds, err := r.survey(ctx)
	if err != nil {
		return err
	}
	if err := r.begin(ctx, clouds); err != nil {
		return err
	}
	for round := range r.Rounds {
		progress.Report(ctx, "dynamic programming", round, r.Rounds)
		if round > 0 {
			best := r.adapt(round)
			if err := r.explore(ctx, clouds, 1, best.table, r.disturbance, round); err != nil {
				return err
			}
		}
		table, err := r.recurse(ctx, clouds, r.prices, r.pull, round)
		if err != nil {
			return err
		}
		if err := r.add(ctx, table); err != nil {
			return err
		}
	}
	return nil
}

// begin sets the first prices and pull.
// It adds two laws that are known to work: the best plan, and a copy of the logger.
func (r *rounds) begin(ctx context.Context, clouds []cloud) (err error) {
	r.scale, err = r.costScale(ctx, clouds)
	if err != nil {
		return err
	}
	r.prices = slices.Repeat([]float64{firstPrice * r.scale}, len(r.Targets))
	if r.Greedy {
		return nil
	}
	r.pull = firstPull * firstPrice * r.scale
	if r.Actions != nil {
		return nil
	}
	seeds, _, err := r.Seeds(ctx)
	if err != nil {
		return err
	}
	plan, copied := make([]float64, len(clouds)*r.law.Row), make([]float64, len(clouds)*r.law.Row)
	for t, c := range clouds {
		fixed, _ := ruleOf(plan[t*r.law.Row:], r.sizes)
		copy(fixed.offsets, seeds[0][t*r.controls:][:r.controls])
		d, err := r.newDraft(ctx, c, copied[t*r.law.Row:], 0, t)
		if err != nil {
			return err
		}
		copy(d.offsets, d.usual)
		simd.Fill(d.follows[:r.controls], 1)
	}
	return cmp.Or(r.add(ctx, plan), r.add(ctx, copied))
}

func (r *rounds) add(ctx context.Context, table []float64) error {
	tallies, err := r.scan.Tally(ctx, []model.Case{{Table: table}}, r.Pool, 0, trialReplays)
	if err != nil {
		return err
	}
	t := trial{table: table, cost: tallies[0].Cost / trialReplays, outside: tallies[0].Outside / trialReplays}
	if !(math.Abs(t.cost) < maxCost) {
		t.cost = maxCost
	}
	for k := range r.Targets {
		t.risks = append(t.risks, tallies[0].Risk(k))
	}
	r.trials = append(r.trials, t)
	return nil
}

// best returns the trial with the least Lagrangian. One that mostly fails comes after all that do not,
// however cheap it is, because nothing better can be found near it.
func (r *rounds) best() trial {
	worth := func(t trial) float64 { return t.cost + floats.Dot(r.prices, t.risks) + firstPrice*r.scale*t.outside }
	return slices.MinFunc(r.trials, func(a, b trial) int {
		return cmp.Or(cmp.Compare(a.lost(), b.lost()), cmp.Compare(worth(a), worth(b)))
	})
}

// adapt moves the prices, the pull and the trust region after a round, and returns the law to explore next.
func (r *rounds) adapt(round int) trial {
	latest, best := r.trials[len(r.trials)-1], r.best()
	switch {
	case round == 1:
	case &latest.table[0] == &best.table[0]:
		r.disturbance = min(r.disturbance*grow, mostDisturbance)
	default:
		r.disturbance = max(r.disturbance*shrink, leastDisturbance)
	}
	for k, risk := range best.risks {
		const leastFactor, mostFactor = 0.55, 1.8
		target := r.Targets[k]
		// The price must not fall where it has just bought a cheaper law that was too risky.
		tooCheap := risk < target && latest.risks[k] > target && latest.cost < best.cost
		if !tooCheap {
			factor := min(max(risk/target, leastFactor), mostFactor)
			r.prices[k] = min(r.prices[k]*factor, mostPrice*r.scale)
		}
	}
	const hopeless = 0.95
	if best.lost() > hopeless {
		r.pull *= 2
		return latest
	}
	if best.lost() == 0 {
		r.pull = 0
	}
	return r.best()
}

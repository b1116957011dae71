package planner

import (
	"context"
	"slices"

	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/stepwise"
	"example.com/planner/planner/internal/support"
)

const (
	// Every candidate gets a glance of firstReplays. One that might still belong in the mixture starts afresh with
	// replayGrowth times as many, and so on.
	firstReplays, replayGrowth = 8, 4
	// doubt is the z-score by which a candidate's true cost and risk may be better than they look so far.
	doubt = 2.5
	// caution is the z-score by which they count as worse when risk is priced. Otherwise the luckiest would set the prices.
	caution = 1
	// Each round spends more replays than the last, best candidates first, so that there are few rounds and little waste.
	firstBudget, budgetGrowth = 4096, 1.5
	// Finalists are taken in batches. The search ends at enoughFinalists if it has a mixture, and at mostFinalists in any case.
	finalBatch, enoughFinalists, mostFinalists = 6, 36, 600
	// streamedBatch is the batch for a log too large for memory, where each batch costs a pass over it.
	streamedBatch = 24
)

// race spends replays on the candidates that can still lower the cost. The duals of the
// linear program price risk; a candidate goes on only while, at its most favourable, it
// is cheaper at those prices than the mixture.
type race struct {
	*Model
	result *Result
	scan   *replay.Scan
	bank   *replay.Bank

	field     []*candidate
	finalists []*candidate
	// examined counts the finalists, and those whose model error then set them aside.
	examined int
	// rivals is the number of candidates that share the confidence. It only grows.
	rivals int
	// z is the normal quantile of each rival's share of it.
	z float64
	// usualError is the lower quartile of the finalists' model errors, for each constraint.
	usualError []float64
	// shape is the ShapeError. firstBounds is indexed by constraint and failures.
	shape       float64
	firstBounds [][firstReplays + 1]glanced
}

// enter gives candidates their first replays, and adds those that the data supports to the field.
func (r *race) enter(ctx context.Context, candidates []*candidate) error {
	if r.options.Candidates != nil {
		logged := support.NewControls(r.fit.Runs.Set, r.fit.Domain.Controls)
		par.Split(len(candidates), r.result.Problem.Horizon, func(i int) {
			if !logged.Cover(candidates[i].Plan) {
				candidates[i].unfit = &r.result.SetAside.OutsideData
			}
		})
	}
	candidates = dropUnfit(candidates)
	err := r.advance(ctx, candidates)
	r.field = append(r.field, dropUnfit(candidates)...)
	return err
}

// run bounds the candidates that matter. If no mixture of them is safe enough, it also
// finds the safest for each constraint, so that the refusal can say what stands in the way.
func (r *race) run(ctx context.Context) error {
	limits := deltas(r.result.Problem)
	if err := r.runFor(ctx, limits); err != nil || len(r.finalists) == 0 {
		return err
	}
	if p, err := r.solve(ctx, r.finalists, limits); err != nil || p.feasible {
		return err
	}
	for k := 0; k < len(limits) && len(limits) > 1; k++ {
		alone := slices.Repeat([]float64{1}, len(limits))
		alone[k] = limits[k]
		if err := r.runFor(ctx, alone); err != nil {
			return err
		}
	}
	// The smallest delta that the refusal names must still be met if its own race has more rivals.
	r.rivals = 2*r.rivals + 2
	r.rebound()
	return nil
}

func (r *race) runFor(ctx context.Context, limits []float64) error {
	if r.rivals == 0 {
		r.rivals, r.usualError = 1, make([]float64, len(r.result.Problem.Constraints))
		r.shape = r.fit.Stepwise.ShapeError(r.fit.Runs.Len() * r.fit.Runs.Steps)
		if r.fit.Feedback.Detected {
			r.shape += stepwise.UncheckedError
		}
		r.rebound()
	}
	budget := float64(firstBudget)
	for len(r.field) > 0 {
		prices, err := r.solve(ctx, r.field, limits)
		if err != nil {
			return err
		}
		var early, ready []*candidate
		for _, c := range r.field {
			switch {
			case c.bound != nil || r.value(c, prices, -doubt) > prices.bar:
			case c.tally.Runs < r.bank.Runs:
				early = append(early, c)
			default:
				ready = append(ready, c)
			}
		}
		if len(early) > 0 {
			err = r.advance(ctx, r.affordable(r.ranked(early, prices), budget))
			budget *= budgetGrowth
		} else if r.countRivals(prices) {
			continue
		} else if enough, err := r.enough(ctx, limits); err != nil || enough || len(ready) == 0 {
			return err
		} else if err = r.finish(ctx, r.ranked(ready, prices)[:min(len(ready), r.batch())]); err != nil {
			return err
		}
		if err != nil {
			return err
		}
		r.field = dropUnfit(r.field)
	}
	return nil
}

func (r *race) batch() int {
	if r.mapper != nil {
		return streamedBatch
	}
	return max(finalBatch, len(r.finalists)/2)
}

// mostExamined is mostFinalists, or fewer for a model that is slow to replay.
func (r *race) mostExamined() int {
	const budget = 1 << 29 // replays × steps × coefficients
	size := len(r.result.Problem.States)
	if r.fit.Stepwise != nil {
		size = len(r.fit.Stepwise.Coefficients())
	}
	return min(max(budget/(min(r.bank.Runs, 1024)*r.result.Problem.Horizon*size), enoughFinalists), mostFinalists)
}

// enough reports whether more finalists are no longer worth their time.
func (r *race) enough(ctx context.Context, limits []float64) (bool, error) {
	enough := enoughFinalists
	if r.mapper != nil {
		enough = 1
	}
	if r.examined >= r.mostExamined() {
		return true, nil
	}
	if len(r.finalists) < enough {
		return false, nil
	}
	prices, err := r.solve(ctx, r.finalists, limits)
	return prices.feasible || r.mapper != nil && len(r.finalists) > 2*streamedBatch, err
}

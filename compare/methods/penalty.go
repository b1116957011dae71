package methods

import (
	"context"
	"math"

	"example.com/planner/compare"
	"example.com/planner/internal/binomial"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

// attempt is a sampler at one penalty, measured on training runs.
type attempt struct {
	compare.Entry
	penalty, cost float64
	// options are those of a closed-loop sampler.
	options mpc.Options
	// load is the greatest ratio of a risk, at the upper end of its interval, to its delta.
	load float64
}

func attemptOf(entry compare.Entry, penalty float64, e *system.Evaluation, confidence float64) attempt {
	a := attempt{Entry: entry, penalty: penalty, cost: e.Cost}
	for _, c := range e.Constraints {
		a.load = max(a.load, binomial.Upper(c.Failures, e.Trials, confidence)/c.Delta)
	}
	return a
}

// beats prefers the cheaper of two attempts that meet delta, and otherwise the safer.
func (a attempt) beats(other attempt) bool {
	if mine, theirs := max(a.load, 1), max(other.load, 1); mine != theirs {
		return mine < theirs
	}
	return a.cost < other.cost
}

// penaltyRange is the ratio of the highest penalty that is searched to the lowest.
const penaltyRange = 1e4

// bisectPenalty searches below highest for the least penalty that meets delta. A search is
// noisy, so risk need not fall as the penalty rises: the best attempt is returned, not the last.
func bisectPenalty(
	ctx context.Context, highest float64, tries int, try func(ctx context.Context, penalty float64) (attempt, error),
) (best attempt, err error) {
	low, high := highest/penaltyRange, highest
	for i := range tries {
		penalty := math.Sqrt(low * high)
		a, err := try(ctx, penalty)
		if err != nil {
			return best, err
		}
		if i == 0 || a.beats(best) {
			best = a
		}
		if a.load > 1 {
			low = penalty
		} else {
			high = penalty
		}
	}
	return best, nil
}

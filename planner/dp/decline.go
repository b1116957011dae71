package dp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/binomial"
	"example.com/planner/lp"
	"example.com/planner/planner"
	"example.com/planner/problem"
)

// declined returns a refusal that blames the strictest constraint, for a cause that leaves nothing rated.
func declined(p *problem.Problem, format string, args ...any) *planner.InfeasibleError {
	e := &planner.InfeasibleError{SmallestDelta: 1, Cause: fmt.Sprintf(format, args...)}
	if len(p.Constraints) > 0 {
		c := slices.MinFunc(p.Constraints, func(a, b problem.Constraint) int { return cmp.Compare(a.Delta, b.Delta) })
		e.Constraint, e.Delta = c.Name, c.Delta
	}
	return e
}

// checkEvidence declines, before any search, a start that the log has not seen, or a delta that so few runs cannot support.
func (j *judge) checkEvidence() error {
	start := j.problem.StartState()
	if k := j.domain.Uncovered(start, false); k >= 0 {
		return declined(j.problem, "the start has %s = %g, where no run has been; record runs from there", j.problem.States[k], start[k])
	}
	e, level := declined(j.problem, ""), j.level()
	if least := binomial.Upper(0, j.trials, level); e.Delta > 0 && least > e.Delta {
		e.SmallestDelta = binomial.RoundUp(least)
		e.RunsNeeded = int(min(math.Ceil(float64(binomial.RunsNeeded(e.Delta, level))*float64(j.census.Distinct)/float64(j.trials)), binomial.Never))
		e.Cause = fmt.Sprintf("a log worth %d runs of the horizon cannot show less at %g%% confidence, even for a law that never fails; "+
			"more runs would help: at least %d in all", j.trials, 100*j.confidence, e.RunsNeeded)
		return e
	}
	return nil
}

// usable drops the laws whose cost is not known.
func (j *judge) usable(ratings []*rating) ([]*rating, error) {
	const mostStrayed = 0.05 // with constraints, straying counts as failing instead
	ratings = slices.DeleteFunc(ratings, func(r *rating) bool { return r.cost == maxCost })
	if len(ratings) == 0 {
		return nil, errors.New("the cost is not a finite number on some runs of every law tried: check its expressions")
	}
	if ratings = slices.DeleteFunc(ratings, func(r *rating) bool { return len(r.risk) == 0 && r.strayed > mostStrayed }); len(ratings) == 0 {
		return nil, declined(j.problem, "every law found leaves the states that the log covers; record runs that go further, or lower the horizon")
	}
	return ratings, nil
}

// explain turns an infeasible program into advice.
func (j *judge) explain(why *lp.InfeasibleError, ratings []*rating) error {
	row := why.Row
	c, safest := j.problem.Constraints[row], slices.MinFunc(ratings, func(a, b *rating) int { return cmp.Compare(a.bound[row], b.bound[row]) })
	e := &planner.InfeasibleError{Constraint: c.Name, Delta: c.Delta, SmallestDelta: why.Best[row]}
	if math.IsInf(e.SmallestDelta, 1) {
		e.SmallestDelta = why.Alone[row]
	}
	e.SmallestDelta = binomial.RoundUp(e.SmallestDelta)
	switch risk, trials := safest.risk[row], j.trials; {
	case why.Alone[row] <= c.Delta:
		e.Cause = "it can be met alone, but not together with the other constraints; loosen one"
	case risk < 0.9*c.Delta:
		needed := float64(binomial.RunsNeededAt(risk, c.Delta, j.level())) / float64(trials)
		misfit := safest.modelError[row] / (c.Delta - risk)
		shrink := max(needed, misfit*misfit, 1.2)
		e.RunsNeeded = int(min(math.Ceil(float64(j.census.Distinct)*shrink), binomial.Never))
		e.Cause = fmt.Sprintf("the safest law fails about %.2g of the time, but a log worth %d runs of the horizon cannot show that at %g%% confidence; "+
			"more runs would help: about %d in all", risk, trials, 100*j.confidence, e.RunsNeeded)
	case j.lasting != nil:
		e.Cause = fmt.Sprintf("the noise grows with the controls, as a hidden gain or mass would make it, and single steps cannot show whether it lasts; "+
			"if it does, the safest law found fails about %.2g of the time. Longer runs would help", risk)
	case 2*safest.strayed > risk:
		e.Cause = fmt.Sprintf("the safest law found leaves the states that the log covers %.2g of the time; runs that cover more would help", safest.strayed)
	case 2*float64(j.bank.CountLost()) > risk*float64(j.bank.Runs):
		e.Cause = "runs that end before the horizon count as failures, because the log does not show why they ended; if they did not crash, lower the horizon"
	default:
		e.Cause = fmt.Sprintf("even the safest law found fails about %.2g of the time; more of the same runs would not help, but stronger actions or an easier task would", risk)
	}
	return e
}

// level is the confidence at which each law is bounded.
func (j *judge) level() float64 { return 1 - (1-j.confidence)/rivals }

package dp

import (
	"context"
	"errors"
	"slices"

	"example.com/planner/lp"
	"example.com/planner/policy"
)

// mix returns the cheapest mixture of the rated laws whose bounds meet the deltas. Laws
// start without model error, and are confirmed as the linear program turns to them.
func (j *judge) mix(ctx context.Context, ratings []*rating) (*Policy, error) {
	ratings, err := j.usable(ratings)
	if err != nil {
		return nil, err
	}
	for _, r := range ratings {
		if r.modelError == nil {
			j.setBounds(r, make([]float64, len(r.risk)))
		}
	}
	for {
		solution, err := lp.Solve(ctx, j.program(ratings))
		why, infeasible := errors.AsType[*lp.InfeasibleError](err)
		if err != nil && !infeasible {
			return nil, err
		}
		var pending []*rating
		for i, r := range ratings {
			if len(r.risk) > 0 && r.modelError == nil && (slices.Contains(solution.Columns, i) || infeasible && (len(r.risk) > 1 || r.bound[0] == why.Alone[0])) {
				pending = append(pending, r)
			}
		}
		if pending == nil && infeasible {
			return nil, j.explain(why, ratings)
		} else if pending == nil {
			return j.policyOf(solution, ratings), nil
		}
		for _, r := range pending {
			if err := j.confirm(ctx, r); err != nil {
				return nil, err
			}
		}
	}
}

func column(ratings []*rating, of func(r *rating) float64) (values []float64) {
	for _, r := range ratings {
		values = append(values, of(r))
	}
	return values
}

func (j *judge) program(ratings []*rating) lp.Problem {
	p := lp.Problem{Cost: column(ratings, func(r *rating) float64 { return r.cost })}
	for c, constraint := range j.problem.Constraints {
		p.Rows, p.Limits = append(p.Rows, column(ratings, func(r *rating) float64 { return r.bound[c] })), append(p.Limits, constraint.Delta)
	}
	return p
}

func (j *judge) policyOf(solution lp.Solution, ratings []*rating) *Policy {
	p := newPolicy(j.memory)
	p.Confidence, p.Cost = j.confidence, solution.Cost
	for e, i := range solution.Columns {
		p.entries = append(p.entries, entry{solution.Weights[e], ratings[i].law})
	}
	for c, constraint := range j.problem.Constraints {
		p.Constraints = append(p.Constraints, policy.Constraint{
			Name: constraint.Name, Delta: constraint.Delta, RiskBound: &solution.Rows[c], Price: solution.Duals[c],
			Risk: solution.Mix(column(ratings, func(r *rating) float64 { return r.risk[c] })),
		})
	}
	return p
}

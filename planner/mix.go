package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/planner/lp"
	"example.com/planner/policy"
	"example.com/planner/problem"
)

// mix solves the linear program over the finalists, and fills in the result.
func (m *Model) mix(ctx context.Context, r *Result, rated []*candidate) error {
	program := lp.Problem{Rows: make([][]float64, len(r.Problem.Constraints)), Limits: deltas(r.Problem)}
	var finalists []*candidate
	r.Ratings = make([]Rating, len(rated))
	for i, c := range rated {
		r.Ratings[i] = Rating{Candidate: c.id, Cost: c.cost(), Risk: make([]float64, len(program.Rows)), Replays: c.tally.Runs, Bound: c.bound}
		for k := range program.Rows {
			r.Ratings[i].Risk[k] = c.risk(k)
		}
		if c.bound != nil {
			finalists, program.Cost = append(finalists, c), append(program.Cost, c.cost())
			for k, bound := range c.bound {
				program.Rows[k] = append(program.Rows[k], bound)
			}
		}
	}
	if len(finalists) == 0 {
		if r.SetAside.UndefinedCost == r.Candidates {
			return errors.New("the cost is NaN or infinite for every candidate: look in it for a division by zero, or a log or root of a negative number")
		}
		if m.options.Candidates == nil && r.SetAside.OutsideData == r.Candidates {
			return r.decline("replays of even the logged controls leave the logged states, so the start is unlike the runs or no model found fits them well enough; " +
				"more runs may not help, but a shorter horizon may, or leaving out states that jump or spike and that the task does not need")
		}
		return r.decline("every candidate was set aside; other candidates would help, or runs that are more like these")
	}
	confidence := m.options.Confidence
	if m.fit.Estimator == Direct {
		confidence = 0
	}
	solution, err := lp.Solve(ctx, program)
	if why, infeasible := errors.AsType[*lp.InfeasibleError](err); infeasible {
		return r.explain(why, confidence)
	} else if err != nil {
		return err
	}
	r.Policy, err = m.policyOf(r.Problem, finalists, solution)
	return err
}

func (m *Model) policyOf(p *problem.Problem, finalists []*candidate, solution lp.Solution) (*policy.Mixed, error) {
	mixed := &policy.Mixed{
		Format: policy.Format, Controls: p.Controls, Estimator: string(m.fit.Estimator), Confidence: m.options.Confidence,
		Basis: policy.EstimatedFromLogs, Cost: solution.Cost, Constraints: make([]policy.Constraint, len(p.Constraints)),
	}
	for k, c := range p.Constraints {
		mixed.Constraints[k] = policy.Constraint{Name: c.Name, Delta: c.Delta, Price: solution.Duals[k]}
		if m.fit.Estimator != Direct {
			mixed.Constraints[k].RiskBound = &solution.Rows[k]
		}
	}
	for i, column := range solution.Columns {
		c := finalists[column]
		entry := policy.Entry{Weight: solution.Weights[i], U: slices.Collect(slices.Chunk(c.Plan, len(p.Controls)))}
		if c.id != nil {
			entry.Candidate = c.id.Value()
		}
		mixed.Mixture = append(mixed.Mixture, entry)
		for k := range mixed.Constraints {
			mixed.Constraints[k].Risk = min(mixed.Constraints[k].Risk+entry.Weight*c.risk(k), solution.Rows[k])
		}
	}
	slices.SortStableFunc(mixed.Mixture, func(a, b policy.Entry) int { return cmp.Compare(b.Weight, a.Weight) })
	if p.HasFuncs() {
		return mixed, nil
	}
	var err error
	mixed.Problem, err = p.YAML()
	return mixed, err
}

func deltas(p *problem.Problem) []float64 {
	limits := make([]float64, len(p.Constraints))
	for k, c := range p.Constraints {
		limits[k] = c.Delta
	}
	return limits
}

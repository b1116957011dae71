package planner

import (
	"context"
	"errors"
	"slices"

	"example.com/planner/internal/binomial"
	"example.com/planner/lp"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/problem"
)

// Plan returns the cheapest mixture of candidates whose risk bounds meet the
// problem's deltas. If there is none, the error is an *InfeasibleError.
func (m *Model) Plan(ctx context.Context, p *problem.Problem) (*Result, error) {
	r, err := m.plan(ctx, p)
	if _, declined := errors.AsType[*InfeasibleError](err); declined && m.mayUseWholePaths(r) {
		return m.planByWholePaths(ctx, p, r, err)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// plan is Plan with this model alone. With a refusal, it also returns the evidence so far.
func (m *Model) plan(ctx context.Context, p *problem.Problem) (*Result, error) {
	r, err := m.newResult(p)
	if err != nil {
		return nil, err
	}
	plans, err := m.plans(r)
	if err != nil {
		return nil, err
	}
	if m.estimator == Direct {
		return r, m.planDirect(ctx, r, plans)
	}
	return r, m.planByReplay(ctx, r, plans)
}

func (m *Model) newResult(p *problem.Problem) (*Result, error) {
	p, err := m.resolve(p)
	if err != nil {
		return nil, err
	}
	r := &Result{Problem: p, Findings: slices.Clone(m.checks.Findings)}
	r.Runs = RunCounts{Logged: m.census.Logged, Distinct: m.census.Distinct, Independent: m.scaleUp(m.runs.Len())}
	if m.learned != nil {
		traits := m.learned.Traits()
		r.Model, r.Feedback = traits.Summary, traits.Feedback
	}
	return r, nil
}

func (m *Model) planByReplay(ctx context.Context, r *Result, plans []rating.Candidate) error {
	s, err := m.newSetting(ctx, r)
	if err != nil {
		return err
	}
	if err := s.appoint(ctx); err != nil {
		return err
	}
	finalists, err := s.finalists(ctx, plans, s.firstAim())
	if err != nil {
		return err
	}
	solution, why, err := mix(ctx, finalists, rating.Deltas(s.task.Problem))
	// The safest candidates decide, so that a delta that they can meet is never declined.
	if why != nil && len(finalists) > 0 && s.firstAim() == cheapest {
		finalists, err = s.finalists(ctx, plans, safest)
		if err != nil {
			return err
		}
		solution, why, err = mix(ctx, finalists, rating.Deltas(s.task.Problem))
	}
	if err != nil {
		return err
	}
	if why != nil {
		return s.explain(ctx, why, finalists)
	}
	return s.adopt(ctx, finalists, solution)
}

// firstAim skips the search for the cheapest where the runs are too few for any bound to meet a delta.
// That search would go on to its limit, and a refusal only needs the safest.
func (s *setting) firstAim() aim {
	delta := strictest(s.result.Problem)
	if delta < 1 && s.result.Runs.Independent < binomial.RunsNeeded(delta, s.options.Confidence) {
		return safest
	}
	return cheapest
}

// finalists has candidates proposed and rated, and returns those that a policy may be mixed from.
func (s *setting) finalists(ctx context.Context, plans []rating.Candidate, aim aim) ([]*rating.Rating, error) {
	candidates, err := s.propose(ctx, plans, aim)
	if err != nil {
		return nil, err
	}
	rate := s.judge.Race
	switch {
	case s.result.Problem.Ongoing:
		rate = s.rateOngoing
	case aim == safest:
		rate = s.judge.Safest
	}
	verdict, err := rate(ctx, candidates)
	if err != nil {
		return nil, err
	}
	if aim == s.firstAim() {
		s.record(verdict)
	}
	finalists := rating.Finalists(verdict.Ratings)
	if s.result.Problem.Ongoing && len(finalists) > 0 {
		return s.soleLaw(finalists), nil
	}
	return finalists, nil
}

// mix solves the linear program, or says why it has no solution. With no finalists, that is an empty error.
func mix(ctx context.Context, finalists []*rating.Rating, limits []float64) (lp.Solution, *lp.InfeasibleError, error) {
	if len(finalists) == 0 {
		return lp.Solution{}, &lp.InfeasibleError{}, nil
	}
	solution, err := rating.Mix(ctx, finalists, limits)
	if why, infeasible := errors.AsType[*lp.InfeasibleError](err); infeasible {
		return solution, why, nil
	}
	return solution, nil, err
}

// record notes in the result what became of each candidate.
func (s *setting) record(verdict rating.Verdict) {
	r := s.result
	r.Multiplicity = verdict.Multiplicity
	for _, c := range verdict.Ratings {
		r.add(c, s.task.Problem.Horizon/r.Problem.Horizon)
	}
}

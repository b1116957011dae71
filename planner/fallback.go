package planner

import (
	"cmp"
	"context"

	"example.com/planner/problem"
)

// clearlyBetter is the most that the whole paths' error on held-out runs may be, over that of the steps.
const clearlyBetter = 0.9

// mayUseWholePaths reports whether Auto may turn to the residual estimator, which is valid only for
// plans, and only from separate runs of one length whose controls did not answer the noise.
func (m *Model) mayUseWholePaths(r *Result) bool {
	o, horizon := m.options, r.Problem.Horizon
	return o.Estimator == Auto && m.estimator == Stepwise && !o.ClosedLoop && o.History == nil &&
		r.Backtest != nil && !r.Feedback.Detected && m.checks.Of(Confounded) == nil && m.checks.Of(NotIdentified) == nil &&
		m.runs.Recordings == nil && len(r.Problem.Exogenous) == 0 && len(m.runs.Complete(horizon)) == m.runs.Len()
}

// wholePaths fits the residual estimator to the runs in memory.
func (m *Model) wholePaths(ctx context.Context, horizon int) (*Model, error) {
	o := m.options
	o.Estimator, o.Mapper = Residual, nil
	return fit(ctx, m.held.Runs().Head(horizon), o, horizon)
}

// planByWholePaths is the second try, after the steps have given a refusal. Errors of single steps add up along a
// path, and a few runs of a real plant may be predicted better as wholes. It counts only if they clearly are.
func (m *Model) planByWholePaths(
	ctx context.Context, p *problem.Problem, bySteps *Result, refusal error,
) (*Result, error) {
	whole, err := m.wholePaths(ctx, bySteps.Problem.Horizon)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), refusal)
	}
	r, err := whole.plan(ctx, p)
	if r == nil || r.Backtest == nil {
		return nil, cmp.Or(ctx.Err(), refusal)
	}
	ratio := r.Backtest.Typical() / bySteps.Backtest.Typical()
	if !(ratio < clearlyBetter) {
		return nil, refusal
	}
	if err != nil {
		return nil, err
	}
	r.note("whole paths were used, since their error on held-out runs is %.0f%% of that of single steps", 100*ratio)
	return r, nil
}

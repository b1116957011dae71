package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/binomial"
	"example.com/planner/lp"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Plan returns the cheapest mixture of the candidates whose risk bounds meet the
// problem's deltas. If there is none, the error is an *InfeasibleError.
func (m *Model) Plan(ctx context.Context, p *problem.Problem) (*Result, error) {
	p, err := m.resolve(p)
	if err != nil {
		return nil, err
	}
	f := &m.fit
	r := &Result{Problem: p, Reason: f.Reason, Feedback: f.Feedback, Runs: RunCounts{Logged: f.Census.Logged, Distinct: f.Census.Distinct}}
	r.Runs.Short = m.scaleUp(f.Runs.Len() - len(f.Runs.Complete(p.Horizon)))
	candidates, err := m.candidates(r)
	if err != nil {
		return nil, err
	}
	if f.Estimator == Direct {
		err = m.planDirect(ctx, r, candidates)
	} else {
		err = m.planByReplay(ctx, r, candidates)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// scaleUp turns a count among the runs in memory into one among all runs.
func (m *Model) scaleUp(count int) int {
	return int(math.Round(float64(count) * float64(m.fit.Census.Distinct) / float64(m.fit.Runs.Len())))
}

// candidate is a plan, and what is known of it so far.
type candidate struct {
	replay.Case
	// id is nil for a plan that the planner made itself.
	id *trajectory.ID
	// unfit, if set, counts the cause for which the candidate is set aside.
	unfit *int

	tally replay.Tally
	// promise is the candidate's value when it was last ranked.
	promise float64
	// The rest is set for finalists only, for each constraint.
	modelError, local, bound []float64
}

// candidates returns the distinct plans on offer, less those outside the problem's bounds.
func (m *Model) candidates(r *Result) ([]*candidate, error) {
	p, plans := r.Problem, m.options.Candidates
	if plans == nil {
		if plans = m.fit.Runs.Set; m.mapper != nil {
			r.Notes = append(r.Notes, fmt.Sprintf("the candidates are the controls of %d runs drawn at random from the log", plans.Len()))
		}
	}
	plans, err := sample.Narrow(plans.Plans(), "candidates", nil, p.Controls, p.Horizon)
	if err != nil {
		return nil, err
	}
	start, list := p.StartState(), sample.FirstOfEach(plans)
	bounds := make([]problem.Interval, len(p.Controls))
	for k, name := range p.Controls {
		bounds[k] = p.Bound(name)
	}
	all := make([]candidate, 0, len(list))
	for _, run := range list {
		if plans.Length(run) < p.Horizon {
			continue
		}
		c := candidate{Case: replay.Case{Start: start, Plan: replay.PlanOf(plans, run, p.Horizon)}, id: &plans.IDs[run]}
		for at, u := range c.Plan {
			bound := bounds[at%len(bounds)]
			if math.IsNaN(u) || math.IsInf(u, 0) {
				return nil, fmt.Errorf("candidate %s has %g for %s at step %d: correct that value", c.id, u, p.Controls[at%len(bounds)], at/len(bounds))
			} else if u < bound[0] || u > bound[1] {
				c.unfit = &r.SetAside.OutsideBounds
			}
		}
		all = append(all, c)
	}
	if r.Candidates = len(all); len(all) == 0 {
		return nil, fmt.Errorf("no candidate lasts for the horizon of %d steps: lower it, or offer longer candidates", p.Horizon)
	}
	candidates := make([]*candidate, len(all))
	for i := range all {
		candidates[i] = &all[i]
	}
	return dropUnfit(candidates), nil
}

// dropUnfit removes the candidates that are set aside, and counts them.
func dropUnfit(candidates []*candidate) []*candidate {
	return slices.DeleteFunc(candidates, func(c *candidate) bool {
		if c.unfit != nil {
			*c.unfit++
		}
		return c.unfit != nil
	})
}

func (m *Model) planByReplay(ctx context.Context, r *Result, candidates []*candidate) error {
	race, err := m.runRace(ctx, r, candidates)
	if err != nil {
		return err
	}
	if m.options.Refine {
		return m.refine(ctx, r, race)
	}
	return m.mix(ctx, r, race.field)
}

// runRace rates the candidates, and bounds those that could be in the mixture.
func (m *Model) runRace(ctx context.Context, r *Result, candidates []*candidate) (*race, error) {
	if err := m.admit(r); err != nil {
		return nil, err
	}
	f := &m.fit
	bank, err := replay.NewBank(ctx, f.Records, f.Runs.Set, r.Problem)
	if err != nil {
		return nil, err
	}
	r.Runs.Lost = m.scaleUp(bank.CountLost())
	race := &race{Model: m, result: r, scan: replay.NewScan(f.replayer(), r.Problem, nil), bank: bank}
	if r.Backtests, err = race.backtest(ctx); err != nil {
		return nil, err
	}
	if err := race.enter(ctx, candidates); err != nil {
		return nil, err
	}
	if err := race.run(ctx); err != nil {
		return nil, err
	}
	r.Rivals = race.rivals
	return race, nil
}

// admit declines a problem that the fit cannot speak to at all.
func (m *Model) admit(r *Result) error {
	f, p := &m.fit, r.Problem
	if f.Records == nil {
		e := r.decline("%d distinct runs are too few to learn from; more runs are needed: at least %d", r.Runs.Distinct, sample.Folds)
		if e.RunsNeeded = sample.Folds; e.Delta > 0 && binomial.RunsNeeded(e.Delta, m.options.Confidence) > sample.Folds {
			e.tooFew(m.options.Confidence)
		}
		return e
	}
	if f.Estimator == Residual && f.Feedback.Detected {
		return r.decline("%s, which makes the residual estimator understate risk; more runs would not help, but the stepwise estimator would", f.Feedback)
	}
	atFirst, start := f.Stepwise == nil || !f.Stepwise.Markov(), p.StartState()
	if k := f.Domain.Uncovered(start, atFirst); k >= 0 {
		logged, where := f.Domain.States[k], "runs cover"
		if atFirst {
			logged, where = f.Domain.Starts[k], "runs start at"
		}
		return r.decline("the start is outside the data's support: %s is %g, and the %s %.6g to %.6g; more runs would help only from near that start",
			p.States[k], start[k], where, logged.Lo, logged.Hi)
	}
	return nil
}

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

func (c *candidate) cost() float64 { return c.tally.Cost / float64(c.tally.Runs) }

func (c *candidate) risk(constraint int) float64 {
	return c.tally.Fails[constraint] / float64(c.tally.Runs)
}

func deltas(p *problem.Problem) []float64 {
	limits := make([]float64, len(p.Constraints))
	for k, c := range p.Constraints {
		limits[k] = c.Delta
	}
	return limits
}

// Paths returns what the model expects of a control sequence: its replays from the
// problem's start, with the luck of up to count logged runs.
func (m *Model) Paths(ctx context.Context, p *problem.Problem, u policy.Sequence, count int) (*trajectory.Set, error) {
	p, err := m.resolve(p)
	if err != nil {
		return nil, err
	}
	f, plan := &m.fit, slices.Concat(u...)
	if f.Records == nil {
		return nil, fmt.Errorf("the %s estimator predicts no paths from these runs", f.Estimator)
	}
	if len(u) != p.Horizon || len(plan) != p.Horizon*len(p.Controls) || count < 1 {
		return nil, fmt.Errorf("paths need a sequence of %d steps of %d controls, and a positive count", p.Horizon, len(p.Controls))
	}
	return replay.NewScan(f.replayer(), p, nil).Paths(ctx, replay.Case{Start: p.StartState(), Plan: plan}, replay.WholeBank(f.Records), min(count, f.Records.Runs))
}

package planner

import (
	"context"
	"errors"
	"slices"

	"example.com/planner/embed"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/wholerun"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// direct is the published estimator. It replays nothing, so it stands beside the pipeline, and promises nothing.
type direct struct {
	*wholerun.Direct
	// factored is its Gram matrix, unless the log is streamed.
	factored embed.Embedding
}

func (m *Model) fitDirect(ctx context.Context) (err error) {
	o := m.options
	if m.runs.Len() > embed.DefaultExactLimit { // the centres must not depend on the order of the runs
		m.runs.Set = sample.Sorted(m.runs.Set)
	}
	estimator, inputs := wholerun.NewDirect(m.runs.Set, m.domain, o.Sigma, o.Lambda, o.Seed)
	m.direct = &direct{Direct: estimator}
	if m.stream == nil {
		fit := embed.Options{Kernel: estimator.Basis.Kernel, Lambda: estimator.Lambda, Seed: o.Seed}
		m.direct.factored, err = embed.Fit(ctx, inputs, fit)
	}
	return err
}

// planDirect rates every candidate by the published estimator, with no bound and no test of support.
func (m *Model) planDirect(ctx context.Context, r *Result, plans []rating.Candidate) error {
	p := r.Problem
	if len(p.Exogenous) > 0 || m.options.History != nil {
		return errors.New("the direct estimator knows no exogenous signals and no history: use another")
	}
	r.Model = "success itself, given the start and the plan"
	r.Runs.Short = m.scaleUp(m.runs.Len() - len(m.runs.Complete(p.Horizon)))
	r.Runs.Lost = r.Runs.Short
	m.noteDirect(r)
	if len(plans) == 0 {
		return r.decline(TooRisky, "no candidate keeps to the problem's bounds and rates")
	}
	ratings, err := m.rateDirect(ctx, p, plans)
	if err != nil {
		return err
	}
	for _, c := range ratings {
		r.add(c, 1)
	}
	finalists := rating.Finalists(ratings)
	if len(finalists) == 0 {
		return errUndefinedCost
	}
	solution, why, err := mix(ctx, finalists, rating.Deltas(p))
	if err != nil {
		return err
	}
	if why != nil {
		e, safest := r.blame(p, why, finalists)
		return e.tooRisky(safest.Risk[why.Row], "other candidates or an easier task")
	}
	r.Policy, err = m.policyOf(p, finalists, solution, func(entry *policy.Entry, c *rating.Rating) error {
		entry.U = sequenceOf(c.Table, len(p.Controls))
		return nil
	})
	return err
}

func (m *Model) noteDirect(r *Result) {
	bound := embed.GeneralisationBound(r.Runs.Distinct, m.direct.Lambda, 1, 1, m.options.Confidence)
	r.note("the direct estimator has no bound, so the true risk may well exceed delta; "+
		"its published generalisation bound here is %.3g", bound)
	if _, exact := m.direct.factored.(*embed.Exact); exact {
		return
	}
	how := "preconditioned by a part of the log"
	if m.stream != nil {
		how = "with its equations summed over the log and factored whole"
	}
	centres, _ := m.direct.Basis.Centres.Dims()
	r.note("the log is too large for the exact estimator, so a Nyström solve on %d centres stands in, %s", centres, how)
}

// centralStart returns a problem's start, with the mean of the logged starts for each state that it leaves free.
func (m *Model) centralStart(p *problem.Problem) (start []float64) {
	for k, name := range p.States {
		value, fixed := p.Start[name]
		if !fixed {
			value = m.domain.Starts[k].InWindow(m.domain.Starts[k].Mean)
		}
		start = append(start, value)
	}
	return start
}

func (m *Model) rateDirect(
	ctx context.Context, p *problem.Problem, plans []rating.Candidate,
) (ratings []*rating.Rating, err error) {
	mean, err := m.directMean(ctx, p)
	if err != nil {
		return nil, err
	}
	start, attempts := m.centralStart(p), make([]wholerun.Attempt, len(plans))
	controls := trajectory.NewSet(nil, p.Controls, len(plans), p.Horizon)
	for i, c := range plans {
		attempts[i] = wholerun.Attempt{Start: start, Plan: c.Table}
		setPlan(controls, i, c.Table)
	}
	estimates, err := mean.At(ctx, m.direct.Inputs.Of(attempts))
	if err != nil {
		return nil, err
	}
	costs, err := m.direct.CostAlongPath(ctx, controls, p)
	if err != nil {
		return nil, err
	}
	for i, c := range plans {
		row := estimates.RawRowView(i)
		risks := slices.Clip(row[1:])
		for k, success := range risks {
			risks[k] = 1 - min(max(success, 0), 1)
		}
		rated := &rating.Rating{Candidate: c, Replays: 1, Cost: costs[i] + row[0], Risk: risks, Bound: risks}
		if isUndefined(rated.Cost) {
			rated.SetAside = rating.UndefinedCost
		}
		ratings = append(ratings, rated)
	}
	return ratings, nil
}

// setPlan gives one run of a set the controls of a plan.
func setPlan(set *trajectory.Set, run int, plan []float64) {
	for at, u := range plan {
		set.U[at*set.Len()+run] = u
	}
}

func (m *Model) directMean(ctx context.Context, p *problem.Problem) (*embed.Mean, error) {
	if m.direct.factored == nil {
		total, err := m.overShards(ctx, &Task{Estimator: Direct, direct: m.direct.Direct, problem: p})
		if err != nil {
			return nil, err
		}
		return m.direct.Solve(ctx, total.Statistics)
	}
	labels, err := m.direct.Labels(ctx, m.runs.Set, p)
	if err != nil {
		return nil, err
	}
	return m.direct.factored.Mean(ctx, labels)
}

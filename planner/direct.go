package planner

import (
	"context"
	"fmt"
	"slices"

	"example.com/planner/embed"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/wholerun"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

func (m *Model) fitDirect(ctx context.Context) (err error) {
	o := m.options
	if m.fit.Runs.Len() > embed.DefaultExactLimit { // the centres must not depend on the order of the runs
		m.fit.Runs.Set = sample.Sorted(m.fit.Runs.Set)
	}
	direct, inputs := wholerun.NewDirect(m.fit.Runs.Set, m.fit.Domain, o.Sigma, o.Lambda, o.Seed)
	if m.direct = direct; m.mapper == nil {
		m.factored, err = embed.Fit(ctx, inputs, embed.Options{Kernel: direct.Basis.Kernel, Lambda: direct.Lambda, Seed: o.Seed})
	}
	return err
}

// planDirect rates every candidate by the published estimator, with no bound and no check of support.
func (m *Model) planDirect(ctx context.Context, r *Result, candidates []*candidate) error {
	p := r.Problem
	r.Runs.Lost = r.Runs.Short
	r.Notes = append(r.Notes, fmt.Sprintf("the direct estimator has no bound, so the true risk may well exceed delta; its published generalisation bound here is %.3g",
		embed.GeneralisationBound(r.Runs.Distinct, m.direct.Lambda, 1, 1, m.options.Confidence)))
	if _, exact := m.factored.(*embed.Exact); !exact {
		how := "preconditioned by a part of the log"
		if m.mapper != nil {
			how = "with its equations summed over the log and factored whole"
		}
		r.Notes = append(r.Notes, fmt.Sprintf("the log is too large for the exact estimator, so a Nyström solve on %d centres stands in, %s", m.direct.Basis.Centres.RawMatrix().Rows, how))
	}
	if len(candidates) == 0 {
		return m.mix(ctx, r, nil)
	}
	mean, err := m.directMean(ctx, p)
	if err != nil {
		return err
	}
	estimates, err := mean.At(ctx, m.direct.Inputs.Of(casesOf(candidates)))
	if err != nil {
		return err
	}
	plans := trajectory.NewSet(nil, p.Controls, len(candidates), p.Horizon)
	for i, c := range candidates {
		for at, u := range c.Plan {
			plans.U[at*len(candidates)+i] = u
		}
	}
	costs, err := m.direct.CostAlongPath(ctx, plans, p)
	if err != nil {
		return err
	}
	for i, c := range candidates {
		row := estimates.RawRowView(i)
		for k, success := range row[1:] {
			row[1+k] = 1 - min(max(success, 0), 1)
		}
		c.tally, c.bound = replay.Tally{Runs: 1, Cost: costs[i] + row[0], Fails: row[1:]}, slices.Clip(row[1:])
		if c.costUndefined() {
			c.unfit = &r.SetAside.UndefinedCost
		}
	}
	return m.mix(ctx, r, dropUnfit(candidates))
}

func (m *Model) directMean(ctx context.Context, p *problem.Problem) (*embed.Mean, error) {
	if m.mapper != nil {
		sums, err := m.mapper.Map(ctx, &Task{task{Direct: m.direct, Problem: p}})
		if err != nil {
			return nil, err
		}
		return m.direct.Basis.Solve(ctx, sums.sums.Statistics, m.direct.Lambda)
	}
	labels, err := m.direct.Labels(ctx, m.fit.Runs.Set, p)
	if err != nil {
		return nil, err
	}
	return m.factored.Mean(ctx, labels)
}

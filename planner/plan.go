package planner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/binomial"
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

// planByReplay plans, unless the log has many spikes. It names a few only if it must decline anyway.
func (m *Model) planByReplay(ctx context.Context, r *Result, candidates []*candidate) error {
	spikes := m.fit.Domain.FindSpikes(m.fit.Runs.Set)
	if spikes.Many() {
		return r.decline("%s", spikes)
	}
	err := m.raceAndMix(ctx, r, candidates)
	if refusal, declined := errors.AsType[*InfeasibleError](err); declined && spikes != nil {
		refusal.Cause += ". But " + spikes.String()
	}
	return err
}

func (m *Model) raceAndMix(ctx context.Context, r *Result, candidates []*candidate) error {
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
	return race, race.offset(ctx)
}

// admit declines a problem that the fit cannot speak to at all.
func (m *Model) admit(r *Result) error {
	f, p := &m.fit, r.Problem
	if f.Records == nil {
		e := r.decline("%d usable runs are too few to learn from; more runs are needed: at least %d", len(f.Runs.Complete(m.stepsNeeded())), sample.Folds)
		if e.RunsNeeded = sample.Folds; e.Delta > 0 && binomial.RunsNeeded(e.Delta, m.options.Confidence) > max(sample.Folds, r.Runs.Distinct) {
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

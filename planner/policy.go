package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/internal/score"
	"example.com/planner/lp"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// policyOf returns a mixture of finalists as a policy. complete fills in each entry but its weight and name.
func (m *Model) policyOf(
	p *problem.Problem, finalists []*rating.Rating, solution lp.Solution,
	complete func(*policy.Entry, *rating.Rating) error,
) (*policy.Mixed, error) {
	periods := m.periods(p)
	mixed := &policy.Mixed{
		States: p.States, Controls: p.Controls, From: m.startWords(p), Estimator: string(m.estimator),
		Confidence: m.options.Confidence, Basis: policy.EstimatedFromLogs, Cost: solution.Cost / float64(periods),
		Format: policy.Format,
	}
	risks := make([]float64, len(solution.Rows))
	for i, column := range solution.Columns {
		c, entry := finalists[column], policy.Entry{Weight: solution.Weights[i]}
		if c.ID != nil {
			entry.Candidate = c.ID.Value()
		}
		if err := complete(&entry, c); err != nil {
			return nil, err
		}
		mixed.Mixture = append(mixed.Mixture, entry)
		simd.Axpy(risks, entry.Weight, c.Risk)
	}
	slices.SortStableFunc(mixed.Mixture, func(a, b policy.Entry) int { return cmp.Compare(b.Weight, a.Weight) })
	risks, bounds := worstPeriod(risks, periods), worstPeriod(solution.Rows, periods)
	for k, c := range p.Constraints {
		rated := policy.Constraint{Name: c.Name, Delta: c.Delta, Risk: min(risks[k], bounds[k])}
		for period := range periods {
			rated.Price += solution.Duals[period*len(p.Constraints)+k] / float64(periods)
		}
		if m.estimator != Direct {
			rated.RiskBound = &bounds[k]
		}
		mixed.Constraints = append(mixed.Constraints, rated)
	}
	if p.HasFuncs() {
		return mixed, nil
	}
	var err error
	mixed.Problem, err = p.YAML()
	return mixed, err
}

func sequenceOf(table []float64, controls int) policy.Sequence {
	return slices.Collect(slices.Chunk(table, controls))
}

// adopt makes a mixture of finalists the result's policy.
func (s *setting) adopt(ctx context.Context, finalists []*rating.Rating, solution lp.Solution) (err error) {
	p := s.result.Problem
	mixed, err := s.policyOf(p, finalists, solution, func(entry *policy.Entry, c *rating.Rating) (err error) {
		if c.Law == nil {
			entry.U = sequenceOf(c.Table, len(p.Controls))
			entry.Envelope, err = s.envelope(ctx, c.Table)
			return err
		}
		table := c.Table
		if p.Ongoing {
			table = table[:c.Law.Row]
		}
		shape := law.Shape{States: len(p.States), Exogenous: len(p.Exogenous), Preview: p.Preview, Row: c.Law.Row}
		entry.Law, err = law.Compile(c.Law.Body, shape, table)
		return err
	})
	if err != nil {
		return err
	}
	for _, row := range s.scenarios.Rows(s.scenarios.Start) {
		lo, hi := simd.MinMax(row)
		mixed.Starts = append(mixed.Starts, [2]float64{lo, hi})
	}
	if s.options.ClosedLoop {
		s.describeLaws(mixed)
	}
	s.result.Policy = mixed
	return nil
}

func (s *setting) describeLaws(mixed *policy.Mixed) {
	p := s.result.Problem
	mixed.Exogenous, mixed.Preview, mixed.Steps, mixed.Ongoing = p.Exogenous, p.Preview, p.Horizon, p.Ongoing
	allowed, _ := s.Region.Allow(p)
	for k, a := range allowed {
		limits := [2]float64(a.Interval)
		if o := s.options.DP; o != nil {
			for _, action := range o.Actions {
				limits = [2]float64{min(limits[0], action[k]), max(limits[1], action[k])}
			}
		}
		mixed.Limits = append(mixed.Limits, limits)
	}
}

// envelope returns, for each step and state, a range that a plan's runs leave only if the plant is not as it was rated.
func (s *setting) envelope(ctx context.Context, plan []float64) (envelope [][][2]float64, err error) {
	// The margin is leeway of the replays' range, plus least of the state's spread.
	const replays, leeway, least = 256, 0.75, 0.05
	runs, _, err := s.judge.Scan(nil).Paths(ctx, model.Case{Table: plan}, s.scenarios, min(replays, s.scenarios.Count))
	if err != nil {
		return nil, err
	}
	for t := range runs.Steps {
		var ranges [][2]float64
		for k, state := range s.domain.States {
			lo, hi := simd.MinMax(runs.State(t, k))
			margin := leeway*(hi-lo) + least*s.Region.Axes[k].Unit + state.Period
			if isUndefined(margin) {
				return nil, nil
			}
			ranges = append(ranges, [2]float64{lo - margin, hi + margin})
		}
		envelope = append(envelope, ranges)
	}
	return envelope, nil
}

// candidatesOf returns the entries of a policy as candidates for a problem, whose variables may be in another order.
func candidatesOf(mixed *policy.Mixed, p *problem.Problem) (candidates []rating.Candidate, err error) {
	if err := mixed.Validate(); err != nil {
		return nil, err
	}
	if p.Horizon > mixed.Horizon() && !mixed.Ongoing {
		return nil, fmt.Errorf("the horizon is %d but the policy has only %d steps: lower it", p.Horizon, mixed.Horizon())
	}
	controls, err := score.Columns("control", p.Controls, mixed.Controls)
	if mixed.Closed() {
		_, statesErr := score.Columns("state", mixed.States, p.States)
		_, signalsErr := score.Columns("exogenous signal", mixed.Exogenous, p.Exogenous)
		err = cmp.Or(err, statesErr, signalsErr)
		if mixed.Preview > p.Preview {
			err = errors.New("it sees further ahead than the problem's preview")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the policy does not suit the problem: %w", err)
	}
	for _, entry := range mixed.Mixture {
		if entry.Law != nil {
			candidates = append(candidates, lawCandidate(mixed, entry.Law, p))
			continue
		}
		var c rating.Candidate
		for _, row := range entry.U[:p.Horizon] {
			for _, k := range controls {
				c.Table = append(c.Table, row[k])
			}
		}
		candidates = append(candidates, c)
	}
	return candidates, nil
}

func lawCandidate(mixed *policy.Mixed, stored *policy.Law, p *problem.Problem) rating.Candidate {
	body, shape, table := law.BodyOf(stored)
	if len(table) == shape.Row {
		table = slices.Repeat(table, p.Horizon)
	}
	renamed := func(g *vexpr.Graph, in law.Inputs) ([]vexpr.Node, vexpr.Node) {
		own := law.Inputs{States: score.Pick(in.States, p.States, mixed.States), Row: in.Row}
		for _, signals := range in.Exogenous[:mixed.Preview+1] {
			own.Exogenous = append(own.Exogenous, score.Pick(signals, p.Exogenous, mixed.Exogenous))
		}
		u, outside := body(g, own)
		return score.Pick(u, mixed.Controls, p.Controls), outside
	}
	return rating.Candidate{Law: &replay.Law{Body: renamed, Row: shape.Row}, Table: table}
}

// estimating returns the setting of a problem for estimates that promise nothing: it has the scenarios as
// logged, and no judge.
func (m *Model) estimating(ctx context.Context, p *problem.Problem) (*setting, error) {
	p = p.Clone()
	p.Ongoing = false
	r, err := m.newResult(p)
	if err != nil {
		return nil, err
	}
	if m.estimator == Direct {
		return nil, fmt.Errorf("the %s estimator predicts no paths: use another", Direct)
	}
	s, err := m.newSetting(ctx, r)
	if err != nil {
		return nil, err
	}
	s.scenarios, err = s.situate(ctx, s.task, s.own, s.runs, replay.Fresh)
	return s, err
}

// Paths returns what the model expects of each entry of a policy: its replays from the
// problem's start, with the noise of up to count logged runs.
func (m *Model) Paths(
	ctx context.Context, p *problem.Problem, mixed *policy.Mixed, count int,
) (paths []*trajectory.Set, err error) {
	if m.estimator == Stepwise && mixed.Estimator == string(Residual) && mixed.Horizon() <= m.held.Steps() {
		m, err = m.wholePaths(ctx, mixed.Horizon())
		if err != nil {
			return nil, err
		}
	}
	s, err := m.estimating(ctx, p)
	if err != nil {
		return nil, err
	}
	candidates, err := candidatesOf(mixed, s.task.Problem)
	if err != nil {
		return nil, err
	}
	for _, c := range candidates {
		replays := min(max(count, 1), s.scenarios.Count)
		runs, _, err := s.task.NewScan(c.Law).Paths(ctx, model.Case{Table: c.Table}, s.scenarios, replays)
		if err != nil {
			return nil, err
		}
		paths = append(paths, runs)
	}
	return paths, nil
}

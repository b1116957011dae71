package planner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/dp"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/search"
	"example.com/planner/problem"
)

// plans returns the distinct plans on offer, less those outside the problem's limits. A search needs none.
func (m *Model) plans(r *Result) ([]rating.Candidate, error) {
	p, offered := r.Problem, m.options.Candidates
	if offered == nil {
		offered = m.runs.Named()
		if m.stream != nil {
			r.note("the candidates are the controls of %d runs drawn at random from the log", offered.Len())
		}
	}
	offered = offered.Plans().Head(min(p.Horizon, offered.Steps))
	offered, err := sample.Narrow(offered, "candidates", sample.Columns{Controls: p.Controls})
	if err != nil {
		return nil, err
	}
	limits := m.limitsOf(p)
	var plans []rating.Candidate
	for _, run := range sample.FirstOfEach(offered) {
		if offered.Length(run) < p.Horizon {
			continue
		}
		c := rating.Candidate{Table: sample.Plan(offered, run, p.Horizon), ID: &offered.IDs[run]}
		if at := slices.IndexFunc(c.Table, isUndefined); at >= 0 {
			control, step := p.Controls[at%len(p.Controls)], at/len(p.Controls)
			return nil, fmt.Errorf("candidate %s has %g for %s at step %d: correct that value", c.ID, c.Table[at], control, step)
		}
		r.Candidates++
		if limits.allow(c.Table) {
			plans = append(plans, c)
		} else {
			r.SetAside.OutsideBounds++
		}
	}
	if m.options.ClosedLoop { // they only start a search
		r.Candidates, r.SetAside = 0, SetAside{}
	}
	searches := m.options.Refine || m.options.ClosedLoop
	if r.Candidates == 0 && !searches && (m.runs.Recordings == nil || m.options.Candidates != nil) {
		return nil, fmt.Errorf("the horizon is %d but no candidate has so many steps: lower it, or offer longer candidates",
			p.Horizon)
	}
	return plans, nil
}

func isUndefined(v float64) bool { return math.IsNaN(v - v) }

// limits are a problem's bounds and rates, by control. last holds the controls before the first step, or is nil.
type limits struct {
	bounds, rates []problem.Interval
	last          []float64
}

func (m *Model) limitsOf(p *problem.Problem) (l limits) {
	for _, name := range p.Controls {
		l.bounds, l.rates = append(l.bounds, p.Bound(name)), append(l.rates, p.Rate(name))
	}
	if m.options.History != nil {
		history, _ := m.narrowHistory(m.options.History) // resolve has checked it
		for k := 0; k < len(p.Controls) && history.Steps > 0; k++ {
			l.last = append(l.last, history.Control(history.Steps-1, k)[0])
		}
	}
	return l
}

func (l limits) allow(plan []float64) bool {
	last := l.last
	for step := range slices.Chunk(plan, len(l.bounds)) {
		for k, u := range step {
			if u < l.bounds[k][0] || u > l.bounds[k][1] {
				return false
			}
			const rounding = 1 + 1e-12 // a logged rate limit is kept only to that
			if last != nil && (u-last[k] < rounding*l.rates[k][0] || u-last[k] > rounding*l.rates[k][1]) {
				return false
			}
		}
		last = step
	}
	return true
}

// aim is what a search is for.
type aim bool

// A search for the safest candidates does not look at the deltas, so a refusal's advice holds when it is followed.
const cheapest, safest aim = false, true

// propose returns the candidates: the plans on offer, and whatever the searches that were asked for add.
// Laws replace plans.
func (s *setting) propose(ctx context.Context, plans []rating.Candidate, aim aim) ([]rating.Candidate, error) {
	o := s.options
	if !o.Refine && !o.ClosedLoop {
		return plans, nil
	}
	setup, err := s.searchSetup(plans, s.judge.Evidence(true))
	if err != nil {
		return nil, err
	}
	if aim == safest {
		const rarely = 0.002
		simd.Fill(setup.Targets, rarely)
	}
	var proposer search.Proposer = search.Refine
	if o.ClosedLoop {
		proposer, plans = search.Feedback, nil
	}
	if options := o.DP; options != nil {
		if err := checkActions(options.Actions, s.result.Problem); err != nil {
			return nil, err
		}
		proposer = dp.Proposer(dp.Options{
			Actions: options.Actions, Greedy: options.Greedy, Rounds: cmp.Or(options.Rounds, DefaultRounds), Logged: s.logged,
		})
	}
	proposed, err := proposer(ctx, setup)
	if aim == s.firstAim() {
		s.result.Proposed = len(proposed)
		s.result.Candidates += len(proposed)
	}
	return slices.Concat(plans, proposed), err
}

// searchSetup shows a search the model, and blends of its scenarios. It aims at risks that some evidence can bound.
func (s *setting) searchSetup(plans []rating.Candidate, evidence rating.Evidence) (*search.Setup, error) {
	p := s.task.Problem
	allowed, ok := s.Region.Allow(p)
	if !ok {
		return nil, s.result.declineBounds()
	}
	setup := &search.Setup{
		Task: s.task, Runs: s.runs, Allowed: allowed, Ongoing: p.Ongoing, Seed: s.Seed,
		Pool: search.Blend(s.judge.Readings, s.domain.Periods(), s.Seed),
	}
	for _, i := range rng.New(s.Seed, "seeds").Perm(len(plans)) {
		if !p.Ongoing {
			setup.Plans = append(setup.Plans, plans[i].Table)
		}
	}
	for t := 0; t < p.Horizon && len(s.options.Warm) > 0; t++ {
		row := s.options.Warm[min(t, len(s.options.Warm)-1)]
		if len(row) != len(p.Controls) || slices.ContainsFunc(row, isUndefined) {
			return nil, fmt.Errorf("a row of the warm start is %v: it must be a number for each of %v", row, p.Controls)
		}
		setup.Warm = append(setup.Warm, row...)
	}
	lost := float64(s.result.Runs.Lost) / float64(s.result.Runs.Distinct)
	for _, c := range p.Constraints {
		const expectedMultiplicity, expectedError, leastShare = 2, 0.2, 0.05 // the last two are shares of delta
		evidence.Multiplicity, evidence.ModelError = expectedMultiplicity, expectedError*c.Delta
		setup.Targets = append(setup.Targets, max(rating.Allowed(c.Delta, evidence)-lost, leastShare*c.Delta, 1e-9))
	}
	return setup, nil
}

func checkActions(actions [][]float64, p *problem.Problem) error {
	if actions != nil && len(actions) == 0 || len(actions) > MaxActions {
		return fmt.Errorf("%d actions are given: give from 1 to %d", len(actions), MaxActions)
	}
	for i, u := range actions {
		if len(u) != len(p.Controls) || slices.ContainsFunc(u, isUndefined) {
			return fmt.Errorf("action %d is %v: it must be a number for each of %v", i+1, u, p.Controls)
		}
		for k, name := range p.Controls {
			if bound := p.Bound(name); u[k] < bound[0] || u[k] > bound[1] {
				return fmt.Errorf("action %d has %s = %v, outside the problem's bounds %v", i+1, name, u[k], bound)
			}
		}
	}
	return nil
}

func (r *Result) declineBounds() error {
	return r.decline(OutsideData, "no logged value of a control is within its bounds; "+
		"widen them, or record runs that keep to them")
}

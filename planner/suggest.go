package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/planner/internal/binomial"
	"example.com/planner/planner/internal/refine"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// MaxSuggestions is the most that one call of Suggest returns.
const MaxSuggestions = 10_000

// suggestReach lets suggestions go beyond the data, by this multiple of what a refined plan may: that is how the data grows.
const suggestReach = 1.4

// Suggestions are control sequences to record next.
type Suggestions struct {
	// Plans holds the controls, numbered from 0 in the order of List. Where few are worth running, they repeat.
	Plans *trajectory.Set `json:"-"`
	// Problem is the problem aimed at, with its start and horizon filled in.
	Problem *problem.Problem `json:"-"`
	List    []Suggestion     `json:"suggestions"`
	// Notes are facts about the suggestions that a user should hear.
	Notes []string `json:"notes,omitempty"`
}

// Suggestion is what the log says of running one plan from the problem's start.
type Suggestion struct {
	Run int `json:"run"`
	// Rated is false if the log cannot speak to the plan. Its cost is then nil, and all its risks are 1.
	Rated bool     `json:"rated"`
	Cost  *float64 `json:"cost"`
	// Risk estimates the chance of failing some constraint, as the sum of Risks, which has a value for each.
	Risk  float64   `json:"risk"`
	Risks []float64 `json:"risks"`
	// Extrapolates says that the plan goes a little beyond the logged steps. Its ratings then assume that the system goes on as it did within them.
	Extrapolates bool `json:"extrapolates"`
	// RiskBound allows for the number of runs and the model's error, and is 1 if the plan extrapolates.
	// The model also chose the plan, so it is no promise.
	RiskBound float64 `json:"risk_bound"`
}

// Suggest returns the count control sequences whose runs promise most for a later Plan, whether that now succeeds
// or declines. It searches with blends of the logged runs' luck, and rates what it finds with that luck itself.
func (m *Model) Suggest(ctx context.Context, p *problem.Problem, count int) (*Suggestions, error) {
	if count < 1 || count > MaxSuggestions {
		return nil, fmt.Errorf("%d suggestions were asked for: ask for 1 to %d", count, MaxSuggestions)
	} else if m.fit.Estimator == Direct {
		return nil, fmt.Errorf("the %s estimator cannot tell how risky a new plan is: use another to suggest runs", Direct)
	}
	p, err := m.resolve(p)
	if err != nil {
		return nil, err
	}
	held, s := *m, &Suggestions{Problem: p}
	if held.mapper, held.fit.Census.Distinct = nil, m.fit.Runs.Len(); m.mapper != nil {
		s.Notes = append(s.Notes, fmt.Sprintf("the ratings rest on the %d runs held in memory, not on the whole log", m.fit.Runs.Len()))
	}
	r := &Result{Problem: p, Runs: RunCounts{Distinct: m.fit.Runs.Len()}}
	found, err := held.experiments(ctx, r, count, m.fit.Census.Distinct+count)
	if refusal, declined := errors.AsType[*InfeasibleError](err); declined {
		s.Notes = append(s.Notes, "the log can rate no plan, so these are only the candidates, and nothing says that they are safe: "+refusal.Cause)
		var candidates []*candidate
		if candidates, err = m.candidates(r); err == nil && len(candidates) == 0 {
			return nil, refusal
		}
		for _, c := range candidates {
			found = append(found, experiment{candidate: c})
		}
	}
	if err != nil {
		return nil, err
	}
	s.fill(found, count)
	return s, nil
}

// experiment is a plan to run. beyond says that it leaves the logged steps.
type experiment struct {
	*candidate
	beyond bool
}

// experiments returns up to count rated plans for a log that is to grow to the given number of runs.
func (m *Model) experiments(ctx context.Context, r *Result, count, runs int) (found []experiment, err error) {
	race, err := m.runRace(ctx, r, nil)
	if err != nil {
		return nil, err
	}
	for _, c := range r.Problem.Constraints { // a log that can bound nothing yet must aim at the size that can
		runs = max(runs, 2*binomial.RunsNeeded(c.Delta, m.options.Confidence))
	}
	setup, err := m.searchSetup(r, runs)
	if err != nil {
		return nil, err
	}
	setup.Blind, setup.Lost, setup.Reach = true, 0, suggestReach
	search, err := refine.Run(ctx, setup)
	if err != nil {
		return nil, err
	} else if search == nil {
		return nil, r.decline(nowhereToSearch)
	}
	waiting, err := search.Experiments(ctx, count)
	for err == nil && len(waiting) > 0 && len(found) < count {
		batch := make([]*candidate, min(count-len(found), len(waiting), 256))
		for i := range batch {
			batch[i] = ownCandidate(r, waiting[i].Plan)
		}
		err = race.bound(ctx, slices.Clone(batch))
		for i, c := range batch {
			if c.unfit == nil {
				found = append(found, experiment{c, waiting[i].Beyond})
			}
		}
		waiting = waiting[len(batch):]
	}
	if err == nil && len(found) == 0 {
		return nil, r.decline("every plan that was tried leaves the data's support")
	}
	return found, err
}

// bound makes finalists of all the candidates that can be rated, however dear or risky.
func (r *race) bound(ctx context.Context, candidates []*candidate) error {
	for len(candidates) > 0 && candidates[0].tally.Runs < r.bank.Runs {
		if err := r.advance(ctx, candidates); err != nil {
			return err
		}
		candidates = dropUnfit(candidates)
	}
	if len(candidates) == 0 {
		return nil
	}
	return r.finish(ctx, candidates)
}

func (s *Suggestions) fill(found []experiment, count int) {
	s.Plans = trajectory.NewSet(nil, s.Problem.Controls, count, s.Problem.Horizon)
	for run := range count {
		c := found[run%len(found)]
		for at, u := range c.Plan {
			s.Plans.U[at*count+run] = u
		}
		s.List = append(s.List, c.suggestion(run, len(s.Problem.Constraints)))
	}
	if len(found) < count {
		s.Notes = append(s.Notes, fmt.Sprintf("%d different plans are repeated to make up %d runs", len(found), count))
	}
	for k, c := range s.Problem.Constraints {
		if s.List[0].Rated && !slices.ContainsFunc(s.List, func(one Suggestion) bool { return one.Risks[k] <= c.Delta }) {
			s.Notes = append(s.Notes, fmt.Sprintf("no plan found is expected to meet %q yet; these come nearest", c.Name))
		}
	}
}

func (c experiment) suggestion(run, constraints int) Suggestion {
	if c.bound == nil {
		return Suggestion{Run: run, Risk: 1, Risks: slices.Repeat([]float64{1}, constraints), RiskBound: 1}
	}
	s := Suggestion{Run: run, Rated: true, Extrapolates: c.beyond, Cost: new(c.cost()), Risks: make([]float64, constraints)}
	for k, bound := range c.bound {
		s.Risks[k], s.Risk, s.RiskBound = c.risk(k), min(s.Risk+c.risk(k), 1), min(s.RiskBound+bound, 1)
	}
	if c.beyond && constraints > 0 {
		s.RiskBound = 1
	}
	return s
}

package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/binomial"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/search"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// MaxSuggestions is the most that one call of Suggest returns.
const MaxSuggestions = 10_000

// Suggestions are plans to record next.
type Suggestions struct {
	// Plans holds the controls, numbered from 0 in the order of List. Where few are worth running, they repeat.
	Plans *trajectory.Set `json:"-"`
	// Problem is the problem aimed at, with its horizon filled in.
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
	// Extrapolates says that some of its replays leave the logged steps. Those count as failures.
	Extrapolates bool `json:"extrapolates"`
	// RiskBound allows for the number of runs and the model's error, and is 1 if the plan extrapolates.
	// The model also chose the plan, so it is no promise.
	RiskBound float64 `json:"risk_bound"`
}

// Suggest returns the count plans whose runs promise most for a later Plan, whether that now succeeds or
// declines: those that a search ends at, which become candidates once they are logged, and variations of them,
// which teach the model their surroundings.
func (m *Model) Suggest(ctx context.Context, p *problem.Problem, count int) (*Suggestions, error) {
	if count < 1 || count > MaxSuggestions {
		return nil, fmt.Errorf("%d suggestions were asked for: ask for 1 to %d", count, MaxSuggestions)
	}
	if m.estimator == Direct {
		return nil, fmt.Errorf("the %s estimator cannot tell how risky a new plan is: use another to suggest runs", Direct)
	}
	held := *m
	held.stream = nil
	held.options.ClosedLoop, held.options.DP = false, nil
	r, err := held.newResult(p)
	if err != nil {
		return nil, err
	}
	if m.stream != nil {
		r.note("the ratings rest on the %d runs held in memory, not on the whole log", m.runs.Len())
	}
	plans, err := held.plans(r)
	if err != nil {
		return nil, err
	}
	found, err := held.experiments(ctx, r, plans, count)
	if refusal, declined := errors.AsType[*InfeasibleError](err); declined && len(plans) > 0 {
		r.note("the log can rate no plan, so these are only the candidates, and nothing says that they are safe: %s",
			refusal.Cause)
		for _, c := range plans {
			found = append(found, &rating.Rating{Candidate: c})
		}
	} else if err != nil {
		return nil, err
	}
	return suggestionsOf(r, found, count), nil
}

// experiments returns up to count rated plans, the most useful first.
func (m *Model) experiments(
	ctx context.Context, r *Result, plans []rating.Candidate, count int,
) ([]*rating.Rating, error) {
	// So many variations are drawn for each suggestion, up to mostRated.
	const drawsEach, mostRated, variationSize = 2, 256, 0.15
	s, err := m.newSetting(ctx, r)
	if err == nil {
		err = s.appoint(ctx)
	}
	if err != nil {
		return nil, err
	}
	evidence := s.judge.Evidence(false)
	evidence.Runs += count
	for _, c := range r.Problem.Constraints { // a log that can bound nothing yet must aim at the size that can
		evidence.Runs = max(evidence.Runs, 2*binomial.RunsNeeded(c.Delta, m.options.Confidence))
	}
	setup, err := s.searchSetup(plans, evidence)
	if err != nil {
		return nil, err
	}
	refined, err := search.Refine(ctx, setup)
	if err != nil {
		return nil, err
	}
	best, err := s.worthRunning(ctx, refined)
	if err != nil {
		return nil, err
	}
	if len(best) == 0 {
		return nil, r.decline(OutsideData, "every plan that was tried leaves the data's support")
	}
	var tables [][]float64
	for _, c := range best {
		tables = append(tables, c.Table)
	}
	tables, err = setup.Vary(ctx, tables, min(drawsEach*count, mostRated), variationSize)
	if err != nil {
		return nil, err
	}
	varied := make([]rating.Candidate, len(tables))
	for i, table := range tables {
		varied[i].Table = table
	}
	variations, err := s.worthRunning(ctx, varied)
	found := append(best, s.withinRatio(variations, s.ratioLimit(best))...)
	return found[:min(len(found), count)], err
}

// worthRunning rates plans, and returns those that are not far too risky:
// those within their deltas first, and the cheapest first.
func (s *setting) worthRunning(ctx context.Context, plans []rating.Candidate) ([]*rating.Rating, error) {
	ratings, err := s.judge.Rate(ctx, plans)
	if err != nil {
		return nil, err
	}
	ratings = rating.Finalists(ratings)
	ratings = s.withinRatio(ratings, s.ratioLimit(ratings))
	slices.SortStableFunc(ratings, func(a, b *rating.Rating) int {
		return cmp.Or(cmp.Compare(max(s.riskRatio(a), 1), max(s.riskRatio(b), 1)), cmp.Compare(a.Cost, b.Cost))
	})
	return ratings, nil
}

func (s *setting) withinRatio(ratings []*rating.Rating, limit float64) []*rating.Rating {
	return slices.DeleteFunc(ratings, func(c *rating.Rating) bool { return s.riskRatio(c) > limit })
}

// riskRatio is the largest of a plan's risks, each over its delta.
func (s *setting) riskRatio(c *rating.Rating) (most float64) {
	for k, risk := range c.Risk {
		if risk > 0 {
			most = max(most, risk/s.result.Problem.Constraints[k].Delta)
		}
	}
	return most
}

// ratioLimit is twice the deltas, or one delta more than the safest plan if that is more.
func (s *setting) ratioLimit(ratings []*rating.Rating) float64 {
	safest := math.Inf(1)
	for _, c := range ratings {
		safest = min(safest, s.riskRatio(c))
	}
	return max(safest+1, 2)
}

func suggestionsOf(r *Result, found []*rating.Rating, count int) *Suggestions {
	p := r.Problem
	s := &Suggestions{Problem: p, Plans: trajectory.NewSet(nil, p.Controls, count, p.Horizon)}
	for run := range count {
		c := found[run%len(found)]
		setPlan(s.Plans, run, c.Table)
		s.List = append(s.List, suggestionOf(c, run, len(p.Constraints)))
	}
	if len(found) < count {
		r.note("%d different plans are repeated to make up %d runs", len(found), count)
	}
	for k, c := range p.Constraints {
		meets := func(one Suggestion) bool { return one.Risks[k] <= c.Delta }
		if s.List[0].Rated && !slices.ContainsFunc(s.List, meets) {
			r.note("no plan found is expected to meet %q yet; these come nearest", c.Name)
		}
	}
	s.Notes = r.Notes
	return s
}

func suggestionOf(c *rating.Rating, run, constraints int) Suggestion {
	if c.Bound == nil {
		return Suggestion{Run: run, Risk: 1, Risks: slices.Repeat([]float64{1}, constraints), RiskBound: 1}
	}
	const rarely = 0.02
	s := Suggestion{Run: run, Rated: true, Extrapolates: c.Outside > rarely, Cost: new(c.Cost), Risks: c.Risk}
	for k, bound := range c.Bound {
		s.Risk = min(s.Risk+c.Risk[k], 1)
		s.RiskBound = min(s.RiskBound+bound, 1)
	}
	if s.Extrapolates && constraints > 0 {
		s.RiskBound = 1
	}
	return s
}

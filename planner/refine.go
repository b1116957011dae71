package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/refine"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
)

const (
	// The search gets scoutShare of the runs in memory, but no more than mostScoutRuns. The rest bound what it finds.
	scoutShare, mostScoutRuns = 0.35, 4096
	// fewestToRefine leaves each part enough runs for a fit.
	fewestToRefine = 4 * sample.Folds

	nowhereToSearch = "the log shows no choice of controls within the problem's bounds"
)

// Refinement says how new plans were found and bounded.
type Refinement struct {
	// SearchRuns were all that the search saw. BoundRuns are others, with a fit of their own, which rated its plans.
	SearchRuns int `json:"search_runs"`
	BoundRuns  int `json:"bound_runs"`
	// Plans counts those that the search handed on, and SetAside those of them that the other runs could not rate.
	Plans    int `json:"plans"`
	SetAside int `json:"set_aside"`
	// CostBefore is that of the best mixture of the candidates alone, or nil if none meets the constraints.
	CostBefore *float64 `json:"cost_before"`
}

// WithRefine returns the same fit, with Options.Refine set as given.
func (m *Model) WithRefine(refine bool) (*Model, error) {
	other := *m
	other.options.Refine = refine
	var err error
	other.options, err = other.options.resolved()
	return &other, err
}

// refine mixes the candidates of a finished race with new plans.
func (m *Model) refine(ctx context.Context, r *Result, given *race) error {
	plain := *r
	plainErr := m.mix(ctx, &plain, given.field)
	if _, declined := errors.AsType[*InfeasibleError](plainErr); plainErr != nil && !declined {
		return plainErr
	}
	found, why, err := m.raceNewPlans(ctx, r)
	if err != nil {
		return err
	}
	if plain.Refinement = r.Refinement; plainErr == nil && r.Refinement != nil {
		r.Refinement.CostBefore = &plain.Policy.Cost
	}
	if found != nil {
		for i := range plain.Ratings { // the races are about to widen these
			plain.Ratings[i].Bound = slices.Clone(plain.Ratings[i].Bound)
		}
		r.Rivals = 0
		for _, half := range []*race{given, found} { // each gets half of the chance to be wrong
			r.Rivals += half.rivals
			half.rivals *= 2
			half.rebound()
		}
		err = m.mix(ctx, r, slices.Concat(given.field, found.field))
		refusal, declined := errors.AsType[*InfeasibleError](err)
		if before, _ := errors.AsType[*InfeasibleError](plainErr); declined && before != nil && refusal.SmallestDelta < before.SmallestDelta {
			refusal.Cause += "; refined plans are included"
			return refusal
		} else if !declined && (err != nil || plainErr != nil || r.Policy.Cost < plain.Policy.Cost) {
			return err
		}
		why = "it found no plan that does better under the bound"
	}
	*r = plain
	if refusal, declined := errors.AsType[*InfeasibleError](plainErr); declined {
		refusal.Cause += "; refining did not help, as " + why
	}
	r.Notes = append(r.Notes, "refining changed nothing, as "+why)
	return plainErr
}

// raceNewPlans searches with one part of the runs, and bounds the plans with the other. If that leaves no race, it says why.
func (m *Model) raceNewPlans(ctx context.Context, r *Result) (found *race, why string, err error) {
	if m.fit.Runs.Len() < fewestToRefine {
		return nil, fmt.Sprintf("it takes at least %d distinct runs", fewestToRefine), nil
	}
	scout, judge, err := m.split(ctx)
	if err != nil { // the whole log was fitted, so the part is too small
		return nil, fmt.Sprintf("a part of the runs cannot be fitted (%v)", err), ctx.Err()
	}
	if scout.fit.Records == nil {
		return nil, "too few runs have a step", nil
	}
	setup, err := scout.searchSetup(r, judge.fit.Runs.Len())
	if err != nil {
		return nil, "", err
	}
	search, err := refine.Run(ctx, setup)
	if search == nil || err != nil {
		return nil, nowhereToSearch, err
	}
	plans, err := search.Ladder(ctx)
	if err != nil {
		return nil, "", err
	}
	verdict, candidates := &Result{Problem: r.Problem}, make([]*candidate, len(plans))
	for i, plan := range plans {
		candidates[i] = ownCandidate(r, plan)
	}
	found, err = judge.runRace(ctx, verdict, candidates)
	if _, declined := errors.AsType[*InfeasibleError](err); declined {
		return nil, "the start is at the very edge of the data", nil
	} else if err != nil {
		return nil, "", err
	}
	for k, test := range r.Backtests { // what the whole log shows against the model holds for its part too
		verdict.Backtests[k].Factor = max(verdict.Backtests[k].Factor, test.Factor)
	}
	r.Refinement = &Refinement{SearchRuns: scout.fit.Runs.Len(), BoundRuns: judge.fit.Runs.Len(), Plans: len(plans), SetAside: verdict.SetAside.Total()}
	if m.mapper != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("refined plans rest on the %d runs held in memory, not on the whole log", m.fit.Runs.Len()))
	}
	return found, "", nil
}

// split fits two disjoint parts of the runs in memory, each from scratch, so that they share no error of chance.
func (m *Model) split(ctx context.Context) (scout, judge *Model, err error) {
	f, o := &m.fit, m.options
	o.Estimator, o.Refine, o.Mapper, o.SampleRuns = f.Estimator, false, nil, max(f.Runs.Len(), MinSampleRuns)
	if f.Estimator == Stepwise {
		o.Sigma, o.Lambda = 0, 0
	}
	order := rng.New(o.Seed, "refinement").Perm(f.Runs.Len())
	cut := min(int(scoutShare*float64(len(order))), mostScoutRuns)
	lists, parts := [][]int{order[:cut], order[cut:]}, make([]*Model, 2)
	err = par.Each(ctx, len(parts), func(_, i int) (err error) {
		if parts[i], err = Fit(ctx, f.Runs.Select(lists[i]), o); err != nil {
			return err
		}
		if part := &parts[i].fit; f.Feedback.Detected || !part.Feedback.Detected { // the whole log is the better test
			part.Feedback = f.Feedback
		}
		parts[i].fit.Wary = f.Wary
		return nil
	})
	return parts[0], parts[1], err
}

// searchSetup shows a search this fit, and the candidates that were offered apart from the log.
func (m *Model) searchSetup(r *Result, evidence int) (refine.Setup, error) {
	f := &m.fit
	setup := refine.Setup{
		Scan: replay.NewScan(f.replayer(), r.Problem, nil), Runs: f.Runs, Records: f.Records, Domain: f.Domain, Reach: 1,
		Evidence: evidence, Confidence: m.options.Confidence, Lost: float64(r.Runs.Lost) / float64(r.Runs.Distinct), Seed: m.options.Seed,
	}
	if m.options.Candidates == nil {
		return setup, nil
	}
	offered, err := m.candidates(&Result{Problem: r.Problem})
	for _, i := range rng.New(m.options.Seed, "offered").Perm(len(offered)) {
		setup.Offered = append(setup.Offered, offered[i].Plan)
	}
	return setup, err
}

// ownCandidate wraps a plan that the planner made itself.
func ownCandidate(r *Result, plan []float64) *candidate {
	return &candidate{Case: replay.Case{Start: r.Problem.StartState(), Plan: plan}}
}

// Package dp proposes feedback laws by kernel dynamic programming on a learned model. Backward from the horizon, it
// tries every action from every state of a cloud, and regresses Q = cost + Σ price·risk on those states. An error in
// a fitted value can make a law dearer, but never its bound wrong.
package dp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/search"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
)

// These numbers shape the search. They affect how good a law is found, never whether its bound holds.
const (
	// A rule sees at most mostFeatures, has up to mostCentres kernels, and tries actionsPerControl up to mostActions.
	mostFeatures, mostCentres, actionsPerControl, mostActions = 8, 40, 14, 48
	// cloudStates are in each step's cloud, or half as many past longHorizon steps.
	cloudStates, longHorizon = 512, 48
	// firstPrice and mostPrice are prices of risk in units of the cost's spread. firstPull is the
	// weight of the distance from the goal, in units of the price: failing is all or nothing, and gives no direction.
	firstPrice, mostPrice, firstPull = 3.0, 100.0, 0.05
	// The disturbance of the controls is in their units. It grows after a round that gave a better law, and otherwise shrinks.
	firstDisturbance, leastDisturbance, grow, shrink = 0.3, 0.03, 1.2, 0.65
	// trialReplays rate each round's law.
	trialReplays = 1024
)

// Options configure the recursion.
type Options struct {
	// Actions, if set, are the only controls used.
	Actions [][]float64
	// Greedy looks one step ahead only.
	Greedy bool
	Rounds int
	// Logged holds the scenario of each of the setup's runs, from its own start.
	Logged *model.Scenarios
}

// solver is one problem's recursions.
type solver struct {
	*search.Setup
	Options
	sizes
	observer search.Observer
	// listed, if set, are all the actions. states is the size of a cloud.
	listed [][]float64
	states int

	law      *replay.Law
	explorer *explorer
	stepper  *stepper
	basisMap *basisMap
}

func newSolver(setup *search.Setup, o Options, effort int) *solver {
	own := *setup
	s := &solver{Setup: &own, Options: o, listed: o.Actions, states: effort * cloudStates}
	if o.Actions == nil {
		s.listed = combinations(s.Allowed)
	} else {
		s.Allowed = slices.Clone(s.Allowed)
		for k, name := range s.Task.Problem.Controls {
			s.Allowed[k] = support.Allowed{Interval: problem.Interval{-math.MaxFloat32, math.MaxFloat32}, Rate: s.Task.Problem.Rate(name)}
		}
	}
	if s.Task.Problem.Horizon > longHorizon {
		s.states /= 2
	}
	s.observer = s.NewObserver()
	s.observer.Filters = s.observer.Filters[:min(len(s.observer.Filters), 1)]
	s.observer = s.observer.Within(mostFeatures)
	_, s.features = s.observer.Count()
	s.features = max(s.features, 1)
	s.controls, s.centres = len(s.Allowed), effort*min(mostCentres, 16*s.features)
	s.actions = cmp.Or(len(s.listed), min(actionsPerControl*s.controls, mostActions))
	s.states = max(s.states, 4*s.polynomials())
	s.law = &replay.Law{Row: s.rowLength(), Body: s.body(func(g *vexpr.Graph, in law.Inputs, features []node) []node {
		r, _ := ruleOf(in.Row, s.sizes)
		return choose(g, r, s.sizes, features)
	})}
	s.explorer, s.stepper, s.basisMap = s.newExplorer(), s.newStepper(), s.newBasisMap()
	return s
}

// combinations returns every action of controls that all take a few levels, or nil if there are many.
func combinations(allowed []support.Allowed) [][]float64 {
	actions := [][]float64{nil}
	for _, a := range allowed {
		var longer [][]float64
		for _, action := range actions {
			for _, level := range a.Levels {
				longer = append(longer, append(slices.Clone(action), level))
			}
		}
		if len(longer) == 0 || len(longer) > 2*mostActions {
			return nil
		}
		actions = longer
	}
	return actions
}

// body returns the law that observes, wants what a function makes of the features, and keeps to the limits.
func (s *solver) body(want func(g *vexpr.Graph, in law.Inputs, features []node) []node) law.Body {
	return func(g *vexpr.Graph, in law.Inputs) ([]node, node) {
		past := s.Task.NewPast(g)
		seen := s.observer.Emit(g, in, past)
		if len(seen.All) == 0 {
			seen.All = []node{g.Const(0)}
		}
		limits := seen.Step
		if s.Actions != nil { // a given action is not bent to a wall
			limits = support.Step{}
		}
		u := s.Confine(g, want(g, in, seen.All), limits, past)
		return u, s.Outside(g, seen.Step, u, past)
	}
}

// trial is a law's table, as the search rates it.
type trial struct {
	table         []float64
	cost, outside float64
	risks         []float64
}

// lost returns the greatest risk if it is over a half, and otherwise 0.
func (t trial) lost() float64 {
	if worst := slices.Max(append([]float64{0}, t.risks...)); worst > 0.5 {
		return worst
	}
	return 0
}

// rounds alternates between a recursion and an exploration of the best law so far.
type rounds struct {
	*solver
	scan   *replay.Scan
	trials []trial
	// scale is the spread of the cost. disturbance is how far the next law can be from the best: a trust region.
	scale, disturbance, pull float64
	prices                   []float64
}

// Proposer returns the laws of all rounds.
func Proposer(o Options) search.Proposer {
	return func(ctx context.Context, setup *search.Setup) (candidates []rating.Candidate, err error) {
		r := &rounds{solver: newSolver(setup, o, 1), disturbance: firstDisturbance}
		r.scan = r.Task.NewScan(r.law)
		if err := r.run(ctx); err != nil {
			return nil, err
		}
		for _, t := range r.trials {
			candidates = append(candidates, rating.Candidate{Law: r.law, Table: t.table})
		}
		return candidates, nil
	}
}

func (r *rounds) run(ctx context.Context) error {
	clouds, err := r.survey(ctx)
	if err != nil {
		return err
	}
	if err := r.begin(ctx, clouds); err != nil {
		return err
	}
	for round := range r.Rounds {
		progress.Report(ctx, "dynamic programming", round, r.Rounds)
		if round > 0 {
			clouds, err = r.explore(ctx, r.adapt(round).table, r.disturbance, round)
			if err != nil {
				return err
			}
		}
		table, err := r.recurse(ctx, clouds, r.prices, r.pull, round)
		if err != nil {
			return err
		}
		if err := r.add(ctx, table); err != nil {
			return err
		}
	}
	return nil
}

// begin sets the first prices and pull. It adds two laws that are known to work: the best plan, and a copy of the logger.
func (r *rounds) begin(ctx context.Context, clouds []cloud) (err error) {
	r.scale, err = r.costScale(ctx, clouds)
	if err != nil {
		return err
	}
	r.prices = slices.Repeat([]float64{firstPrice * r.scale}, len(r.Targets))
	if r.Greedy {
		return nil
	}
	r.pull = firstPull * firstPrice * r.scale
	if r.Actions != nil {
		return nil
	}
	seeds, _, err := r.Seeds(ctx)
	if err != nil {
		return err
	}
	plan, copied := make([]float64, len(clouds)*r.law.Row), make([]float64, len(clouds)*r.law.Row)
	for t, c := range clouds {
		fixed, _ := ruleOf(plan[t*r.law.Row:], r.sizes)
		copy(fixed.offsets, seeds[0][t*r.controls:][:r.controls])
		d, err := r.newDraft(ctx, c, copied[t*r.law.Row:], 0, t)
		if err != nil {
			return err
		}
		copy(d.offsets, d.usual)
		simd.Fill(d.follows[:r.controls], 1)
	}
	return cmp.Or(r.add(ctx, plan), r.add(ctx, copied))
}

func (r *rounds) add(ctx context.Context, table []float64) error {
	tallies, err := r.scan.Tally(ctx, []model.Case{{Table: table}}, r.Pool, 0, trialReplays)
	if err != nil {
		return err
	}
	t := trial{table: table, cost: tallies[0].Cost / trialReplays, outside: tallies[0].Outside / trialReplays}
	if !(math.Abs(t.cost) < maxCost) {
		t.cost = maxCost
	}
	for k := range r.Targets {
		t.risks = append(t.risks, tallies[0].Risk(k))
	}
	r.trials = append(r.trials, t)
	return nil
}

// best returns the trial with the least Lagrangian. One that mostly fails comes after all that do not,
// however cheap it is, because nothing better can be found near it.
func (r *rounds) best() trial {
	worth := func(t trial) float64 { return t.cost + floats.Dot(r.prices, t.risks) + firstPrice*r.scale*t.outside }
	return slices.MinFunc(r.trials, func(a, b trial) int {
		return cmp.Or(cmp.Compare(a.lost(), b.lost()), cmp.Compare(worth(a), worth(b)))
	})
}

// adapt moves the prices, the pull and the trust region after a round, and returns the law to explore next.
func (r *rounds) adapt(round int) trial {
	latest, best := r.trials[len(r.trials)-1], r.best()
	switch {
	case round == 1:
	case &latest.table[0] == &best.table[0]:
		r.disturbance = min(r.disturbance*grow, 1.5*firstDisturbance)
	default:
		r.disturbance = max(r.disturbance*shrink, leastDisturbance)
	}
	for k, risk := range best.risks {
		const leastFactor, mostFactor = 0.55, 1.8
		target := r.Targets[k]
		if tooCheap := risk < target && latest.risks[k] > target && latest.cost < best.cost; !tooCheap {
			r.prices[k] = min(r.prices[k]*min(max(risk/target, leastFactor), mostFactor), mostPrice*r.scale)
		}
	}
	const hopeless = 0.95
	if best.lost() > hopeless {
		r.pull *= 2
		return latest
	}
	if best.lost() == 0 {
		r.pull = 0
	}
	return r.best()
}

// Safest returns the law that is least likely to fail, from the logged states and from the starts of the setup's pool.
func Safest(ctx context.Context, setup *search.Setup, o Options) (rating.Candidate, error) {
	const rounds, effort = 3, 2
	s := newSolver(setup, o, effort)
	logged, err := s.survey(ctx)
	if err != nil {
		return rating.Candidate{}, err
	}
	clouds := logged
	for round := 0; ; round++ {
		progress.Report(ctx, "dynamic programming", round, rounds)
		table, err := s.recurse(ctx, clouds, []float64{1}, 0, round)
		if err != nil || round == rounds-1 {
			return rating.Candidate{Law: s.law, Table: table}, err
		}
		clouds, err = s.explore(ctx, table, firstDisturbance, round)
		if err != nil {
			return rating.Candidate{}, err
		}
		for t, c := range clouds { // half of each cloud stays where the log has been
			for i, row := range c.rows {
				copy(row[len(row)/2:], logged[t].rows[i])
			}
		}
	}
}

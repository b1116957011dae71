// Package dp proposes feedback laws by kernel dynamic programming on a learned model. Backward from the horizon, it
// tries every action from every state of a cloud, and regresses Q = cost + Σ price·risk on those states. An error in
// a fitted value can make a law costlier, but never its bound wrong.
package dp

import (
	"cmp"
	"context"
	"math"
	"slices"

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
	mostFeatures, mostCentres      = 8, 40
	actionsPerControl, mostActions = 14, 48
	// It has at most centresPerFeature kernels for each feature. Up to mostListed combinations of levels are all tried.
	centresPerFeature, mostListed = 16, 2 * mostActions
	// cloudStates are in each step's cloud, or half as many past longHorizon steps.
	cloudStates, longHorizon = 512, 48
	// statesPerPolynomial is the least with which the polynomial part of a fit is determined.
	statesPerPolynomial = 4
	// firstPrice and mostPrice are prices of risk in units of the cost's spread. firstPull is the
	// weight of the distance from the goal, in units of the price: failing is all or nothing, and gives no direction.
	firstPrice, mostPrice, firstPull = 3.0, 100.0, 0.05
	// The disturbance of the controls is in their units.
	// It grows after a round that gave a better law, and otherwise shrinks.
	firstDisturbance, leastDisturbance, mostDisturbance = 0.3, 0.03, 1.5 * firstDisturbance
	grow, shrink                                        = 1.2, 0.65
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
		unbounded := problem.Interval{-math.MaxFloat32, math.MaxFloat32}
		for k, name := range s.Task.Problem.Controls {
			s.Allowed[k] = support.Allowed{Interval: unbounded, Rate: s.Task.Problem.Rate(name)}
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
	s.controls = len(s.Allowed)
	s.centres = effort * min(mostCentres, centresPerFeature*s.features)
	s.actions = cmp.Or(len(s.listed), min(actionsPerControl*s.controls, mostActions))
	s.states = max(s.states, statesPerPolynomial*s.polynomials())
	s.law = &replay.Law{Row: s.rowLength(), Body: s.body(func(g *vexpr.Graph, in law.Inputs, features []node) []node {
		r, _ := ruleOf(in.Row, s.sizes)
		return choose(g, r, s.sizes, features)
	})}
	s.explorer = s.newExplorer()
	s.stepper = s.newStepper()
	s.basisMap = s.newBasisMap()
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
		if len(longer) == 0 || len(longer) > mostListed {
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

// Safest returns the law that is least likely to fail, from the logged states and from the starts of the setup's pool.
func Safest(ctx context.Context, setup *search.Setup, o Options) (rating.Candidate, error) {
	const rounds, effort = 3, 2
	s := newSolver(setup, o, effort)
	clouds, err := s.survey(ctx)
	if err != nil {
		return rating.Candidate{}, err
	}
	for round := 0; ; round++ {
		progress.Report(ctx, "dynamic programming", round, rounds)
		table, err := s.recurse(ctx, clouds, []float64{1}, 0, round)
		if err != nil || round == rounds-1 {
			return rating.Candidate{Law: s.law, Table: table}, err
		}
		const share = 0.5 // the rest of each cloud stays where the log has been
		if err := s.explore(ctx, clouds, share, table, firstDisturbance, round); err != nil {
			return rating.Candidate{}, err
		}
	}
}

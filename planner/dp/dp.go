// Package dp finds feedback policies and reach probabilities from logged steps, by
// kernel dynamic programming on a one-step model learned from the log.
//
// The recursion only proposes laws. Their cost and risk come from replaying each logged
// run's own noise and hidden parameters in closed loop, so an error in a fitted value
// function can make a policy dearer but not its bound wrong.
package dp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
	"example.com/planner/lp"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Defaults of Options.
const (
	DefaultConfidence = 0.99
	DefaultRounds     = 16
)

// Limits on a problem's steps and on Options.Rounds.
const (
	MaxHorizon = 1000
	MaxRounds  = 200
)

// Options configures Solve.
type Options struct {
	// Actions, if set, are the only controls used, each in the order of the problem's.
	// By default a control takes its recorded values, or anything in their range if they are many.
	Actions [][]float64
	// Greedy looks one step ahead instead of to the horizon: it minimises the running
	// and terminal cost of the next state, plus the price of failing on the way there.
	Greedy bool
	// Confidence is the level of the risk bounds; default DefaultConfidence.
	Confidence float64
	// Rounds is the number of recursions; default DefaultRounds. Each is fitted where the
	// best law so far goes, at prices of risk corrected by that law's bounds.
	Rounds int
	Seed   uint64
}

// Result is a policy and what it rests on.
type Result struct {
	Policy *Policy `json:"-"`
	// Runs counts the distinct runs used and Steps their steps. Trials is how many
	// independent runs of the whole horizon those are worth, which is what the bounds count.
	Runs   int `json:"runs"`
	Steps  int `json:"steps"`
	Trials int `json:"trials"`
	// Notes says what was assumed.
	Notes []string `json:"notes,omitempty"`
}

// Solve returns the cheapest mixture of feedback laws that it finds whose risk bounds meet
// the problem's deltas, or a *planner.InfeasibleError. Runs may have any length.
func Solve(ctx context.Context, runs trajectory.Source, p *problem.Problem, o Options) (*Result, error) {
	if !(o.Confidence == 0 || o.Confidence >= 0.5 && o.Confidence < 1) || o.Rounds < 0 || o.Rounds > MaxRounds {
		return nil, fmt.Errorf("the confidence must be from 0.5 to below 1, and the rounds from 1 to %d, not %v and %d", MaxRounds, o.Confidence, o.Rounds)
	}
	if err := checkActions(o.Actions, p); err != nil {
		return nil, err
	}
	w, err := learn(ctx, runs, p, o.Seed)
	if err != nil {
		return nil, err
	}
	j, err := newJudge(ctx, w, cmp.Or(o.Confidence, DefaultConfidence))
	if err != nil {
		return nil, err
	}
	if err := j.checkEvidence(); err != nil {
		return nil, err
	}
	space, err := newActionSpace(w, o.Actions)
	if err != nil {
		return nil, err
	}
	ratings, err := search(ctx, newRecursion(w, space, o.Greedy), j, cmp.Or(o.Rounds, DefaultRounds))
	if err != nil {
		return nil, err
	}
	mixed, err := j.mix(ctx, ratings)
	if err != nil {
		return nil, err
	}
	if o.Greedy {
		mixed.Estimator = "greedy"
	}
	return &Result{Policy: mixed, Runs: w.census.Distinct, Steps: transitions(w.runs.Set), Trials: w.trials(), Notes: w.notes()}, nil
}

// search alternates between a recursion and an exploration of the best law so far.
func search(ctx context.Context, r *recursion, j *judge, rounds int) ([]*rating, error) {
	start := fromRows([][]float64{r.problem.StartState()})
	e := r.effort(true)
	clouds, err := r.survey(ctx, start, e.states)
	if err != nil {
		return nil, err
	}
	scale, err := r.costScale(ctx, clouds, e)
	if err != nil {
		return nil, err
	}
	prices := slices.Repeat([]float64{firstPrice * scale}, len(r.problem.Constraints))
	var ratings []*rating
	for round := 0; ; round++ {
		progress.Report(ctx, "dynamic programming", round, rounds)
		l, err := r.run(ctx, clouds, prices, e, round)
		if err != nil {
			return nil, err
		}
		latest, err := j.rate(ctx, l)
		if err != nil {
			return nil, err
		}
		if ratings = append(ratings, latest); len(ratings) == rounds {
			return ratings, nil
		}
		best := func() *rating {
			return slices.MinFunc(ratings, func(a, b *rating) int {
				return cmp.Compare(a.lagrangian(prices)+scale*a.strayed, b.lagrangian(prices)+scale*b.strayed)
			})
		}
		for c, bound := range latest.bound {
			prices[c] = min(prices[c]*min(max(bound/r.problem.Constraints[c].Delta, 0.6), 2), 1e4*scale)
		}
		size := firstDisturbance * math.Pow(lastDisturbance/firstDisturbance, float64(round)/float64(max(rounds-2, 1)))
		e = r.effort(false)
		if clouds, err = r.explore(ctx, best().law, start, size, e.states, round); err != nil {
			return nil, err
		}
	}
}

// effort sizes a recursion. A survey has the whole log to cover, and later rounds one tube of paths.
func (w *world) effort(survey bool) effort {
	d := w.size()
	e := effort{states: max(roundStates, 8*polynomials(d)), draws: roundDraws, centres: min(roundCentres, 16*d), actions: min(14*len(w.problem.Controls), 48)}
	if survey {
		e.states, e.centres = 2*e.states, 2*e.centres
	}
	return e
}

// costScale returns about how much the cost of a run varies with the states and actions, or 1 if it does not.
func (r *recursion) costScale(ctx context.Context, clouds []cloud, e effort) (float64, error) {
	scale, last := 0.0, len(clouds)-1
	for _, step := range [][2]int{{last / 2, last}, {last, 1}} {
		t, weight := step[0], float64(step[1])
		ru, z, _, err := r.prepare(ctx, clouds[t], e, rng.New(r.seed, "cost scale"))
		if err != nil {
			return 0, err
		}
		outcomes, err := r.tryAll(ctx, &ru.menu, clouds[t].states, z, nil, e.draws, 0, t)
		if err != nil {
			return 0, err
		}
		scale += weight * stat.PopStdDev(mat.Col(nil, 0, outcomes), nil)
	}
	return cmp.Or(scale, 1), nil
}

// mix returns the cheapest mixture of the rated laws whose bounds meet the deltas.
func (j *judge) mix(ctx context.Context, ratings []*rating) (*Policy, error) {
	ratings, err := j.usable(ratings)
	if err != nil {
		return nil, err
	}
	column := func(of func(r *rating) float64) (values []float64) {
		for _, r := range ratings {
			values = append(values, of(r))
		}
		return values
	}
	program := lp.Problem{Cost: column(func(r *rating) float64 { return r.cost })}
	for c, constraint := range j.problem.Constraints {
		program.Rows, program.Limits = append(program.Rows, column(func(r *rating) float64 { return r.bound[c] })), append(program.Limits, constraint.Delta)
	}
	solution, err := lp.Solve(ctx, program)
	if why, ok := errors.AsType[*lp.InfeasibleError](err); ok {
		return nil, j.explain(why, ratings)
	} else if err != nil {
		return nil, err
	}
	p := newPolicy(j.memory)
	p.Confidence, p.Cost = j.confidence, solution.Cost
	for e, i := range solution.Columns {
		p.entries = append(p.entries, entry{solution.Weights[e], ratings[i].law})
	}
	for c, constraint := range j.problem.Constraints {
		p.Constraints = append(p.Constraints, policy.Constraint{
			Name: constraint.Name, Delta: constraint.Delta, RiskBound: &solution.Rows[c], Price: solution.Duals[c],
			Risk: solution.Mix(column(func(r *rating) float64 { return r.risk[c] })),
		})
	}
	return p, nil
}

func (w *world) notes() (notes []string) {
	if w.runs.Steps < w.problem.Horizon {
		notes = append(notes, fmt.Sprintf("the longest run has %d of the horizon's %d steps, so a disturbance that lasts longer cannot be told from fresh noise; "+
			"if runs differ in ways that persist, such as a payload, record whole runs", w.runs.Steps, w.problem.Horizon))
	}
	return notes
}

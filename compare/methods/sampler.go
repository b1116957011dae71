package methods

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/compare"
	"example.com/planner/internal/rng"
	"example.com/planner/policy"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// sampler is a preset of package sampling, with one model, in one loop.
type sampler struct {
	preset string
	model  compare.Model
	loop   compare.Loop
}

// tuning is a sampler at work on a task.
type tuning struct {
	compare.Task
	sampler
	options mpc.Options
	// plans are the logged controls, and rated their outcomes on the sampler's model.
	plans *trajectory.Set
	rated []system.Tally
	runs  int64
}

// prepare tunes the penalty on training runs of the true system, whichever model the sampler plans on.
func (s sampler) prepare(ctx context.Context, task compare.Task) (compare.Entry, error) {
	t := &tuning{Task: task, sampler: s}
	if err := t.setUp(ctx); err != nil {
		return compare.Entry{}, err
	}
	if t.loop == compare.Closed && t.onlineTrials() == 0 {
		return compare.Entry{}, fmt.Errorf("%w, since it plans again at every step; ask for a number of online trials to run it", compare.ErrSkipped)
	}
	automatic, err := mpc.Prepare(ctx, t.System, t.options)
	if err != nil {
		return compare.Entry{}, err
	}
	tries := 5
	if len(t.Problem.Constraints) == 0 {
		tries = 1
	}
	best, err := bisectPenalty(ctx, 10*automatic.Penalty, tries, t.try)
	best.SimulatorRuns = t.runs
	if best.Online != nil {
		best.Online.Runs.Store(0)
	}
	if tries > 1 {
		best.Note = fmt.Sprintf("penalty %.3g", best.penalty)
	}
	if best.load > 1 {
		best.Note += ", the safest tried: training did not show that any meets delta"
	}
	return best.Entry, err
}

func (t *tuning) setUp(ctx context.Context) error {
	method, err := sampling.Preset(t.preset)
	if err != nil {
		return err
	}
	model, draws := t.System, t.Afford(1024, t.Problem.Horizon, 4, 64)
	if t.model == compare.Nominal {
		if model, err = t.Nominal(ctx); err != nil {
			return err
		}
	}
	method.Samples, method.Rollouts, method.Iterations = 64, min(2*draws, 32), 1
	if t.System.Simulator != nil {
		method.Samples, method.Rollouts = 16, 4
	}
	t.options = mpc.Options{Method: method, Problem: t.Problem, Model: model, Horizon: t.Problem.Horizon, Std: map[string]float64{}, Seed: t.Seed}
	for k, spread := range t.Spread() {
		if spread > 0 {
			t.options.Std[t.System.Controls[k]] = spread
		}
	}
	t.plans = t.FirstPlans()
	t.rated, err = model.Rate(ctx, t.Problem, t.plans, system.Runs{Seed: rng.Key(t.Seed, "first plan"), Count: draws})
	t.runs += int64(draws * t.plans.Len())
	return err
}

// firstPlan returns the logged plan that is best at a penalty, so that the search starts on a good route.
func (t *tuning) firstPlan(penalty float64) [][]float64 {
	values := make([]float64, len(t.rated))
	for i, tally := range t.rated {
		if values[i] = tally.Cost() + penalty*float64(tally.Failed)/float64(tally.Trials); tally.Diverged > 0 {
			values[i] = math.Inf(1)
		}
	}
	return t.plans.Sequence(slices.Index(values, slices.Min(values)))
}

func (t *tuning) try(ctx context.Context, penalty float64) (attempt, error) {
	o := t.options
	o.Penalty, o.FirstPlan = penalty, t.firstPlan(penalty)
	plan, err := t.plan(ctx, o)
	if err != nil {
		return attempt{}, err
	}
	entry := compare.Entry{Policy: &policy.Mixed{Format: policy.Format, Controls: t.System.Controls, Mixture: []policy.Entry{{Weight: 1, U: plan}}}}
	training := system.EvaluateOptions{Problem: t.Problem, Trials: t.Afford(1e6, t.Problem.Horizon, 200, 20_000), Seed: t.Seed}
	if t.loop == compare.Closed {
		o.FirstPlan = plan
		if entry, err = t.controller(ctx, o); err != nil {
			return attempt{}, err
		}
		training.Trials = max(entry.Online.Trials/4, 1)
	}
	e, err := entry.Evaluate(ctx, t.System, training)
	if err != nil {
		return attempt{}, err
	}
	if t.runs += int64(e.Trials); entry.Online != nil {
		t.runs += entry.Online.Runs.Load()
	}
	return attemptOf(entry, penalty, e), nil
}

// plan searches open loop, in stages that sample ever nearer to the plan so far.
func (t *tuning) plan(ctx context.Context, o mpc.Options) ([][]float64, error) {
	o.Warmup = t.Afford(3e6, o.Method.Samples*o.Method.Rollouts*o.Horizon, 4, 100)
	o.Method.StepSize = 0.5
	for _, o.StdFactor = range []float64{0.6, 0.3, 0.15, 0.075} {
		setup, err := mpc.Prepare(ctx, t.System, o)
		if err != nil {
			return nil, err
		}
		plan, health, err := setup.Plan(ctx)
		if err != nil {
			return nil, err
		}
		o.FirstPlan, t.runs = plan, t.runs+health.Rollouts
	}
	return o.FirstPlan, nil
}

// onlineRollouts is the most noise paths of a closed-loop sampler, which can afford fewer since it plans again.
const onlineRollouts = 8

// onlineTrials returns how many closed-loop runs to measure: hundreds where they are cheap, 40 where they are dear, and none where fewer than 10 are in reach.
func (t *tuning) onlineTrials() int {
	m, n := t.options.Method, t.Problem.Horizon
	steps := m.Samples * min(m.Rollouts, onlineRollouts) * n * (n + 1) / 2
	trials := max(t.Afford(1e8, steps, 0, 400), t.Afford(3e8, steps, 0, 40))
	if trials < 10 {
		trials = 0
	}
	return cmp.Or(t.OnlineTrials, trials)
}

// controller improves o.FirstPlan once at every step, from the state that the run has reached.
func (t *tuning) controller(ctx context.Context, o mpc.Options) (compare.Entry, error) {
	o.Method.Rollouts, o.Method.StepSize, o.Warmup, o.StdFactor = min(o.Method.Rollouts, onlineRollouts), 1, 1, 0.1
	setup, err := mpc.Prepare(ctx, t.System, o)
	if err != nil {
		return compare.Entry{}, err
	}
	online := &compare.Online{Trials: t.onlineTrials()}
	return compare.Entry{Controller: setup.Controller(func(h sampling.Health) { online.Runs.Add(h.Rollouts) }), Online: online}, nil
}

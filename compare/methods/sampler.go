package methods

import (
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
	// tries counts the penalties that are tried. In open loop each is judged on trainingTrials runs.
	tries, trainingTrials int
	// plans are the logged controls, and rated their outcomes on the sampler's model.
	plans *trajectory.Set
	rated []system.Tally
	runs  int64
}

const (
	// penaltyTries is the number of steps of bisection, which starts from penaltyHeadroom times the default penalty.
	penaltyTries, penaltyHeadroom = 5, 10
	// openStepSize is the share of each update that the open-loop search takes.
	openStepSize = 0.5
	// trainingShare of the budget judges the penalties, with at most mostTrainingTrials for each.
	trainingShare, mostTrainingTrials = 0.3, 20_000
	// A logged plan is rated on at most firstDraws of the noise, and a sample on mostRollouts.
	firstDraws, mostRollouts = 64, 32
)

// stages holds the factors on the logs' spread with which the open-loop search samples, ever nearer to its plan.
var stages = []float64{0.6, 0.3, 0.15, 0.075}

// prepare tunes the penalty on training runs of the true system, whichever
// model the sampler plans on. Only the learned one stands in for the system there too.
func (s sampler) prepare(ctx context.Context, task compare.Task) (entry compare.Entry, err error) {
	t := &tuning{Task: task, sampler: s, tries: penaltyTries}
	model, err := t.modelOf(ctx)
	if err != nil {
		return entry, err
	}
	if s.model == compare.Learned {
		t.System = model
	}
	if len(t.Problem.Constraints) == 0 {
		t.tries = 1
	}
	if err := t.setUp(ctx, model); err != nil {
		return compare.Entry{}, err
	}
	if t.loop == compare.Closed && t.onlineTrials() == 0 {
		return compare.Entry{}, fmt.Errorf("%w, since it plans again at every step; "+
			"ask for a number of online trials to run it", compare.ErrSkipped)
	}
	t.options.FirstPlan = t.firstPlan(0) // with one, the default penalty is that which puts the constraints first
	automatic, err := mpc.Prepare(ctx, t.System, t.options)
	if err != nil {
		return compare.Entry{}, err
	}
	best, err := bisectPenalty(ctx, penaltyHeadroom*automatic.Penalty, t.tries, t.try)
	if err == nil && t.loop == compare.Closed {
		best.Entry, err = t.controller(ctx, task.System, best.options)
	}
	best.SimulatorRuns, best.Starved = t.runs, task.Starved()
	if t.tries > 1 {
		best.Note = fmt.Sprintf("penalty %.3g", best.penalty)
	}
	if best.load > 1 {
		best.Note += ", the safest tried: training did not show that any meets delta"
	}
	return best.Entry, err
}

func (t *tuning) modelOf(ctx context.Context) (*system.System, error) {
	switch t.model {
	case compare.Nominal:
		return t.Nominal(ctx)
	case compare.Learned:
		t.runs += int64(t.Logs.Len())
		return learnedModel(ctx, t.Task)
	case compare.Linear:
		t.runs += int64(t.Logs.Len())
		return linearModel(ctx, t.Logs, t.Problem)
	}
	return t.System, nil
}

func (t *tuning) setUp(ctx context.Context, model *system.System) error {
	method, err := sampling.Preset(t.preset)
	if err != nil {
		return err
	}
	plans, draws := t.FirstPlans(firstDraws)
	t.plans = plans
	t.runs += int64(draws * plans.Len())
	t.trainingTrials = min(int(trainingShare*float64(t.Budget))/t.tries, mostTrainingTrials)
	if scenarios := model.Scenarios(); scenarios > 0 { // more trials would only repeat them
		t.trainingTrials = min(t.trainingTrials, scenarios)
	}
	left := t.Budget - int(t.runs) - t.tries*t.trainingTrials
	effort := compare.Divide(left/t.tries/len(stages), mostRollouts)
	method.Samples, method.Rollouts, method.Iterations = effort.Samples, effort.Draws, 1
	t.options = mpc.Options{
		Method: method, Problem: t.Problem, Model: model, Horizon: t.Problem.Horizon, Warmup: effort.Iterations,
		Std: map[string]float64{}, Seed: t.Seed,
	}
	for k, spread := range t.Spread() {
		if spread > 0 {
			t.options.Std[t.System.Controls[k]] = spread
		}
	}
	t.rated, err = model.Rate(ctx, t.Problem, t.plans, system.Runs{Seed: rng.Key(t.Seed, "first plan"), Count: draws})
	return err
}

// firstPlan returns the logged plan that is best at a penalty, so that the search starts on a good route.
func (t *tuning) firstPlan(penalty float64) [][]float64 {
	values := make([]float64, len(t.rated))
	for i, tally := range t.rated {
		values[i] = tally.Cost() + penalty*float64(tally.Failed)/float64(tally.Trials)
		if tally.Diverged > 0 {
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
	entry := compare.Entry{Policy: &policy.Mixed{
		Format: policy.Format, Controls: t.System.Controls, Mixture: []policy.Entry{{Weight: 1, U: plan}},
	}}
	training := system.EvaluateOptions{Problem: t.Problem, Trials: t.trainingTrials, Seed: t.Seed}
	if t.loop == compare.Closed {
		o.FirstPlan = plan
		if entry, err = t.controller(ctx, t.System, o); err != nil {
			return attempt{}, err
		}
		training.Trials = max(entry.Online.Trials/trialsPerTraining, 1)
	}
	e, err := entry.Evaluate(ctx, t.System, training)
	if err != nil {
		return attempt{}, err
	}
	t.runs += int64(e.Trials)
	if entry.Online != nil {
		t.runs += entry.Online.Runs.Load()
	}
	a := attemptOf(entry, penalty, e, t.SharedConfidence(t.tries))
	a.options = o
	return a, nil
}

// plan searches open loop, in stages.
func (t *tuning) plan(ctx context.Context, o mpc.Options) ([][]float64, error) {
	o.Method.StepSize = openStepSize
	for _, o.StdFactor = range stages {
		setup, err := mpc.Prepare(ctx, t.System, o)
		if err != nil {
			return nil, err
		}
		plan, health, err := setup.Plan(ctx)
		if err != nil {
			return nil, err
		}
		o.FirstPlan = plan
		t.runs += health.Rollouts
	}
	return o.FirstPlan, nil
}

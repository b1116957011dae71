package methods

import (
	"cmp"
	"context"
	"slices"

	"example.com/planner/compare"
	"example.com/planner/internal/binomial"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

const (
	// onlineRollouts is the most noise paths of a closed-loop sampler, which can afford fewer since it plans again.
	onlineRollouts = 8
	// onlineSpread is the factor on the logs' spread with which it samples.
	onlineSpread = 0.1
	// Where runs differ from the start, one first plan cannot suit them all. Each then searches
	// for its own, for ownWarmup iterations, and goes on sampling with ownSpread.
	ownWarmup, ownSpread = 8, 0.5
	// trialsPerTraining makes the measurement's error half of the training's, so that a risk
	// which training showed to be within delta is nearly always seen to be so.
	trialsPerTraining = 4
	// wantedFailures at a risk of delta measure it to within a fifth, and wantedTrials a cost to a few percent.
	wantedFailures, wantedTrials = 100, 2000
	// fittedSlowdown is about how much more a step of a learned or linear model costs than one of a few equations.
	fittedSlowdown = 4
	// easySteps is the simulation, in steps of weight 1, that a measurement may take; mostSteps, if a verdict needs it.
	easySteps, mostSteps = 3e8, 1e9
)

// onlineTrials returns how many closed-loop runs to measure. It is never fewer than can show the least delta to be met,
// and 0 where those would take too long.
func (t *tuning) onlineTrials() int {
	delta := 1.0
	for _, c := range t.Problem.Constraints {
		delta = min(delta, c.Delta)
	}
	m, n := t.options.Method, t.Problem.Horizon
	planned := n * (n + 1) / 2
	if t.runsDiffer() {
		planned += ownWarmup * n
	}
	steps := t.Weight() * float64(m.Samples*min(m.Rollouts, onlineRollouts)*planned)
	if t.model == compare.Learned || t.model == compare.Linear {
		steps *= fittedSlowdown
	}
	least := trialsPerTraining * max(binomial.RunsNeeded(delta, t.SharedConfidence(t.tries)), 1)
	wanted := max(wantedFailures/delta, wantedTrials)
	trials := max(int(min(wanted, easySteps/steps)), least)
	if float64(trials)*steps > mostSteps {
		trials = 0
	}
	return cmp.Or(t.OnlineTrials, trials)
}

// runsDiffer reports whether a controller can tell runs apart at step 0, by their start or their exogenous signals.
func (t *tuning) runsDiffer() bool {
	for k, name := range t.Logs.StateNames {
		_, fixed := t.Problem.Start[name]
		if starts := t.Logs.State(0, k); !fixed && slices.Min(starts) < slices.Max(starts) {
			return true
		}
	}
	return len(t.Logs.ExogenousNames) > 0
}

// controller improves o.FirstPlan once at every step, from the state that the run has reached.
func (t *tuning) controller(ctx context.Context, plant *system.System, o mpc.Options) (compare.Entry, error) {
	o.Method.Rollouts, o.Method.StepSize = min(o.Method.Rollouts, onlineRollouts), 1
	o.Warmup, o.StdFactor = 1, onlineSpread
	if t.runsDiffer() {
		o.Warmup, o.StdFactor = ownWarmup, ownSpread
	}
	if t.model == compare.Linear && len(t.Problem.Constraints) == 0 {
		// No margin is needed, so the work goes into solving for the mean path well, with deviations that adapt.
		o.Method.Iterations = o.Method.Rollouts
		o.Method.Rollouts = 1
		o.Warmup *= o.Method.Iterations
		o.Std = nil
	}
	setup, err := mpc.Prepare(ctx, plant, o)
	if err != nil {
		return compare.Entry{}, err
	}
	online := &compare.Online{Trials: t.onlineTrials()}
	count := func(h sampling.Health) { online.Runs.Add(h.Rollouts) }
	return compare.Entry{Controller: setup.Controller(count), Online: online}, nil
}

package methods

import (
	"cmp"
	"context"

	"example.com/planner/compare"
	"example.com/planner/internal/binomial"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
)

const (
	// onlineRollouts is the most noise paths of a closed-loop sampler, which can afford fewer since it plans again.
	onlineRollouts = 8
	// onlineSpread is the factor on the logs' spread with which it samples.
	onlineSpread = 0.1
	// trialsPerTraining makes the measurement's error half of the training's, so that a risk
	// which training showed to be within delta is nearly always seen to be so.
	trialsPerTraining = 4
	// wantedFailures at a risk of delta measure it to within a fifth.
	wantedFailures = 100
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
	steps := t.Weight() * float64(m.Samples*min(m.Rollouts, onlineRollouts)*n*(n+1)/2)
	least := trialsPerTraining * max(binomial.RunsNeeded(delta, t.SharedConfidence(t.tries)), 1)
	trials := max(int(min(wantedFailures/delta, easySteps/steps)), least)
	if float64(trials)*steps > mostSteps {
		trials = 0
	}
	return cmp.Or(t.OnlineTrials, trials)
}

// controller improves o.FirstPlan once at every step, from the state that the run has reached.
func (t *tuning) controller(ctx context.Context, o mpc.Options) (compare.Entry, error) {
	o.Method.Rollouts, o.Method.StepSize = min(o.Method.Rollouts, onlineRollouts), 1
	o.Warmup, o.StdFactor = 1, onlineSpread
	setup, err := mpc.Prepare(ctx, t.System, o)
	if err != nil {
		return compare.Entry{}, err
	}
	online := &compare.Online{Trials: t.onlineTrials()}
	count := func(h sampling.Health) { online.Runs.Add(h.Rollouts) }
	return compare.Entry{Controller: setup.Controller(count), Online: online}, nil
}

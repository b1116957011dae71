package dp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/stepwise"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// world is a problem together with what a log says of its system.
type world struct {
	memory
	runs sample.Runs
	// everyStep lists the steps of runs, run by run.
	everyStep []moment
	census    sample.Census
	domain    *support.Domain
	model     *stepwise.Model
	// embedding is the model, held to where the log has been.
	embedding *fence
	// midway is the same for a step from the middle of a run: it takes the lags after the controls.
	midway *fence
	// records holds the luck of each run, and parameters the model's fitted coefficients.
	records    *replay.Records
	parameters []float64
	// firstHit ends a run, as a success, as soon as it is in the reach regions.
	firstHit bool
	seed     uint64
}

func learn(ctx context.Context, log trajectory.Source, p *problem.Problem, seed uint64) (*world, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	held, census, err := sample.Gather(ctx, log)
	if err != nil {
		return nil, err
	}
	if held, err = sample.Narrow(held, "runs", p.States, p.Controls, 0); err != nil {
		return nil, err
	}
	if p.Horizon == 0 && held.Lengths != nil {
		return nil, fmt.Errorf("the runs differ in length, up to %d steps: give the problem a horizon", held.Steps)
	}
	w := &world{census: census, seed: seed}
	w.runs, w.domain = sample.Prepare(held, p.Angles, seed)
	var start []float64
	for _, first := range w.domain.Starts {
		start = append(start, first.InWindow(first.Mean))
	}
	p = p.Resolved(start, held.Steps)
	p.NameConstraints()
	if p.Horizon > MaxHorizon {
		return nil, fmt.Errorf("the horizon is %d, above the limit of %d steps for feedback: give the problem a shorter one", p.Horizon, MaxHorizon)
	}
	if err := p.Validate(); err != nil {
		return nil, err
	}
	if w.census.Distinct = w.runs.Len(); w.runs.Len() < fewRuns {
		w.runs, w.domain = sample.Prepare(cut(w.runs.Set, max(1, transitions(w.runs.Set)/fewRuns/2)), p.Angles, seed)
	}
	if w.everyStep = moments(w.runs.Set, 1); len(w.runs.Complete(1)) < sample.Folds {
		return nil, declined(p, "%d distinct steps are too few to learn from; record more runs", len(w.everyStep))
	}
	if spikes := w.domain.FindSpikes(w.runs.Set); spikes.Many() {
		return nil, declined(p, "%s", spikes)
	}
	if w.model, err = stepwise.Fit(ctx, w.runs, w.domain); err != nil {
		return nil, err
	}
	if w.records, err = w.model.Records(ctx, w.runs, seed); err != nil {
		return nil, err
	}
	unlagged, lags := w.model.Unlagged(len(p.Controls))
	w.parameters, w.embedding = w.model.Coefficients(), w.newFence()
	w.midway = w.embedding.around(unlagged)
	w.midway.radius += plannedSlack - fenceSlack
	if w.model.Timed() && p.Horizon > w.runs.Steps {
		return nil, declined(p, "the system changes from step to step, and the runs show %d steps of the %d; record longer runs, or lower the horizon", w.runs.Steps, p.Horizon)
	}
	w.memory = newMemory(p, nil)
	for _, in := range lags {
		w.lags = append(w.lags, lag{lagKinds[in.Kind], in.Variable, in.Centre})
	}
	return w, nil
}

// fewRuns is the number of runs below which they are cut up, so that the model has enough parts to validate on.
const fewRuns = 20

// size returns the number of values that a rule looks at: the states and the memory.
func (w *world) size() int { return len(w.problem.States) + len(w.visits) + len(w.lags) }

// grain returns, for each of those, a spread too small to matter.
func (w *world) grain() []float64 {
	const share = 1e-4
	var grain []float64
	for _, r := range w.domain.States {
		grain = append(grain, share*cmp.Or(r.Deviation, 1))
	}
	grain = append(grain, slices.Repeat([]float64{0.25}, len(w.visits))...)
	for _, l := range w.lags {
		if l.Kind == lastIncrement {
			grain = append(grain, grain[l.Variable])
		} else {
			grain = append(grain, share*w.domain.Controls[l.Variable].Deviation)
		}
	}
	return grain
}

func (w *world) angles() (indices []int) {
	for k, name := range w.problem.States {
		if w.problem.IsAngle(name) {
			indices = append(indices, k)
		}
	}
	return indices
}

// loggedSteps returns the states, followed by the memory, and the controls of some logged steps, a row each.
func (w *world) loggedSteps(ctx context.Context) (func(at []moment) (states, controls *mat.Dense), error) {
	up, held := w.newUpdater(), [][][]float64{w.initialColumns(w.runs.Len())}
	for t := range w.runs.Steps - 1 {
		next, err := up.after(ctx, held[t], w.runs.States(t).Cols, w.runs.Controls(t).Cols, w.runs.States(t+1).Cols, t)
		if err != nil {
			return nil, err
		}
		held = append(held, next)
	}
	return func(at []moment) (states, controls *mat.Dense) {
		states, controls = mat.NewDense(len(at), w.size(), nil), mat.NewDense(len(at), len(w.problem.Controls), nil)
		for i, m := range at {
			states.SetRow(i, append(support.Row(w.runs.States(m.step), m.run), support.Row(trajectory.Batch{Cols: held[m.step]}, m.run)...))
			controls.SetRow(i, support.Row(w.runs.Controls(m.step), m.run))
		}
		return states, controls
	}, nil
}

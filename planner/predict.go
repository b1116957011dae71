package planner

import (
	"context"
	"fmt"
	"slices"

	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// BandLevel is the share of what happens that a prediction's band should hold.
const BandLevel = 0.9

// Prediction is what a model expects of some runs, from their first rows, their controls and their exogenous signals.
type Prediction struct {
	// Runs are those runs, with the model's columns. The first Warmup rows of each were given.
	Runs   *trajectory.Set
	Warmup int
	// Median, Low and High are like Runs, with other states from row Warmup on.
	Median, Low, High *trajectory.Set
	// Log holds the runs that the model learned from, or a sample of them. It must not be changed.
	Log *trajectory.Set

	periods []float64
}

// Predict simulates each run freely, from its first warmup rows on. Its bands allow for the noise, the
// hidden parameters and the error of the fit. They are estimates, with no promise.
func (m *Model) Predict(ctx context.Context, on *trajectory.Set, warmup int) (*Prediction, error) {
	if m.estimator != Stepwise {
		return nil, fmt.Errorf("only the %s estimator predicts runs of any length", Stepwise)
	}
	if m.learned == nil {
		r := &Result{Problem: &problem.Problem{}, Runs: RunCounts{Logged: m.census.Logged, Distinct: m.census.Distinct}}
		return nil, m.admit(ctx, r)
	}
	runs, err := sample.Narrow(on, "runs to predict", sample.ColumnsOf(m.runs.Set))
	switch {
	case err != nil:
		return nil, err
	case len(runs.ExogenousNames) < len(m.runs.ExogenousNames):
		return nil, fmt.Errorf("the runs to predict lack some of the signals %v: add them", m.runs.ExogenousNames)
	case warmup < 1 || warmup > runs.Steps:
		return nil, fmt.Errorf("a warm-up of %d rows does not fit the runs to predict: give from 1 to %d",
			warmup, runs.Steps)
	}
	if known := m.learned.Traits().Steps; known > 0 && runs.Steps > known {
		return nil, fmt.Errorf("the system changes from step to step, and the log shows only %d steps: "+
			"cut the runs to predict, which have up to %d", known, runs.Steps)
	}
	if err := sample.Check(runs); err != nil {
		return nil, err
	}
	copied := func() *trajectory.Set {
		set := *runs
		set.X = slices.Clone(runs.X)
		return &set
	}
	p := &Prediction{
		Runs: runs, Warmup: warmup, Median: copied(), Low: copied(), High: copied(),
		Log: m.held.Runs(), periods: m.domain.Periods(),
	}
	scenarios := m.predictionScenarios(runs.Steps)
	simulator := replay.NewSimulator(m.learned, runs, warmup > 1 || scenarios.Memory != nil)
	for run := range runs.Len() {
		progress.Report(ctx, "predicting", run, runs.Len())
		if runs.Length(run) < warmup {
			continue
		}
		if err := m.predictRun(ctx, p, run, simulator, scenarios); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// predictionScenarios returns enough for a band, and fewer for long runs.
func (m *Model) predictionScenarios(steps int) *model.Scenarios {
	const fewest, most, mostValues = 64, 256, 1 << 23
	affordable := mostValues / (steps * len(m.runs.StateNames))
	list := make([]int, min(max(affordable/fewest, 1)*fewest, most))
	for i := range list {
		list[i] = i * max(m.runs.Len()/len(list), 1) % m.runs.Len()
	}
	return replay.Some(m.scenarios, m.runs, list, steps, replay.Fresh)
}

func (m *Model) predictRun(
	ctx context.Context, p *Prediction, run int, simulator *replay.Simulator, scenarios *model.Scenarios,
) error {
	part := func(first, steps int) *trajectory.Set {
		set := trajectory.NewSet(p.Runs.StateNames, p.Runs.ControlNames, 1, steps)
		set.AddExogenous(p.Runs.ExogenousNames)
		sample.CopyStretch(set, 0, p.Runs, support.Moment{Run: run, Step: first})
		return set
	}
	last := p.Warmup - 1
	start := model.StartOf(p.Runs, run, last)
	start.History = part(0, last)
	scenarios, err := m.learned.Situate(ctx, scenarios, start)
	if err != nil {
		return err
	}
	paths, err := simulator.Follow(ctx, part(last, p.Runs.Length(run)-last), scenarios)
	if err != nil {
		return err
	}
	p.setBands(run, paths, scenarios.Count, m.domain.States)
	return nil
}

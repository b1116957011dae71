package planner

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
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
	// Mean, Low and High are like Runs, with other states from row Warmup on.
	Mean, Low, High *trajectory.Set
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
		return nil, fmt.Errorf("the runs to predict lack some of the exogenous signals %v: add them", m.runs.ExogenousNames)
	case warmup < 1 || warmup > runs.Steps:
		return nil, fmt.Errorf("a warm-up of %d rows leaves nothing to predict, or nothing to start from: give from 1 to %d", warmup, runs.Steps)
	}
	if err := sample.Check(runs); err != nil {
		return nil, err
	}
	copied := func() *trajectory.Set {
		set := *runs
		set.X = slices.Clone(runs.X)
		return &set
	}
	p := &Prediction{runs, warmup, copied(), copied(), copied()}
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
	const fewest, most, values = 64, 256, 1 << 23
	list := make([]int, min(max(values/(steps*len(m.runs.StateNames))/fewest, 1)*fewest, most))
	for i := range list {
		list[i] = i * max(m.runs.Len()/len(list), 1) % m.runs.Len()
	}
	return replay.Some(m.scenarios, m.runs, list, steps, replay.Fresh)
}

func (m *Model) predictRun(ctx context.Context, p *Prediction, run int, simulator *replay.Simulator, scenarios *model.Scenarios) error {
	part := func(first, steps int) *trajectory.Set {
		set := trajectory.NewSet(p.Runs.StateNames, p.Runs.ControlNames, 1, steps)
		set.AddExogenous(p.Runs.ExogenousNames)
		sample.CopyStretch(set, 0, p.Runs, support.Moment{Run: run, Step: first})
		return set
	}
	last := p.Warmup - 1
	start := model.Start{History: part(0, last), Fixed: map[int]float64{}}
	for k, v := range support.Row(p.Runs.States(last), run) {
		start.Fixed[k] = v
	}
	scenarios, err := m.learned.Situate(ctx, scenarios, start)
	if err != nil {
		return err
	}
	paths, err := simulator.Follow(ctx, part(last, p.Runs.Length(run)-last), scenarios)
	if err != nil {
		return err
	}
	n, states := scenarios.Count, len(m.domain.States)
	// Of n replays, the k-th from either end leave out 2k/(n+1) of what happens.
	outer := max(int(math.Round((1-BandLevel)/2*float64(n+1))), 1)
	par.Split(len(paths)/n, 8*n, func(at int) {
		t, k, values := p.Warmup+at/states, at%states, paths[at*n:][:n]
		origin := values[0]
		for i := 0; i < n && m.domain.States[k].Wraps; i++ {
			values[i] = origin + support.Offset(values[i], origin, m.domain.States[k].Period)
		}
		slices.Sort(values)
		p.Mean.State(t, k)[run] = simd.Sum(values) / float64(n)
		p.Low.State(t, k)[run], p.High.State(t, k)[run] = values[outer-1], values[n-outer]
	})
	return nil
}

// Accuracy is how well one state was predicted.
type Accuracy struct {
	State string `json:"state"`
	// RMSE is the root mean square error, and Coverage the share of the values within their band.
	RMSE     float64 `json:"rmse"`
	Coverage float64 `json:"coverage"`
}

// Accuracy compares the prediction with what happened. period is a problem's Period.
func (p *Prediction) Accuracy(period func(state string) float64) (all []Accuracy) {
	for k, name := range p.Runs.StateNames {
		a, count := Accuracy{State: name}, 0.0
		for t := p.Warmup; t <= p.Runs.Steps; t++ {
			for run, truth := range p.Runs.State(t, k) {
				if t > p.Runs.Length(run) {
					continue
				}
				mean := p.Mean.State(t, k)[run]
				miss := support.Offset(truth, mean, period(name))
				a.RMSE += miss * miss
				if p.Low.State(t, k)[run]-mean <= miss && miss <= p.High.State(t, k)[run]-mean {
					a.Coverage++
				}
				count++
			}
		}
		a.RMSE, a.Coverage = math.Sqrt(a.RMSE/count), a.Coverage/count
		all = append(all, a)
	}
	return all
}

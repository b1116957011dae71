package stepwise

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

func fewEpisodes(runs sample.Runs) bool { return runs.Recordings == nil && runs.Len() < firstRuns }

// learnFromFew returns a linear model, that of a quick search, or that of a long one. In a few episodes a search can
// fit each step closely with terms that hold only along the logged paths, and that run away under other noise.
func learnFromFew(ctx context.Context, from sample.Runs, domain *support.Domain, hints model.Hints) (*Model, error) {
	// In fewer transitions, what a quick search leaves to find is mostly chance.
	const worthLongSearch = 10_000
	var best contender
	for effort := sketchEffort; ; effort = fullEffort {
		m, runs, err := sketch(ctx, from, domain, hints, from.Len(), effort)
		if err == nil && best.Model == nil {
			best, err = m.linearContender(ctx, runs)
		}
		if err != nil {
			return nil, err
		}
		last := effort == fullEffort || !m.ranOut || m.Transitions < worthLongSearch
		if last {
			if m, runs, err = m.improve(ctx, runs, from.Len()); err != nil {
				return nil, err
			}
		}
		if err := best.yieldTo(ctx, m, runs); err != nil || last || best.Plain {
			return best.Model, err
		}
	}
}

// contender is a model, and the least replayErrors of it and of the simpler ones before it.
type contender struct {
	*Model
	squares []float64
}

func (m *Model) linearContender(ctx context.Context, runs log) (contender, error) {
	plain, err := m.plain(ctx, runs)
	if err != nil {
		return contender{}, err
	}
	squares, err := plain.clone().replayErrors(ctx, runs)
	return contender{plain, squares}, err
}

// yieldTo gives way to a richer model, unless that simulates far worse.
func (c *contender) yieldTo(ctx context.Context, richer *Model, runs log) error {
	// The simpler model must leave at most this share of a typical state's squared error.
	const mostLeft = 0.5
	squares, err := richer.clone().replayErrors(ctx, runs)
	if err != nil {
		return err
	}
	share := ratio(c.squares, squares)
	if share < math.Pow(mostLeft, float64(len(squares))) {
		return nil
	}
	c.Model = richer
	if share > 1 {
		c.squares = squares
	}
	return nil
}

// plain returns the model with its base terms alone, and noise of one size.
func (m *Model) plain(ctx context.Context, runs log) (*Model, error) {
	steps, err := m.newTable(ctx, runs, runs.Len())
	if err != nil {
		return nil, err
	}
	plain := m.clone()
	plain.Plain = true
	err = par.Each(ctx, len(m.Outputs), func(_, k int) error {
		s := &search{table: steps, state: k, Output: m.Outputs[k], n: runs.Len(), effort: new(sketchEffort)}
		if s.Unit == 0 {
			return nil
		}
		s.reset()
		if _, err := s.fitMean(ctx, newPool(s.Mean.Terms)); err != nil {
			return err
		}
		err := s.fitNoise(ctx)
		plain.Outputs[k] = s.Output
		return err
	})
	if err != nil {
		return nil, err
	}
	return plain, plain.learnHidden(ctx, runs)
}

// replayErrors solves the model, and replays the first runs from their starts with every run's
// noise. It returns each state's sum of squared errors, of which none counts as under leastScale.
func (m *Model) replayErrors(ctx context.Context, runs log) ([]float64, error) {
	const mostRuns = 8
	statistics, err := m.Statistics(ctx, runs.Runs)
	if err != nil {
		return nil, err
	}
	if err := m.Solve(ctx, statistics); err != nil {
		return nil, err
	}
	scenarios, err := replay.Infer(ctx, m, runs.Runs, m.Hints.Seed)
	if err != nil {
		return nil, err
	}
	scenarios = replay.Extended(scenarios, runs.Runs, runs.Steps, replay.Fresh)
	simulator, states := replay.NewSimulator(m, runs.Set, false), len(m.Outputs)
	squares := slices.Repeat([]float64{leastScale * leastScale}, states)
	usable := runs.Complete(1)
	for _, run := range usable[:min(len(usable), mostRuns)] {
		truth := runs.Select([]int{run}).Head(runs.Length(run))
		situated, err := m.Situate(ctx, scenarios, model.StartOf(truth, 0, 0))
		if err != nil {
			return nil, err
		}
		paths, err := simulator.Follow(ctx, truth, situated)
		if err != nil {
			return nil, err
		}
		for at, v := range paths {
			row := at / scenarios.Count
			if o := &m.Outputs[row%states]; o.Unit != 0 {
				miss := support.Offset(v, truth.State(1+row/states, o.State)[0], o.Period) / o.Unit
				squares[o.State] += miss*miss + leastScale*leastScale
			}
		}
	}
	return squares, nil
}

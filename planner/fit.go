package planner

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"

	"example.com/planner/planner/internal/check"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Fit checks a log and learns a model from it. A log too large for memory is read several times, here and in Plan.
func Fit(ctx context.Context, runs trajectory.Source, o Options) (*Model, error) {
	return fit(ctx, runs, o, 0)
}

// FitFor is Fit for problems like p: it takes p's angles and columns, and suits the model to p's horizon.
func FitFor(ctx context.Context, runs trajectory.Source, p *problem.Problem, o Options) (*Model, error) {
	p, err := checked(p)
	if err != nil {
		return nil, err
	}
	o.Angles, o.Degrees = slices.Concat(o.Angles, p.Angles), slices.Concat(o.Degrees, p.Degrees)
	wholeRuns := o.Estimator == Residual || o.Estimator == Direct || o.Sigma+o.Lambda > 0
	return fit(ctx, narrowed{runs, p, wholeRuns}, o, p.Horizon)
}

// fit cuts long recordings into stretches of the horizon, or of a length that suits them if that is 0.
func fit(ctx context.Context, runs trajectory.Source, o Options, horizon int) (*Model, error) {
	o, err := o.resolved()
	if err != nil {
		return nil, err
	}
	m := &Model{options: o}
	if err := m.survey(ctx, runs); err != nil {
		return nil, err
	}
	return m, m.learn(ctx, horizon)
}

// MaxLearnedVariables is the most states, controls and exogenous signals together that Stepwise takes.
// Finding which of them act on which takes a time that grows as their square.
const MaxLearnedVariables = 512

// learn fits a model whose runs have been surveyed.
func (m *Model) learn(ctx context.Context, horizon int) (err error) {
	o, held := m.options, m.held.Runs()
	m.estimator = o.Estimator
	if m.estimator == Auto {
		m.estimator = Stepwise
	}
	variables := len(held.StateNames) + len(held.ControlNames) + len(held.ExogenousNames)
	if m.estimator == Stepwise && o.Sigma+o.Lambda == 0 && variables > MaxLearnedVariables {
		return fmt.Errorf("the runs have %d states, controls and exogenous signals, but a step is learned from at most %d: "+
			"list only those that matter in the problem", variables, MaxLearnedVariables)
	}
	m.prepare(horizon)
	if m.estimator == Direct {
		return m.fitDirect(ctx)
	}
	if m.checks.Fatal() != nil || m.usableRuns() < sample.Folds { // Plan declines
		return nil
	}
	if o.Estimator == Auto && o.Sigma+o.Lambda > 0 {
		m.estimator = Residual
	}
	m.learned, err = learner(m.estimator, o).Learn(ctx, m.runs, m.domain, m.checks.Hints)
	if err == nil && m.estimator == Residual && o.Estimator == Auto && m.learned.Traits().Feedback.Detected {
		m.estimator = Stepwise
		m.learned, err = learner(m.estimator, o).Learn(ctx, m.runs, m.domain, m.checks.Hints)
	}
	if err != nil {
		return err
	}
	total, err := m.overShards(ctx, &Task{Estimator: m.estimator, learned: m.learned})
	if err != nil {
		return err
	}
	if err := m.learned.Solve(ctx, total.Statistics); err != nil {
		return err
	}
	return m.derive(ctx)
}

// usableRuns counts those that the estimator can learn from.
func (m *Model) usableRuns() int {
	if m.estimator == Residual {
		return len(m.runs.Complete(m.runs.Steps))
	}
	return len(m.runs.Complete(1))
}

// shortestStretch leaves a stretch enough steps to learn from, whatever the horizon.
const shortestStretch = 8

// prepare turns the held runs into those that the model sees, and checks them.
func (m *Model) prepare(horizon int) {
	held := m.held.Runs()
	if m.estimator == Direct { // as published, it removes no copies and checks nothing
		m.runs = sample.Runs{Set: held, Keys: make([]uint64, held.Len())}
		m.domain = support.NewDomain(held, make([]float64, len(held.StateNames)))
		m.weigh(held)
		return
	}
	m.runs, m.domain = sample.Prepare(held, m.options.periods(), m.options.Seed)
	m.held = m.held.Within(m.runs.Set)
	stretch := max(cmp.Or(horizon, sample.StretchFor(held)), shortestStretch)
	recording := sample.IsRecording(m.runs.Set, stretch)
	if recording { // a stretch needs its past, which a shard lacks
		m.stream = nil
	}
	m.weigh(held)
	if recording {
		m.runs = sample.Stretches(m.runs, stretch, m.options.Seed)
		m.domain = support.NewDomain(m.runs.Set, m.domain.Periods())
	}
	m.checks = check.Log(m.runs, m.domain)
	m.checks.Hints.Seed = m.options.Seed
}

// derive computes what follows from a solved model, and so is not saved.
func (m *Model) derive(ctx context.Context) (err error) {
	var region sync.WaitGroup // it needs no model, and is mostly the work of one core
	defer region.Wait()
	region.Go(func() {
		m.region = support.NewRegion(m.runs.Set, m.domain)
		// A model of whole paths reads no state on the way, and its error grows by itself away from the logged plans.
		if m.learned.Traits().WholePaths {
			m.region = m.region.AnyState()
		}
	})
	m.scenarios, err = replay.Infer(ctx, m.learned, m.runs, m.options.Seed)
	if err != nil {
		return err
	}
	m.rival, err = m.learned.Rival(ctx, m.runs)
	return err
}

// narrowed is a source cut to a problem's columns. Episodes are also cut to its horizon, or as
// little beyond it as gives a model enough steps. With wholeRuns, they are cut exactly there.
type narrowed struct {
	source    trajectory.Source
	problem   *problem.Problem
	wholeRuns bool
}

func (n narrowed) Blocks(ctx context.Context) iter.Seq2[*trajectory.Set, error] {
	columns := sample.Columns{States: n.problem.States, Controls: n.problem.Controls, Exogenous: n.problem.Exogenous}
	return func(yield func(*trajectory.Set, error) bool) {
		steps := 0
		for block, err := range n.source.Blocks(ctx) {
			if err == nil && steps == 0 {
				steps, err = n.steps(block)
			}
			if err == nil {
				block, err = sample.Narrow(block.Head(steps), "runs", columns)
			}
			if !yield(block, err) || err != nil {
				return
			}
		}
	}
}

// steps returns how many steps of each run to keep, judging by the first block.
func (n narrowed) steps(first *trajectory.Set) (int, error) {
	const enoughSteps = 20_000
	horizon := n.problem.Horizon
	switch {
	case n.wholeRuns && horizon > first.Steps:
		return 0, fmt.Errorf("the horizon is %d but the runs have only %d steps: lower it", horizon, first.Steps)
	case n.wholeRuns:
		return cmp.Or(horizon, first.Steps), nil
	case n.problem.Ongoing: // its late steps show what a law settles to
		return first.Steps, nil
	case horizon == 0 || sample.IsRecording(first, max(horizon, shortestStretch)):
		return first.Steps, nil
	}
	return min(first.Steps, max(horizon, enoughSteps/max(first.Len(), 1))), nil
}

// checked returns a valid copy of a problem, in which every constraint has a name.
func checked(p *problem.Problem) (*problem.Problem, error) {
	p = p.Clone()
	p.NameConstraints()
	return p, p.Validate()
}

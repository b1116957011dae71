package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.com/planner/internal/par"
	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Defaults of EvaluateOptions.
const (
	DefaultTrials     = 100_000
	DefaultConfidence = 0.95
)

// EvaluateOptions sets up a Monte Carlo evaluation.
// The runs are independent of those that Collect records under any seed.
type EvaluateOptions struct {
	// Problem defaults to the policy's own, or else to the system's task. Runs begin
	// at its start; states that it leaves out are drawn as in logged runs.
	Problem    *problem.Problem
	Trials     int
	Confidence float64
	Seed       uint64
}

func (o EvaluateOptions) runs() Runs {
	return Runs{Seed: rng.Key(o.Seed, "evaluate"), Count: cmp.Or(o.Trials, DefaultTrials)}
}

// ProblemOf returns the problem that a policy holds, or else the system's task at the policy's length.
func (s *System) ProblemOf(m *policy.Mixed) (*problem.Problem, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	p := s.Task.Clone()
	p.Horizon = m.Horizon()
	if m.Problem != "" {
		var err error
		if p, err = problem.Parse([]byte(m.Problem)); err != nil {
			return nil, fmt.Errorf("the policy's problem: %w", err)
		}
		p.Horizon = cmp.Or(p.Horizon, m.Horizon())
	} else if s.Task.Horizon > m.Horizon() {
		return nil, fmt.Errorf("the policy holds no problem, and its %d steps are fewer than the %d of the system's task; "+
			"give it one", m.Horizon(), s.Task.Horizon)
	}
	return p, s.check(p, Runs{Count: 1})
}

// Evaluate measures a policy of either kind: each trial draws one entry and follows it.
func (s *System) Evaluate(ctx context.Context, m *policy.Mixed, o EvaluateOptions) (*Evaluation, error) {
	err := m.Validate()
	if o.Problem == nil {
		o.Problem, err = s.ProblemOf(m)
	}
	if err != nil {
		return nil, err
	}
	e, err := s.evaluate(ctx, m, o)
	if err == nil && s.learned != nil {
		e.Estimate, err = s.estimate(ctx, m, o)
	}
	return e, err
}

func (s *System) evaluate(ctx context.Context, m *policy.Mixed, o EvaluateOptions) (*Evaluation, error) {
	all := o.runs()
	if err := cmp.Or(s.check(o.Problem, all), o.check()); err != nil {
		return nil, err
	}
	if m.Closed() {
		return s.evaluateLaws(ctx, m, o)
	}
	draws, err := countDraws(ctx, m, all)
	if err != nil {
		return nil, err
	}
	var total Tally
	entries := Entries(m)
	whole := progress.With(ctx, func(stage string, done, _ int) {
		progress.Report(ctx, stage, total.Trials+done, all.Count)
	})
	for j, count := range draws {
		if count == 0 {
			continue
		}
		tallies, err := s.Rate(whole, o.Problem, entries.Select([]int{j}), Runs{all.Seed, total.Trials, count})
		if err != nil {
			return nil, err
		}
		total.Add(tallies[0])
	}
	return o.summarise(total)
}

func (s *System) evaluateLaws(ctx context.Context, m *policy.Mixed, o EvaluateOptions) (*Evaluation, error) {
	o.Problem = o.Problem.Clone()
	o.Problem.Horizon = cmp.Or(o.Problem.Horizon, m.Horizon())
	c, err := s.Follow(m, o.Problem.Horizon)
	if err != nil {
		return nil, err
	}
	return s.EvaluateController(ctx, c, o)
}

// countDraws returns how many of the runs draw each entry.
// On one core that would take longer than simulating them on a GPU.
func countDraws(ctx context.Context, m *policy.Mixed, all Runs) ([]int, error) {
	const (
		chunk     = 1 << 16
		cacheLine = 8 // counts; this much spare room keeps workers off each other's
	)
	var mu sync.Mutex
	draws, pick := make([]int, len(m.Mixture)), drawEntry(m)
	err := par.Chunks(ctx, all.Count, chunk, func(_, lo, hi int) error {
		some := make([]int, len(draws), len(draws)+cacheLine)
		for i := lo; i < hi; i++ {
			some[pick(all, i)]++
		}
		mu.Lock()
		defer mu.Unlock()
		for j, count := range some {
			draws[j] += count
		}
		return nil
	})
	return draws, err
}

// EvaluateController measures any controller in closed loop, over the problem's horizon.
func (s *System) EvaluateController(ctx context.Context, c Controller, o EvaluateOptions) (*Evaluation, error) {
	o.Problem = cmp.Or(o.Problem, s.Task)
	if err := cmp.Or(s.check(o.Problem, o.runs()), o.check()); err != nil {
		return nil, err
	}
	if o.Problem.Horizon == 0 {
		return nil, errors.New("the problem has no horizon; give it one")
	}
	total, err := s.StartingAt(o.Problem.Start).tally(ctx, o.Problem, c, o.runs(), o.Problem.Horizon)
	if err != nil {
		return nil, err
	}
	return o.summarise(total)
}

func (o EvaluateOptions) check() error {
	if !(o.Confidence >= 0 && o.Confidence < 1) {
		return fmt.Errorf("the confidence must be between 0 and 1, not %v", o.Confidence)
	}
	return nil
}

func (o EvaluateOptions) summarise(t Tally) (*Evaluation, error) {
	if t.Diverged == t.Trials {
		return nil, errors.New("no trial had a finite cost; check the system's equations and the cost")
	}
	return t.Evaluation(o.Problem, cmp.Or(o.Confidence, DefaultConfidence)), nil
}

func (s *System) check(p *problem.Problem, runs Runs) error {
	if runs.Count < 1 || runs.Count > MaxRuns {
		return fmt.Errorf("the number of trials must be from 1 to %d, not %d", MaxRuns, runs.Count)
	}
	if err := cmp.Or(p.Validate(), s.fits(p)); err != nil {
		return fmt.Errorf("the problem does not suit the system %s: %w", s.Name, err)
	}
	return nil
}

// Paths records, hidden states included, the runs that EvaluateController measures. All o.Trials are held in memory.
func (s *System) Paths(ctx context.Context, c Controller, o EvaluateOptions) (*trajectory.Set, error) {
	p := cmp.Or(o.Problem, s.Task)
	if err := s.check(p, o.runs()); err != nil {
		return nil, err
	}
	s = s.StartingAt(p.Start)
	runs, err := s.simulate(ctx, s.model.NewStepper(ctx), c, o.runs(), p.Horizon)
	if err != nil {
		return nil, err
	}
	return s.Path(runs, p), nil
}

// Path returns runs whose states are the Variables with the exogenous signals apart, for a problem to score them.
func (s *System) Path(runs *trajectory.Set, p *problem.Problem) *trajectory.Set {
	states := s.States
	if s.learned != nil {
		states = s.Logged()
	}
	isState := func(name string) bool { return slices.Contains(states, name) }
	states = slices.Concat(states, slices.DeleteFunc(slices.Clone(p.States), isState))
	return parted(runs, states, p.Exogenous)
}

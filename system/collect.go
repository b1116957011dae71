package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// MaxRuns is the most runs or trials of one call.
const MaxRuns = 1_000_000_000

// CollectOptions says which runs to record. At most one of Feedback, Plans and Policy is set.
// With none, the logging controller's controls are replayed on a fresh draw of the
// system, so that they are independent of the run's own start, parameters and noise.
type CollectOptions struct {
	// Runs is required, except with Plans, where the default is one run of each.
	Runs int
	// Steps defaults to the length of the plans or the policy, or else to the task's horizon.
	Steps int
	Seed  uint64
	// Feedback keeps the runs in which the logging controller acted.
	Feedback bool
	// Plans gives the controls: run i follows plan i, starting over when they run out.
	Plans *trajectory.Set
	// Policy is drawn from for each run, which starts where the policy's problem says.
	Policy *policy.Mixed
}

// Log is a trajectory.Source that simulates its runs a block at a time, the same ones each time.
type Log struct {
	// Problem is the task that belongs with the runs. It keeps its horizon, unless they are shorter.
	Problem *problem.Problem
	Runs    int
	Steps   int

	system   *System
	given    Controller // if set, it takes the place of the logging controller
	reacts   bool       // whether given reads the state
	seed     uint64
	first    int
	replayed bool
}

// Collect records runs in memory.
func (s *System) Collect(ctx context.Context, o CollectOptions) (*trajectory.Set, error) {
	log, err := s.Log(o)
	if err != nil {
		return nil, err
	}
	return log.All(ctx)
}

// All returns the log's runs in memory.
func (l *Log) All(ctx context.Context) (*trajectory.Set, error) {
	var blocks []*trajectory.Set
	for block, err := range l.Blocks(ctx) {
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, block)
	}
	return trajectory.Concat(blocks...), nil
}

// Log is like Collect, for runs that need not fit in memory.
func (s *System) Log(o CollectOptions) (*Log, error) {
	log := &Log{Problem: s.Task.Clone(), Runs: o.Runs, Steps: o.Steps, system: s, seed: o.Seed, replayed: !o.Feedback}
	switch {
	case o.Policy != nil && o.Plans != nil, o.Feedback && (o.Policy != nil || o.Plans != nil):
		return nil, errors.New("choose only one of feedback, given controls and a policy")
	case o.Policy != nil:
		p, err := s.ProblemOf(o.Policy)
		if err != nil {
			return nil, err
		}
		p.Columns, p.Resample = problem.Columns{}, problem.TimeStep{} // those described the log that it was planned from
		// Under the seed of the log that it was planned from, the runs must still be fresh.
		log.seed = rng.Key(o.Seed, "policy")
		log.Problem, log.system = p, s.StartingAt(p.Start)
		log.reacts, log.replayed = o.Policy.Closed(), false
	case o.Plans != nil:
		if o.Plans.Len() == 0 {
			return nil, errors.New("there are no plans to run")
		}
		log.Runs = cmp.Or(o.Runs, o.Plans.Len())
		log.Steps = cmp.Or(o.Steps, o.Plans.Steps)
		// These runs may be added to a log of the same seed, so they must not repeat its noise.
		log.seed = rng.Key(o.Seed^o.Plans.Plans().Fingerprints()[0], "plans")
	}
	log.Steps = cmp.Or(log.Steps, log.Problem.Horizon)
	log.Problem.Horizon = min(cmp.Or(log.Problem.Horizon, log.Steps), log.Steps)
	err := log.check()
	switch {
	case err != nil:
	case o.Policy != nil:
		log.given, err = s.Follow(o.Policy, log.Steps)
	case o.Plans != nil:
		var plans *trajectory.Set
		plans, err = s.arrange(o.Plans, log.Steps)
		inTurn := func(runs Runs, i int) int { return (runs.First + i) % o.Plans.Len() }
		log.given, log.replayed = replay(plans, inTurn), false
	}
	return log, err
}

func (l *Log) check() error {
	if l.Runs < 1 || l.Runs > MaxRuns {
		return fmt.Errorf("the number of runs must be from 1 to %d, not %d", MaxRuns, l.Runs)
	}
	if l.Steps == 0 {
		return fmt.Errorf("the system %s does not say how long a run is; "+
			"give its task a horizon, or ask for a number of steps", l.system.Name)
	}
	if l.Steps < 0 || l.Steps > problem.MaxHorizon {
		return fmt.Errorf("the number of steps must be from 1 to %d, not %d", problem.MaxHorizon, l.Steps)
	}
	return l.Problem.Validate()
}

// Part returns the log of up to count of these runs, from first on.
func (l *Log) Part(first, count int) *Log {
	part := *l
	part.first = l.first + first
	part.Runs = max(min(count, l.Runs-first), 0)
	return &part
}

// Blocks yields the runs in order.
func (l *Log) Blocks(ctx context.Context) iter.Seq2[*trajectory.Set, error] {
	return func(yield func(*trajectory.Set, error) bool) {
		done, all := 0, Runs{l.seed, l.first, l.Runs}
		for block, err := range inBatches(ctx, all, l.system.valuesPerRun(l.Steps), l.recorder(ctx)) {
			if err == nil {
				done += block.Len()
				progress.Report(ctx, "simulating runs", done, l.Runs)
			}
			if !yield(block, err) {
				return
			}
		}
	}
}

package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"example.com/planner/internal/dynamics"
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
	// Problem is the task that belongs with the runs, and Problem.Horizon their length.
	Problem *problem.Problem
	Runs    int

	system     *System
	controller Controller
	seed       uint64
	first      int
	replayed   bool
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
	log := &Log{Problem: s.Task.Clone(), Runs: o.Runs, system: s, controller: s.logging, seed: o.Seed, replayed: !o.Feedback}
	plans, pick := o.Plans, func(runs Runs, i int) int { return (runs.First + i) % o.Plans.Len() }
	switch {
	case o.Policy != nil && o.Plans != nil, o.Feedback && (o.Policy != nil || o.Plans != nil):
		return nil, errors.New("choose only one of feedback, given controls and a policy")
	case o.Policy != nil:
		p, err := s.ProblemOf(o.Policy)
		if err != nil {
			return nil, err
		}
		p.Columns, p.Resample = problem.Columns{}, 0 // those described the log that it was planned from
		// Under the seed of the log that it was planned from, the runs must still be fresh.
		log.Problem, log.system, log.seed = p, s.StartingAt(p.Start), rng.Key(o.Seed, "policy")
		plans, pick = Entries(o.Policy), drawEntry(o.Policy)
	case o.Plans != nil:
		if o.Plans.Len() == 0 {
			return nil, errors.New("there are no control sequences to run")
		}
		log.Runs, log.Problem.Horizon = cmp.Or(o.Runs, o.Plans.Len()), o.Plans.Steps
		// These runs may be added to a log of the same seed, so they must not repeat its noise.
		log.seed = rng.Key(o.Seed^o.Plans.Plans().Fingerprints()[0], "plans")
	}
	log.Problem.Horizon = cmp.Or(o.Steps, log.Problem.Horizon)
	if err := log.check(); err != nil || plans == nil {
		return log, err
	}
	plans, err := s.arrange(plans, log.Problem.Horizon)
	log.controller, log.replayed = replay(plans, pick), false
	return log, err
}

func (l *Log) check() error {
	if l.Runs < 1 || l.Runs > MaxRuns {
		return fmt.Errorf("the number of runs must be from 1 to %d, not %d", MaxRuns, l.Runs)
	}
	if l.Problem.Horizon == 0 {
		return fmt.Errorf("the system %s does not say how long a run is; give its task a horizon, or ask for a number of steps", l.system.Name)
	}
	return l.Problem.Validate()
}

// Part returns the log of up to count of these runs, from first on.
func (l *Log) Part(first, count int) *Log {
	part := *l
	part.first, part.Runs = l.first+first, max(min(count, l.Runs-first), 0)
	return &part
}

// Blocks yields the runs in order.
func (l *Log) Blocks(ctx context.Context) iter.Seq2[*trajectory.Set, error] {
	return func(yield func(*trajectory.Set, error) bool) {
		stepper := l.system.model.NewStepper(ctx)
		err := inBatches(ctx, Runs{l.seed, l.first, l.Runs}, l.system.valuesPerRun(l.Problem.Horizon),
			func(runs Runs) (*trajectory.Set, error) { return l.block(ctx, stepper, runs) },
			func(runs Runs, block *trajectory.Set) bool {
				progress.Report(ctx, "simulating runs", runs.First+runs.Count-l.first, l.Runs)
				return yield(block, nil)
			})
		if err != nil {
			yield(nil, err)
		}
	}
}

func (l *Log) block(ctx context.Context, stepper *dynamics.Stepper, runs Runs) (*trajectory.Set, error) {
	s, steps := l.system, l.Problem.Horizon
	set, err := s.simulate(ctx, stepper, l.controller, runs, steps)
	if err == nil && l.replayed {
		runs.Seed = rng.Key(runs.Seed, "replay")
		set, err = s.simulate(ctx, stepper, replay(set, func(_ Runs, i int) int { return i }), runs, steps)
	}
	if err != nil {
		return nil, err
	}
	return s.withoutHidden(set), s.checkFinite(set)
}

func (s *System) withoutHidden(set *trajectory.Set) *trajectory.Set {
	if len(s.Hidden) == 0 {
		return set
	}
	out := *set
	out.StateNames, out.X = s.Logged(), nil
	for t := range set.Steps + 1 {
		for _, name := range out.StateNames {
			out.X = append(out.X, set.State(t, slices.Index(s.States, name))...)
		}
	}
	return &out
}

func (s *System) checkFinite(set *trajectory.Set) error {
	first := func(values []float64, names []string) (int, error) {
		i := slices.IndexFunc(values, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) })
		if i < 0 {
			return math.MaxInt, nil
		}
		column := i / set.Len()
		return column / len(names), fmt.Errorf("the system %s gave %s = %v in run %v at step %d; check its equations, or shorten their time step",
			s.Name, names[column%len(names)], values[i], set.IDs[i%set.Len()], column/len(names))
	}
	stateStep, stateErr := first(set.X, set.StateNames)
	if controlStep, err := first(set.U, set.ControlNames); controlStep < stateStep {
		return err
	}
	return stateErr
}

// Package audit checks that recorded runs are runs of a given policy, counts their failures, and bounds the risk.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/planner/internal/binomial"
	"example.com/planner/internal/rng"
	"example.com/planner/internal/score"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Options sets up Count.
type Options struct {
	// Tolerance is how far controls and first states may be from the policy's, as a share of their size.
	Tolerance float64
	// Stretches makes each horizon of a longer run a trial, and not only the first.
	Stretches bool
}

// Counts sorts the trials of a log by the entry that they follow. A trial is a horizon of a run.
type Counts struct {
	// Of the Trials, Short ended early and Strayed did not follow their entry.
	Trials, Short, Strayed int
	// Copies of runs are no trials. Grouped were set aside, since another of their group stands for them.
	Copies, Grouped int
	// Unchecked counts the steps whose controls could not be compared with the policy's.
	Unchecked int
	ByEntry   []int
	// Both are indexed [constraint][entry]. Failures includes the trials that are in doubt, and Proven does not.
	Failures, Proven [][]int
}

// trial is the outcome of a stretch. In doubt, it counts as failing every constraint, but proves nothing.
type trial struct {
	key            uint64
	entry          int
	short, strayed bool
	inDoubt        bool
	fails          []bool
}

type counter struct {
	Counts
	Options
	policy  *policy.Mixed
	problem *problem.Problem
	seen    map[uint64]bool
	starts  startCheck
	// groups holds the trial that stands for each group: the one with the least key, which is as good as drawn.
	groups     map[trajectory.ID]trial
	firstStray error
	fails      []bool
}

// Count reads the runs, which may be nil, once. p must have a horizon that the policy covers.
func Count(
	ctx context.Context, m *policy.Mixed, p *problem.Problem, runs trajectory.Source, o Options,
) (*Counts, error) {
	c := &counter{
		Options: o, policy: m, problem: p,
		seen: map[uint64]bool{}, starts: startCheck{}, groups: map[trajectory.ID]trial{},
	}
	c.ByEntry = make([]int, len(m.Mixture))
	for range p.Constraints {
		c.Failures = append(c.Failures, make([]int, len(m.Mixture)))
		c.Proven = append(c.Proven, make([]int, len(m.Mixture)))
	}
	if runs == nil {
		return &c.Counts, nil
	}
	for block, err := range runs.Blocks(ctx) {
		if err != nil {
			return nil, err
		}
		if err := c.read(ctx, padded(block, p.Horizon)); err != nil {
			return nil, err
		}
	}
	for _, t := range c.groups {
		c.count(t)
	}
	// Rounding in a log can tip a law's choice now and then, but not in most runs.
	if 2*c.Strayed > c.Trials {
		return nil, fmt.Errorf("%w (%d of %d do not)", c.firstStray, c.Strayed, c.Trials)
	}
	return &c.Counts, c.starts.check(p, o.Tolerance)
}

func (c *counter) read(ctx context.Context, block *trajectory.Set) error {
	horizon := c.problem.Horizon
	scores, err := score.Runs(ctx, c.problem, block)
	if err != nil {
		return err
	}
	c.starts.add(c.problem, block.Head(horizon))
	matcher, err := newMatcher(c.policy, block, c.Tolerance)
	if err != nil {
		return err
	}
	if !c.Stretches {
		matcher.steps = horizon
	}
	keys := block.Head(horizon).Fingerprints()
	matches, err := matcher.closest(ctx, keys)
	if err != nil {
		return err
	}
	copied := make([]bool, len(keys))
	for run, key := range keys {
		copied[run] = c.seen[key]
		if copied[run] {
			c.Copies++
			continue
		}
		c.seen[key] = true
		if matches[run].followed != always {
			c.firstStray = cmp.Or(c.firstStray, matcher.strayError(run, matches[run]))
		}
		c.Unchecked += min(block.Length(run), matcher.steps) - matcher.checkable(run)
		t := c.judge(block, stretch{run, 0}, matches[run], key, c.failures(scores, run))
		if t.short {
			c.judgeEarlyEnd(block, run, &t)
		}
		c.add(block, run, t)
	}
	if !c.policy.Closed() {
		return c.firstStray
	}
	if !c.Stretches {
		return nil
	}
	return c.readLater(ctx, block, matches, keys, copied)
}

// readLater counts the stretches after each run's first. A recording has to stop somewhere, so a last stretch
// that is not full counts only against the policy: if it has failed by then, or if a flag says that the plant stopped.
func (c *counter) readLater(
	ctx context.Context, block *trajectory.Set, matches []match, keys []uint64, copied []bool,
) error {
	stretches, set := laterStretches(block, c.problem.Horizon)
	if len(stretches) == 0 {
		return nil
	}
	scores, err := score.Runs(ctx, c.problem, set)
	if err != nil {
		return err
	}
	for i, s := range stretches {
		t := c.judge(block, s, matches[s.run], keys[s.run], c.failures(scores, i))
		harmless := !t.strayed && !c.flaggedDone(block, s.run) && !slices.Contains(t.fails, true)
		if copied[s.run] || t.short && harmless {
			continue
		}
		t.inDoubt = t.inDoubt || t.short
		c.add(block, s.run, t)
	}
	return nil
}

// flaggedDone reports whether the log says that the plant itself ended a run.
func (c *counter) flaggedDone(block *trajectory.Set, run int) bool {
	return len(c.problem.Columns.Done) > 0 && !block.IsCut(run)
}

// judgeEarlyEnd fails a run that ended at its goal, unless the plant ended it or the missing steps cannot matter.
// Otherwise one could pass any run by stopping it at a good moment.
func (c *counter) judgeEarlyEnd(block *trajectory.Set, run int, t *trial) {
	t.inDoubt = t.inDoubt || block.IsCut(run)
	if c.flaggedDone(block, run) {
		return
	}
	atHorizon := func(r problem.Region) bool { return r.Steps == nil }
	for i, constraint := range c.problem.Constraints {
		open := len(constraint.Avoid)+len(constraint.Stay) > 0 || slices.ContainsFunc(constraint.Reach, atHorizon)
		t.fails[i] = t.fails[i] || open
	}
}

// failures returns which constraints a scored run fails. The next call overwrites it.
func (c *counter) failures(scores *score.Scores, index int) []bool {
	c.fails = c.fails[:0]
	for _, fails := range scores.Fails {
		c.fails = append(c.fails, fails[index] != 0)
	}
	return c.fails
}

func (c *counter) judge(block *trajectory.Set, s stretch, m match, key uint64, fails []bool) trial {
	end := s.from + c.problem.Horizon
	return trial{
		key: rng.Mix(key + uint64(s.from)), entry: m.entry, fails: fails,
		short: block.Length(s.run) < end, strayed: m.followed < end, inDoubt: m.followed < end,
	}
}

func (c *counter) add(block *trajectory.Set, run int, t trial) {
	if block.Groups == nil {
		c.count(t)
		return
	}
	standing, taken := c.groups[block.Groups[run]]
	if taken {
		c.Grouped++
	}
	if !taken || t.key < standing.key {
		t.fails = slices.Clone(t.fails)
		c.groups[block.Groups[run]] = t
	}
}

func (c *Counts) count(t trial) {
	c.Trials++
	c.ByEntry[t.entry]++
	if t.short {
		c.Short++
	}
	if t.strayed {
		c.Strayed++
	}
	for i, fails := range t.fails {
		if fails || t.inDoubt {
			c.Failures[i][t.entry]++
		}
		if fails && !t.inDoubt {
			c.Proven[i][t.entry]++
		}
	}
}

// falseAlarm is how often trials that were drawn by the weights may fail FitsWeights.
const falseAlarm = 0.001

// FitsWeights reports whether drawing by the weights could have given these counts.
func (c *Counts) FitsWeights(m *policy.Mixed) bool {
	for j, entry := range m.Mixture {
		low, high := binomial.Interval(c.ByEntry[j], c.Trials, 1-falseAlarm/float64(len(m.Mixture)))
		if min(entry.Weight, 1) < low || min(entry.Weight, 1) > high {
			return false
		}
	}
	return true
}

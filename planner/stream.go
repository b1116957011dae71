package planner

import (
	"context"
	"errors"
	"math"

	"example.com/planner/internal/law"
	"example.com/planner/internal/par"
	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/trajectory"
)

// stream stands for a log too large for memory, of which a Model holds only a sample.
type stream struct {
	// runs counts those that are not exact copies, and digest sums their keys.
	runs   int
	digest uint64
	shards shards
	// remote is nil if this process does the work.
	remote Mapper
}

// shards is a source whose Len blocks are a log's shards.
type shards interface {
	trajectory.Source
	Len() int
}

// survey reads a log once, and holds its runs in memory, or a sample of them.
func (m *Model) survey(ctx context.Context, runs trajectory.Source) error {
	held, log, err := surveyLog(ctx, runs, m.options)
	if err != nil {
		return err
	}
	m.held, m.census = sample.Hold(held), log.Census
	if log.Distinct > held.Len() {
		m.stream = &stream{runs: log.Distinct, digest: log.Digest, shards: log, remote: m.options.Mapper}
	}
	return nil
}

// weigh counts the distinct runs, once m.runs holds those among the held ones.
//
// A stream drops exact copies only. Rounded ones show in the sample: if N runs fall in groups of
// sizes m, they are worth N²/Σm² independent ones. If the sample alone is worth as much, the rest is not used.
func (m *Model) weigh(held *trajectory.Set) {
	if m.stream != nil {
		all, n := float64(m.stream.runs), float64(held.Len())
		squares := all
		if m.runs.Len() < held.Len() {
			squares += 2 * float64(sample.CopyPairs(held, m.domain)) * all * (all - 1) / (n * (n - 1))
		}
		m.census.Distinct = int(math.Round(all * all / squares))
		if m.census.Distinct <= m.runs.Len() || m.runs.Len() < sample.Folds {
			m.stream = nil
		}
	}
	if m.stream == nil {
		m.census.Distinct = m.runs.Len()
	}
}

// overShards runs a task on every shard of the log, and adds up the results. A log in memory is one shard.
func (m *Model) overShards(ctx context.Context, t *Task) (total *Partial, err error) {
	switch {
	case m.stream == nil:
		return t.run(ctx, m.runs)
	case m.stream.remote != nil:
		total, err = m.stream.remote.Map(ctx, t)
	default:
		total, err = m.stream.mapHere(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	return total, m.stream.check(total.sums)
}

var errLogChanged = errors.New("the log gave other runs when it was read again: " +
	"one this large is read several times, so it must stay as it is")

// check makes sure that a pass met the runs that were surveyed.
func (s *stream) check(pass sums) error {
	if pass.Runs != s.runs || pass.Digest != s.digest {
		return errLogChanged
	}
	return nil
}

func (s *stream) mapHere(ctx context.Context, t *Task) (*Partial, error) {
	total := &Partial{}
	for part, err := range par.Ordered(ctx, s.shards.Blocks, 1, t.Run) {
		if err != nil {
			return nil, err
		}
		total.Add(part)
		progress.Report(ctx, "going through the runs", total.Runs, s.runs)
	}
	return total, nil
}

// WithMapper returns the same fit, with a new Mapper that has been given its shards, if it has any.
func (m *Model) WithMapper(ctx context.Context, remote Mapper) (*Model, error) {
	if m.stream == nil {
		return m, nil
	}
	for shard, err := range m.stream.shards.Blocks(ctx) {
		if err == nil {
			err = remote.Keep(ctx, shard)
		}
		if err != nil {
			return nil, err
		}
	}
	other, s := *m, *m.stream
	s.remote, other.stream = remote, &s
	return &other, nil
}

// tallyShards replays finalists with the luck of every run. They are all plans, or all laws.
func (s *setting) tallyShards(ctx context.Context, finalists []*rating.Rating) ([]replay.Tally, error) {
	p := s.task.Problem
	task := &Task{Estimator: s.estimator, learned: s.learned, problem: p, conditions: s.conditions}
	for _, c := range finalists {
		if c.Law == nil {
			task.cases = append(task.cases, model.Case{Table: c.Table})
			continue
		}
		shape := law.Shape{States: len(p.States), Exogenous: len(p.Exogenous), Preview: p.Preview, Row: c.Law.Row}
		compiled, err := law.Compile(c.Law.Body, shape, c.Table)
		if err != nil {
			return nil, err
		}
		task.laws = append(task.laws, compiled)
	}
	total, err := s.overShards(ctx, task)
	if err != nil {
		return nil, err
	}
	return total.Tallies, nil
}

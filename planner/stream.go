package planner

import (
	"context"
	"errors"
	"fmt"
	"math"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/trajectory"
)

// MinSampleRuns is the least that Options.SampleRuns can be.
const MinSampleRuns = 256

// stream stands for a log too large for memory, of which a Model holds only a sample.
type stream struct {
	// Runs counts those that are not exact copies, Short those of them that end early, and Digest sums their keys.
	Runs, Short int
	Digest      uint64
	// Evidence is the number of independent runs that they are worth.
	Evidence int

	shards shards
	// remote is nil if this process does the work.
	remote Mapper
	donors *replay.Records
}

// shards is a source whose Len blocks are a log's shards.
type shards interface {
	trajectory.Source
	Len() int
}

// survey reads a log once, and returns the runs to hold in memory. If they are not all, it sets the mapper.
func (m *Model) survey(ctx context.Context, runs trajectory.Source) (*trajectory.Set, error) {
	o := m.options
	if o.SampleRuns != 0 && o.SampleRuns < MinSampleRuns {
		return nil, fmt.Errorf("a sample of %d runs is too small: hold at least %d, or leave it to the default", o.SampleRuns, MinSampleRuns)
	}
	var keep func(*trajectory.Set) error
	if o.Mapper != nil {
		keep = func(shard *trajectory.Set) error { return o.Mapper.Keep(ctx, shard) }
	}
	held, log, err := sample.Survey(ctx, runs, o.SampleRuns, keep)
	if m.fit.Census = log.Census; err == nil && log.Distinct > held.Len() {
		m.mapper = &stream{Runs: log.Distinct, Short: log.Short, Digest: log.Digest, Evidence: log.Distinct, shards: log, remote: o.Mapper}
	}
	return held, err
}

// weigh counts the evidence, once fit.Runs holds the distinct ones among the held runs.
//
// A stream drops exact copies only. Rounded ones show in the sample: if N runs fall in groups of
// sizes m, they are worth N²/Σm² independent ones. Short runs that borrow the luck of the n sampled
// ones add at most Short²/n to that sum. If the sample alone is worth as much, the rest is not used.
func (m *Model) weigh(held *trajectory.Set) {
	f, s := &m.fit, m.mapper
	if s != nil && f.Estimator != Direct {
		all, n := float64(s.Runs), float64(held.Len())
		squares := all
		if f.Runs.Len() < held.Len() {
			squares += 2 * float64(sample.CopyPairs(held, f.Domain)) * all * (all - 1) / (n * (n - 1))
		}
		f.Census.Distinct = int(math.Round(all * all / squares))
		s.Evidence = max(int(math.Round(all*all/(squares+float64(s.Short)*float64(s.Short)/n))), f.Runs.Len())
		if f.Census.Distinct <= f.Runs.Len() || f.Runs.Len() < sample.Folds {
			m.mapper = nil
		}
	}
	if m.mapper == nil {
		f.Census.Distinct = f.Runs.Len()
	}
}

// fitAll sets the coefficients of the embedding, whose form the sample chose, from all the runs.
func (m *Model) fitAll(ctx context.Context) error {
	f := &m.fit
	if m.mapper == nil {
		return nil
	}
	total, err := m.mapper.Map(ctx, &Task{task{Embedding: f.embedding}})
	if err != nil {
		return err
	}
	if f.Residual == nil {
		f.Stepwise.Solve(total.sums.Moments)
	} else if f.Residual.Ridge, err = f.Residual.Ridge.Solve(ctx, total.sums.Statistics); err != nil {
		return err
	}
	return m.inferRecords(ctx)
}

func (m *Model) inferRecords(ctx context.Context) (err error) {
	f := &m.fit
	f.Records, err = f.replayer().Records(ctx, f.Runs, f.Seed)
	if err == nil && m.mapper != nil && m.mapper.Short > 0 && f.Records.Completed {
		m.mapper.donors = f.Records
	}
	return err
}

// Map runs a task on every shard. Its tallies are scaled to the evidence.
func (s *stream) Map(ctx context.Context, t *Task) (total *Partial, err error) {
	if t.task.Donors = s.donors; s.remote != nil {
		total, err = s.remote.Map(ctx, t)
	} else {
		total, err = s.mapHere(ctx, t)
	}
	if err == nil {
		err = s.check(total.sums)
	}
	if err != nil {
		return nil, err
	}
	worth := float64(s.Evidence) / float64(s.Runs)
	for i := range total.sums.Tallies {
		t := &total.sums.Tallies[i]
		t.Runs, t.Cost, t.CostSquares, t.Strayed = s.Evidence, worth*t.Cost, worth*t.CostSquares, worth*t.Strayed
		simd.Scale(t.Fails, t.Fails, worth)
	}
	return total, nil
}

var errLogChanged = errors.New("the log gave other runs when it was read again: one this large is read several times, so it must stay as it is")

// check makes sure that a pass met the runs that were surveyed.
func (s *stream) check(pass sums) error {
	if pass.Runs != s.Runs || pass.Digest != s.Digest {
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
		progress.Report(ctx, "going through the runs", total.sums.Runs, s.Runs)
	}
	return total, nil
}

// WithMapper returns the same fit, with a new Mapper that has been given its shards, if it has any.
func (m *Model) WithMapper(ctx context.Context, remote Mapper) (*Model, error) {
	if m.mapper == nil {
		return m, nil
	}
	for shard, err := range m.mapper.shards.Blocks(ctx) {
		if err == nil {
			err = remote.Keep(ctx, shard)
		}
		if err != nil {
			return nil, err
		}
	}
	other, s := *m, *m.mapper
	s.remote, other.mapper = remote, &s
	return &other, nil
}

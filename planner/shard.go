package planner

import (
	"bytes"
	"context"
	"encoding/gob"
	"iter"

	"example.com/planner/embed"
	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/stepwise"
	"example.com/planner/planner/internal/wholerun"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Mapper does the work on a log that is too large for memory. Map must run the task on each
// of the log's Shards, wherever it likes, and Add the results in the order of the shards.
type Mapper interface {
	Map(ctx context.Context, task *Task) (*Partial, error)
}

// Shards yields the distinct runs of a log, in pieces that each fit in memory.
func Shards(ctx context.Context, runs trajectory.Source) iter.Seq2[*trajectory.Set, error] {
	return sample.Shards(ctx, runs)
}

// Task is one pass over the shards: it sums a model's sufficient statistics, or replays candidates.
type Task struct{ task task }

type task struct {
	Embedding embedding
	Direct    *wholerun.Direct
	// Problem is nil for the statistics of a stepwise model.
	Problem *problem.Problem
	Cases   []replay.Case
}

// Partial is a task's result for some shards. The zero value stands for none.
type Partial struct{ sums sums }

type sums struct {
	Moments    stepwise.Moments
	Statistics embed.Statistics
	Tallies    []replay.Tally
}

// Run does the task on one shard.
func (t *Task) Run(ctx context.Context, shard *trajectory.Set) (*Partial, error) {
	var s sums
	var err error
	switch runs := sample.Keyed(shard); {
	case t.task.Direct != nil:
		s.Statistics, err = t.task.Direct.Statistics(ctx, shard, t.task.Problem)
	case t.task.Problem == nil:
		s.Moments, err = t.task.Embedding.Stepwise.Moments(ctx, runs)
	default:
		s.Tallies, err = t.task.replay(ctx, runs)
	}
	return &Partial{s}, err
}

func (t *task) replay(ctx context.Context, runs sample.Runs) ([]replay.Tally, error) {
	records, err := t.Embedding.replayer().Records(ctx, runs, t.Embedding.Seed)
	if err != nil {
		return nil, err
	}
	bank, err := replay.NewBank(ctx, records, runs.Set, t.Problem)
	if err != nil {
		return nil, err
	}
	return replay.NewScan(t.Embedding.replayer(), t.Problem, nil).Tally(ctx, t.Cases, bank, 0, bank.Runs)
}

// Add takes in the result for the next shards, which must not be used afterwards.
func (p *Partial) Add(next *Partial) {
	s := &p.sums
	s.Moments = s.Moments.Add(next.sums.Moments)
	if next.sums.Statistics.Count > 0 {
		s.Statistics.Add(next.sums.Statistics)
	}
	if s.Tallies == nil {
		s.Tallies = make([]replay.Tally, len(next.sums.Tallies))
	}
	for i, tally := range next.sums.Tallies {
		s.Tallies[i].Add(tally)
	}
}

// MarshalBinary encodes the task for a worker of the same version. A problem with Go functions cannot travel.
func (t *Task) MarshalBinary() ([]byte, error) {
	if t.task.Problem != nil && t.task.Problem.HasFuncs() {
		return nil, problem.ErrHasFuncs
	}
	return encode(t.task)
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (t *Task) UnmarshalBinary(data []byte) error { return decode(data, &t.task) }

// MarshalBinary encodes the result.
func (p *Partial) MarshalBinary() ([]byte, error) { return encode(p.sums) }

// UnmarshalBinary reads what MarshalBinary wrote.
func (p *Partial) UnmarshalBinary(data []byte) error { return decode(data, &p.sums) }

func encode(v any) ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(v)
	return b.Bytes(), err
}

func decode(data []byte, into any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(into) }

// streamed is the Mapper of one machine: it reads the log again for each task.
type streamed struct{ runs trajectory.Source }

func (s streamed) Map(ctx context.Context, task *Task) (*Partial, error) {
	total, done := &Partial{}, 0
	for shard, err := range Shards(ctx, s.runs) {
		if err != nil {
			return nil, err
		}
		part, err := task.Run(ctx, shard)
		if err != nil {
			return nil, err
		}
		total.Add(part)
		done += shard.Len()
		progress.Report(ctx, "going through the runs", done, -1)
	}
	return total, nil
}

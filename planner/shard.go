package planner

import (
	"bytes"
	"context"
	"encoding/gob"

	"example.com/planner/embed"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/stepwise"
	"example.com/planner/planner/internal/wholerun"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Mapper does the work on a log that is too large for memory somewhere else. Each serves one Fit.
type Mapper interface {
	// Keep is given each shard of the log in turn, as Fit reads it.
	Keep(ctx context.Context, shard *trajectory.Set) error
	// Map runs the task on each of those shards, and adds up the results in the order of the shards.
	Map(ctx context.Context, task *Task) (*Partial, error)
}

// Task is one pass over the shards: it sums a model's sufficient statistics, or replays candidates.
type Task struct{ task task }

type task struct {
	Embedding embedding
	Direct    *wholerun.Direct
	// Problem is nil for the statistics of an embedding.
	Problem *problem.Problem
	Cases   []replay.Case
	// Donors lend their luck to the runs that end early.
	Donors *replay.Records
}

// Partial is a task's result for some shards. The zero value stands for none.
type Partial struct{ sums sums }

type sums struct {
	// Runs and Digest, the sum of their keys, show which runs went in.
	Runs   int
	Digest uint64

	Moments    stepwise.Moments
	Statistics embed.Statistics
	Tallies    []replay.Tally
}

func (s *sums) count(runs sample.Runs) {
	s.Runs += runs.Len()
	for _, key := range runs.Keys {
		s.Digest += key
	}
}

// Run does the task on one shard.
func (t *Task) Run(ctx context.Context, shard *trajectory.Set) (*Partial, error) {
	s, runs := sums{}, sample.Keyed(shard)
	s.count(runs)
	var err error
	switch e := t.task.Embedding; {
	case t.task.Direct != nil:
		s.Statistics, err = t.task.Direct.Statistics(ctx, shard, t.task.Problem)
	case t.task.Problem != nil:
		s.Tallies, err = t.task.replay(ctx, runs)
	case e.Residual != nil:
		s.Statistics, err = e.Residual.Statistics(ctx, runs)
	default:
		s.Moments, err = e.Stepwise.Moments(ctx, runs)
	}
	return &Partial{s}, err
}

func (t *task) replay(ctx context.Context, runs sample.Runs) ([]replay.Tally, error) {
	records, err := t.Embedding.replayer().Records(ctx, runs, t.Embedding.Seed)
	if err != nil {
		return nil, err
	}
	if t.Donors != nil {
		borrowLuck(records, runs, t.Donors)
	}
	bank, err := replay.NewBank(ctx, records, runs.Set, t.Problem)
	if err != nil {
		return nil, err
	}
	return replay.NewScan(t.Embedding.replayer(), t.Problem, nil).Tally(ctx, t.Cases, bank, 0, bank.Runs)
}

// borrowLuck completes each short run from the donor that its key picks. Its neighbours
// in the shard would not do: in a log sorted by length they are all short too.
func borrowLuck(records *replay.Records, runs sample.Runs, donors *replay.Records) {
	states := len(runs.StateNames)
	for run, length := range runs.Lengths {
		donor := int(runs.Keys[run] % uint64(donors.Runs))
		for row := length * states; row < runs.Steps*states; row++ {
			records.Noise[row*records.Runs+run] = donors.Noise[row*donors.Runs+donor]
		}
	}
}

// Add takes in the result for the next shards, which must not be used afterwards.
func (p *Partial) Add(next *Partial) {
	s := &p.sums
	s.Runs, s.Digest, s.Moments = s.Runs+next.sums.Runs, s.Digest+next.sums.Digest, s.Moments.Add(next.sums.Moments)
	s.Statistics.Add(next.sums.Statistics)
	if s.Tallies == nil {
		s.Tallies = make([]replay.Tally, len(next.sums.Tallies))
	}
	for i, tally := range next.sums.Tallies {
		s.Tallies[i].Add(tally)
	}
}

// sentTask holds the problem as YAML, because gob cannot tell an option set to false from one left out.
type sentTask struct {
	Task    task
	Problem string
}

// MarshalBinary encodes the task for a worker of the same version. A problem with Go functions cannot travel.
func (t *Task) MarshalBinary() (data []byte, err error) {
	sent := sentTask{Task: t.task}
	if sent.Task.Problem = nil; t.task.Problem != nil {
		if sent.Problem, err = t.task.Problem.YAML(); err != nil {
			return nil, err
		}
	}
	return encode(sent)
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (t *Task) UnmarshalBinary(data []byte) error {
	var sent sentTask
	err := decode(data, &sent)
	if t.task = sent.Task; err == nil && sent.Problem != "" {
		t.task.Problem, err = problem.Parse([]byte(sent.Problem))
	}
	return err
}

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

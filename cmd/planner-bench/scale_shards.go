package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"example.com/planner/dataset"
	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// stopwatch is a planner.Surveyor that does what a cluster does, on one core and without Temporal, and times it.
type stopwatch struct {
	folder string
	// shared says that the workers can read the log.
	shared bool
	shards []string
	size   int
	// began is when the log was opened, and stored how long the first pass took from then.
	began  time.Time
	stored time.Duration
	// reading is the workers' share of the first pass, and passes holds their time for each later one.
	reading time.Duration
	passes  []time.Duration
}

func (s *stopwatch) Reach(log trajectory.Source) int {
	if !s.shared {
		return 0
	}
	return log.(*dataset.Stream).Len()
}

func (s *stopwatch) Survey(
	ctx context.Context, log trajectory.Source, parts []planner.Part,
) iter.Seq2[*planner.Findings, error] {
	return func(yield func(*planner.Findings, error) bool) {
		for _, part := range parts {
			if !yield(s.read(ctx, log.(*dataset.Stream), part)) {
				return
			}
		}
		s.stored = time.Since(s.began)
	}
}

func (s *stopwatch) read(ctx context.Context, stream *dataset.Stream, part planner.Part) (*planner.Findings, error) {
	excerpt, err := stream.Excerpt(part.Lo, part.Hi)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	defer func() { s.reading += time.Since(began) }()
	log, err := dataset.Open(ctx, stream.File())
	if err != nil {
		return nil, err
	}
	return part.Survey(log.ReadExcerpt(ctx, excerpt), func(shard *trajectory.Set) error { return s.Keep(ctx, shard) })
}

func (s *stopwatch) Keep(_ context.Context, shard *trajectory.Set) error {
	data, err := shard.MarshalBinary()
	if err != nil {
		return err
	}
	path := filepath.Join(s.folder, fmt.Sprintf("%x", sha256.Sum256(data)))
	err = os.WriteFile(path, data, 0o600)
	s.shards, s.size, s.stored = append(s.shards, path), len(data), time.Since(s.began)
	return err
}

func (s *stopwatch) Map(ctx context.Context, task *planner.Task) (*planner.Partial, error) {
	total, began := new(planner.Partial), time.Now()
	for _, path := range s.shards {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		sha256.Sum256(data)
		shard := new(trajectory.Set)
		if err := shard.UnmarshalBinary(data); err != nil {
			return nil, err
		}
		part, err := task.Run(ctx, shard)
		if err != nil {
			return nil, err
		}
		total.Add(part)
	}
	s.passes = append(s.passes, time.Since(began))
	return total, nil
}

func (s *stopwatch) solve(ctx context.Context, path string) error {
	s.began = time.Now()
	log, err := dataset.Open(ctx, path)
	if err != nil {
		return err
	}
	p, err := problem.Parse(log.Problem())
	if err != nil {
		return err
	}
	runs, _, err := log.Source(ctx, dataset.SchemaOf(p))
	if err == nil {
		_, err = planner.Solve(ctx, runs, p, planner.Options{Mapper: s})
	}
	return err
}

// shardCosts times each pass of a solve over whole shards, with the log in the shared folder and outside it.
func (f *scaleFlags) shardCosts(ctx context.Context) ([][]string, error) {
	path, err := f.log(ctx, 480_000, 0)
	if err != nil {
		return nil, err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	inside, outside := &stopwatch{folder: f.folder, shared: true}, &stopwatch{folder: f.folder}
	for _, watch := range []*stopwatch{inside, outside} {
		if err := watch.solve(ctx, path); err != nil {
			return nil, err
		}
	}
	each := func(all time.Duration) string { return millisecondsOf(all / time.Duration(len(inside.shards))) }
	row := func(name string, in, out time.Duration) []string { return []string{name, each(in), each(out)} }
	return [][]string{
		{fmt.Sprintf("a shard of 30,000 runs, %d MB: ms on one core", inside.size/1e6), "shared log", "other log"},
		row("the coordinator's share of the first pass", inside.stored-inside.reading, outside.stored),
		row("a worker's share of it", inside.reading, outside.reading),
		row("a worker sums the statistics", inside.passes[0], outside.passes[0]),
		row("a worker replays the finalists", inside.passes[1], outside.passes[1]),
	}, nil
}

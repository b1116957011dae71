package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"example.com/planner/dataset"
	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// replans times a saved model of 2,500 runs in the library, with another start and delta each time.
func (f *scaleFlags) replans(ctx context.Context) ([][]string, error) {
	const repeats = 21
	data, err := f.log(ctx, 2500, 0)
	path := f.path("saved.model")
	if err == nil {
		_, err = f.call(ctx, nil, "solve", "--data", data, "--save-model", path)
	}
	if err != nil {
		return nil, err
	}
	var loads, plans []time.Duration
	for i := range repeats {
		began := time.Now()
		m, p, err := planner.Load(ctx, path)
		if err != nil {
			return nil, err
		}
		loads, began = append(loads, time.Since(began)), time.Now()
		p = p.WithDelta(0.05 + 0.005*float64(i))
		p.Start["px"] = 0.01 * float64(i)
		if _, err := m.Plan(ctx, p); err != nil {
			return nil, err
		}
		plans = append(plans, time.Since(began))
	}
	row := func(name string, times []time.Duration) []string {
		slices.Sort(times)
		return []string{name, millisecondsOf(times[repeats/2]), millisecondsOf(times[repeats-1])}
	}
	header := []string{"saved model of 2,500 runs", "median ms", "slowest ms"}
	return [][]string{header, row("Load", loads), row("Plan", plans)}, nil
}

// stopwatch is a planner.Mapper that does what a cluster does, on one core and without Temporal, and times it.
type stopwatch struct {
	folder string
	shards []string
	size   int
	// began is when the log was opened, and stored how long it took to store its last shard.
	began  time.Time
	stored time.Duration
	passes [][]string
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
	name := "a worker replays the finalists"
	if len(s.passes) == 0 {
		name = "a worker sums the statistics"
	}
	s.passes = append(s.passes, s.row(name, time.Since(began)))
	return total, nil
}

func (s *stopwatch) row(name string, all time.Duration) []string {
	return []string{name, millisecondsOf(all / time.Duration(len(s.shards)))}
}

// shardCosts times each pass of a solve over whole shards.
func (f *scaleFlags) shardCosts(ctx context.Context) ([][]string, error) {
	path, err := f.log(ctx, 240_000, 0)
	if err != nil {
		return nil, err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	watch := &stopwatch{folder: f.folder, began: time.Now()}
	log, err := dataset.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	p, err := problem.Parse(log.Problem())
	if err != nil {
		return nil, err
	}
	runs, _, err := log.Source(ctx, dataset.SchemaOf(p))
	if err == nil {
		_, err = planner.Solve(ctx, runs, p, planner.Options{Mapper: watch})
	}
	if err != nil {
		return nil, err
	}
	header := []string{fmt.Sprintf("a shard of 30,000 runs, %d MB", watch.size/1e6), "ms on one core"}
	first := watch.row("the coordinator reads, samples, hashes and writes it", watch.stored)
	return append([][]string{header, first}, watch.passes...), nil
}

package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"example.com/planner/planner"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

func millisecondsOf(d time.Duration) string { return fmt.Sprintf("%.1f", 1e3*d.Seconds()) }

// replans times a saved model of 2,500 runs in the library, with another start and delta each time.
func (f *scaleFlags) replans(ctx context.Context) ([][]string, error) {
	const repeats = 21
	data, err := f.log(ctx, 2500, 0)
	path := filepath.Join(f.folder, "saved.model")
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
	return [][]string{{"saved model of 2,500 runs", "median ms", "slowest ms"}, row("Load", loads), row("Plan", plans)}, nil
}

// stopwatch is a planner.Mapper that does what a worker does, in memory, and times it.
type stopwatch struct {
	shards [][]byte
	table  [][]string
}

func (s *stopwatch) Keep(_ context.Context, shard *trajectory.Set) error {
	data, err := shard.MarshalBinary()
	s.shards = append(s.shards, data)
	return err
}

func (s *stopwatch) Map(ctx context.Context, task *planner.Task) (*planner.Partial, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	total, began, size := new(planner.Partial), time.Now(), 0
	for _, data := range s.shards {
		sha256.Sum256(data)
		shard := new(trajectory.Set)
		if err := shard.UnmarshalBinary(data); err != nil {
			return nil, err
		}
		part, err := task.Run(ctx, shard)
		if err != nil {
			return nil, err
		}
		result, err := part.MarshalBinary()
		if err != nil {
			return nil, err
		}
		total.Add(part)
		size = len(result)
	}
	name := "replay the finalists"
	if len(s.table) == 0 {
		name = "sum the statistics"
	}
	s.table = append(s.table, []string{name, millisecondsOf(time.Since(began) / time.Duration(len(s.shards))), fmt.Sprint(len(s.shards[0]) / 1000), fmt.Sprint(size / 1000)})
	return total, nil
}

// shardCosts times each pass of a solve over whole shards.
func shardCosts(ctx context.Context) ([][]string, error) {
	s, err := system.Open("quadrotor")
	if err != nil {
		return nil, err
	}
	log, err := s.Log(system.CollectOptions{Runs: 90_000})
	if err != nil {
		return nil, err
	}
	watch := new(stopwatch)
	_, err = planner.Solve(ctx, log, log.Problem, planner.Options{Mapper: watch})
	return append([][]string{{"a shard of 30,000 runs", "ms on one core", "kB in", "kB out"}}, watch.table...), err
}

package main

import (
	"context"
	"slices"
	"time"

	"example.com/planner/planner"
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

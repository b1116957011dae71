package main

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
	"example.com/planner/lp"
	"example.com/planner/planner"
	"example.com/planner/system"
)

// calls times the main library calls.
func (f *speedFlags) calls(ctx context.Context) ([][]string, error) {
	s, err := system.Open("quadrotor")
	if err != nil {
		return nil, err
	}
	runs, err := s.Collect(ctx, system.CollectOptions{Runs: 2500})
	if err != nil {
		return nil, err
	}
	r := rand.New(rand.NewPCG(1, 2))
	random := func(n int) []float64 {
		values := make([]float64, n)
		for i := range values {
			values[i] = r.Float64()
		}
		return values
	}
	mixture := func(columns int) func() error {
		program := lp.Problem{Cost: random(columns), Rows: [][]float64{random(columns), random(columns)}, Limits: []float64{0.05, 0.05}}
		return func() error { return only(lp.Solve(ctx, program)) }
	}
	x, y := mat.NewDense(2500, 34, random(2500*34)), mat.NewDense(2500, 60, random(2500*60))
	var model *planner.Model
	table := [][]string{{"library call", "ms"}}
	for _, c := range []struct {
		name string
		call func() error
	}{
		{"`planner.Fit`, 2,500 quadrotor runs", func() (err error) { model, err = planner.Fit(ctx, runs, planner.Options{}); return err }},
		{"`Model.Plan`, 2,500 candidates", func() error { return only(model.Plan(ctx, s.Task)) }},
		{"`embed.Fit`, 2,500 × 34", func() error { return only(embed.Fit(ctx, x, embed.Options{})) }},
		{"`embed.FitRidge`, 2,500 × 34 to 60", func() error { return only(embed.FitRidge(ctx, x, y, embed.RidgeOptions{})) }},
		{"`lp.Solve`, 2,500 columns", mixture(2500)},
		{"`lp.Solve`, a million columns", mixture(1_000_000)},
	} {
		best := time.Duration(math.MaxInt64)
		for range max(f.repeats, 1) {
			began := time.Now()
			if err := c.call(); err != nil {
				return nil, err
			}
			best = min(best, time.Since(began))
		}
		table = append(table, []string{c.name, millisecondsOf(best)})
	}
	return table, nil
}

// only drops a result that is computed to be timed.
func only[T any](_ T, err error) error { return err }

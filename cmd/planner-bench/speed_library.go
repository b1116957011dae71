package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/dataset"
	"example.com/planner/embed"
	"example.com/planner/lp"
	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/sampling"
	"example.com/planner/trajectory"
)

// calls lists the library calls that no command times by itself.
func (s *speedStudy) calls(ctx context.Context) ([]race, error) {
	small, smallErr := s.plannerCalls(ctx, "@small.arrow")
	large, largeErr := s.plannerCalls(ctx, "@5000.arrow")
	races := append(small, large...)
	for _, samples := range []int{500, 5000} {
		races = append(races, s.embedCalls(samples)...)
	}
	return append(races, s.nystromCall(30_000), s.lpCall(2500), s.lpCall(100_000), s.optimizeCall(256), s.optimizeCall(8192)), errors.Join(smallErr, largeErr)
}

// timed makes a timer of a call, and keeps its result unless into is nil.
func timed[T any](into *T, call func(context.Context) (T, error)) timer {
	return func(ctx context.Context) (usage, error) {
		runtime.GC() // the last turn's garbage is not this one's cost
		began := time.Now()
		result, err := call(ctx)
		if into != nil {
			*into = result
		}
		return usage{wall: time.Since(began)}, err
	}
}

// plannerCalls reads a log, fits it and plans. Each race uses the result of the one before.
func (s *speedStudy) plannerCalls(ctx context.Context, log string) ([]race, error) {
	path, err := s.expand(ctx, log)
	if err != nil {
		return nil, err
	}
	var task *problem.Problem
	read := func(ctx context.Context) (*trajectory.Set, error) {
		file, err := dataset.Open(ctx, path[0])
		if err != nil {
			return nil, err
		}
		if task, err = problem.Parse(file.Problem()); err != nil {
			return nil, err
		}
		runs, _, err := file.Runs(ctx, dataset.SchemaOf(task))
		return runs, err
	}
	runs, err := read(ctx)
	if err != nil {
		return nil, err
	}
	var model *planner.Model
	size := fmt.Sprintf(", %d runs", runs.Len())
	return []race{
		{"`dataset.Open` and `Runs`" + size, timed(nil, read), s.inPython("the peer's reader", "read_runs "+log)},
		{"`planner.Fit`" + size, timed(&model, func(ctx context.Context) (*planner.Model, error) { return planner.Fit(ctx, runs, planner.Options{}) }),
			s.inPython("SciPy factors `direct`", "fit_direct "+log)},
		{"`Model.Plan`" + size, timed(nil, func(ctx context.Context) (*planner.Result, error) { return model.Plan(ctx, task) }),
			s.inPython("SciPy rates and mixes by `direct`", "plan_direct "+log)},
	}, nil
}

// The shape of the random regressions: that of a quadrotor run's start and controls, and of its path.
const regressionInputs, regressionOutputs = 34, 60

func uniformMatrix(rows, columns int) *mat.Dense {
	random, values := rand.New(rand.NewPCG(uint64(rows), uint64(columns))), make([]float64, rows*columns)
	for i := range values {
		values[i] = random.Float64()
	}
	return mat.NewDense(rows, columns, values)
}

func (s *speedStudy) embedCalls(samples int) []race {
	x, y, other := uniformMatrix(samples, regressionInputs), uniformMatrix(samples, regressionOutputs), uniformMatrix(samples+1, regressionInputs)
	size, shape := fmt.Sprintf(", %d samples", samples), fmt.Sprintln("", samples, regressionInputs, regressionOutputs)
	var embedding embed.Embedding
	return []race{
		{"`embed.Fit`" + size, timed(&embedding, func(ctx context.Context) (embed.Embedding, error) { return embed.Fit(ctx, x, embed.Options{}) }),
			s.inPython("SciPy's Cholesky", "embed_fit"+shape)},
		{"`Embedding.Mean` and `At`" + size, timed(nil, func(ctx context.Context) (*mat.Dense, error) {
			mean, err := embedding.Mean(ctx, y)
			if err != nil {
				return nil, err
			}
			return mean.At(ctx, x)
		}), s.inPython("SciPy", "embed_mean"+shape)},
		{"`embed.FitRidge`" + size, timed(nil, func(ctx context.Context) (*embed.Ridge, error) {
			return embed.FitRidge(ctx, x, y, embed.RidgeOptions{})
		}),
			s.inPython("the peer's ridge", "embed_ridge"+shape)},
		{"`embed.MMD`" + size, timed(nil, func(ctx context.Context) (float64, error) { return embed.MMD(ctx, embed.Gaussian{Sigma: 2}, x, other) }),
			s.inPython("NumPy", "embed_mmd"+shape)},
	}
}

func (s *speedStudy) nystromCall(samples int) race {
	x, y := uniformMatrix(samples, regressionInputs), uniformMatrix(samples, regressionOutputs)
	return race{fmt.Sprintf("`embed.Fit` and `Mean`, %d samples (Nyström)", samples), timed(nil, func(ctx context.Context) (*embed.Mean, error) {
		embedding, err := embed.Fit(ctx, x, embed.Options{})
		if err != nil {
			return nil, err
		}
		return embedding.Mean(ctx, y)
	}), s.inPython("SciPy", fmt.Sprintln("embed_nystrom", samples, regressionInputs, regressionOutputs, embed.DefaultCentres))}
}

func (s *speedStudy) lpCall(columns int) race {
	random := uniformMatrix(3, columns)
	program := lp.Problem{Cost: random.RawRowView(0), Rows: [][]float64{random.RawRowView(1), random.RawRowView(2)}, Limits: []float64{0.05, 0.05}}
	return race{fmt.Sprintf("`lp.Solve`, %d columns", columns), timed(nil, func(ctx context.Context) (lp.Solution, error) { return lp.Solve(ctx, program) }),
		s.inPython("HiGHS", fmt.Sprintln("mixture", columns))}
}

func (s *speedStudy) optimizeCall(samples int) race {
	const steps, iterations = 50, 50
	cost := sampling.PerPlan(func(u []float64) float64 {
		miss := floats.Sum(u) - 6
		return 100*miss*miss + floats.Dot(u, u)
	})
	method := sampling.Method{Weighting: sampling.Elite{Fraction: 0.1}, Samples: samples, Iterations: iterations}
	return race{fmt.Sprintf("`sampling.Optimize`, %d samples", samples), timed(nil, func(ctx context.Context) (sampling.Result, error) {
		return sampling.Optimize(ctx, sampling.Space{Steps: steps, Std: []float64{1}}, cost, method, sampling.Options{})
	}), s.inPython("CEM in NumPy", fmt.Sprintln("cem", samples, steps, iterations))}
}

package main

import (
	"context"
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
	races, err := s.plannerCalls(ctx, "@runs.arrow")
	races = append(races, s.embedCalls(5000)...)
	return append(races, s.nystromCall(30_000), s.lpCall(100_000), s.optimizeCall(8192)), err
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
		task, err = problem.Parse(file.Problem())
		if err != nil {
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
	fit := func(ctx context.Context) (*planner.Model, error) { return planner.Fit(ctx, runs, planner.Options{}) }
	plan := func(ctx context.Context) (*planner.Result, error) { return model.Plan(ctx, task) }
	return []race{
		{"`Log.Runs`", timed(nil, read), s.inPython("pyarrow", "read_runs "+log)},
		{"`planner.Fit`", timed(&model, fit), s.inPython("SciPy", "fit_direct "+log)},
		{"`Model.Plan`", timed(nil, plan), s.inPython("SciPy", "plan_direct "+log)},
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
	x, y := uniformMatrix(samples, regressionInputs), uniformMatrix(samples, regressionOutputs)
	other := uniformMatrix(samples+1, regressionInputs)
	var embedding embed.Embedding
	fit := func(ctx context.Context) (embed.Embedding, error) { return embed.Fit(ctx, x, embed.Options{}) }
	evaluate := func(ctx context.Context) (*mat.Dense, error) {
		mean, err := embedding.Mean(ctx, y)
		if err != nil {
			return nil, err
		}
		return mean.At(ctx, x)
	}
	ridge := func(ctx context.Context) (*embed.Ridge, error) {
		return embed.FitRidge(ctx, x, y, embed.RidgeOptions{})
	}
	mmd := func(ctx context.Context) (float64, error) { return embed.MMD(ctx, embed.Gaussian{Sigma: 2}, x, other) }
	shape := fmt.Sprintln("", samples, regressionInputs, regressionOutputs)
	return []race{
		{"`embed.Fit`", timed(&embedding, fit), s.inPython("SciPy", "embed_fit"+shape)},
		{"`Mean.At`", timed(nil, evaluate), s.inPython("SciPy", "embed_mean"+shape)},
		{"`embed.FitRidge`", timed(nil, ridge), s.inPython("SciPy", "embed_ridge"+shape)},
		{"`embed.MMD`", timed(nil, mmd), s.inPython("NumPy", "embed_mmd"+shape)},
	}
}

func (s *speedStudy) nystromCall(samples int) race {
	x, y := uniformMatrix(samples, regressionInputs), uniformMatrix(samples, regressionOutputs)
	fit := func(ctx context.Context) (*embed.Mean, error) {
		embedding, err := embed.Fit(ctx, x, embed.Options{})
		if err != nil {
			return nil, err
		}
		return embedding.Mean(ctx, y)
	}
	job := fmt.Sprintln("embed_nystrom", samples, regressionInputs, regressionOutputs, embed.DefaultCentres)
	return race{fmt.Sprintf("Nyström, %d samples", samples), timed(nil, fit), s.inPython("SciPy", job)}
}

func (s *speedStudy) lpCall(columns int) race {
	random := uniformMatrix(3, columns)
	program := lp.Problem{
		Cost:   random.RawRowView(0),
		Rows:   [][]float64{random.RawRowView(1), random.RawRowView(2)},
		Limits: []float64{0.05, 0.05},
	}
	solve := func(ctx context.Context) (lp.Solution, error) { return lp.Solve(ctx, program) }
	return race{"`lp.Solve`", timed(nil, solve), s.inPython("HiGHS", fmt.Sprintln("mixture", columns))}
}

func (s *speedStudy) optimizeCall(samples int) race {
	const steps, iterations = 50, 50
	cost := sampling.PerPlan(func(u []float64) float64 {
		miss := floats.Sum(u) - 6
		return 100*miss*miss + floats.Dot(u, u)
	})
	method := sampling.Method{Weighting: sampling.Elite{Fraction: 0.1}, Samples: samples, Iterations: iterations}
	optimize := func(ctx context.Context) (sampling.Result, error) {
		return sampling.Optimize(ctx, sampling.Space{Steps: steps, Std: []float64{1}}, cost, method, sampling.Options{})
	}
	job := fmt.Sprintln("cem", samples, steps, iterations)
	return race{"`sampling.Optimize`", timed(nil, optimize), s.inPython("NumPy", job)}
}

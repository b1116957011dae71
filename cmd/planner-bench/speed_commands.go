package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
)

// command times a line of the planner, and keeps what it prints in @printed.json for its baseline.
func (s *speedStudy) command(line string) timer {
	return func(ctx context.Context) (usage, error) {
		args, err := s.expand(ctx, line)
		if err != nil {
			return usage{}, err
		}
		var printed json.RawMessage
		spent, err := s.call(ctx, &printed, args...)
		if err != nil {
			return spent, err
		}
		return spent, os.WriteFile(s.path("printed.json"), printed, 0o600)
	}
}

func (s *speedStudy) versus(line string, b baseline) race {
	return race{"`" + strings.ReplaceAll(line, "@", "") + "`", s.command(line), b}
}

// beside races a line of the planner against a job of the baselines' script.
func (s *speedStudy) beside(line, name, job string) race {
	return s.versus(line, s.inPython(name, job))
}

func (s *speedStudy) files(context.Context) ([]race, error) {
	version := func(ctx context.Context) (usage, error) { return s.call(ctx, nil, "--version") }
	nothing := func(ctx context.Context) (usage, error) { return (&workbench{program: "true"}).call(ctx, nil) }
	return []race{
		{"`--version`", version, baseline{"`true`", nothing}},
		s.beside("inspect --data @runs.arrow", "polars", "describe @runs.arrow"),
		s.beside("inspect --data @large.csv", "polars", "describe @large.csv"),
		s.beside("init --data @long.parquet", "polars", "describe @long.parquet"),
		s.beside("convert --data @large.csv --out @out.parquet", "polars", "convert @large.csv @out.parquet"),
		s.beside("certify --policy @policy.json --data @many.arrow", "NumPy",
			"certify @policy.json @many.arrow @printed.json"),
	}, nil
}

func (s *speedStudy) simulations(ctx context.Context) ([]race, error) {
	collect := func(system string, runs int, out string) race {
		line := fmt.Sprintf("collect --system %s --runs %d --out %s", system, runs, out)
		r := s.beside(line, "NumPy, polars", fmt.Sprintln("collect", system, runs, out))
		return r.named("`collect`, %d %s runs", runs, system)
	}
	evaluate := func(trials int) race {
		line := fmt.Sprint("evaluate --policy @policy.json --system quadrotor --trials ", trials)
		r := s.beside(line, "NumPy", fmt.Sprintln("evaluate @policy.json", trials, "@printed.json"))
		return r.named("`evaluate`, %d trials", trials)
	}
	few, fewErr := s.sampler(ctx, 256)
	many, manyErr := s.sampler(ctx, 4096)
	return []race{
		collect("quadrotor", 2500, "@out.arrow"), collect("crane", 20_000, "@out.parquet"),
		evaluate(10_000), evaluate(1_000_000),
		s.beside("compare --system quadrotor --runs 500 --methods planner,oracle", "NumPy",
			"simulate_as_many @policy.json @printed.json").named("`compare`, planner and oracle"),
		few, many,
	}, errors.Join(fewErr, manyErr)
}

func (r race) named(format string, args ...any) race {
	r.name = fmt.Sprintf(format, args...)
	return r
}

// sampler holds MPPI against the faster of the peer's two. The peer takes
// seconds to compile and reports a mean over its steps, so it runs once.
func (s *speedStudy) sampler(ctx context.Context, samples int) (race, error) {
	const horizon, steps = 50, 250
	least, faster := math.Inf(1), ""
	for _, name := range []string{"JAX", "Numba"} {
		args := strings.Fields(fmt.Sprintln(strings.ToLower(name), samples, horizon, steps))
		nanoseconds, err := s.peer(ctx, "mppi_cartpole.py", args...)
		if err != nil {
			return race{}, err
		}
		if nanoseconds < least {
			least, faster = nanoseconds, name
		}
	}
	peer := baseline{faster, func(context.Context) (usage, error) {
		return secondsSpent(least * float64(samples) * horizon * steps / 1e9), nil
	}}
	line := fmt.Sprintf("mpc --system cartpole --method mppi --horizon %d --steps %d --samples %d",
		horizon, steps, samples)
	return s.versus(line, peer).named("`mpc`, %d samples", samples), nil
}

// searches holds the commands that build on solve against a plain solve of the same log.
func (s *speedStudy) searches(ctx context.Context) ([]race, error) {
	const data = " --data @runs.arrow"
	_, err := s.command("solve --save-model @runs.model" + data)(ctx)
	plain := baseline{"`solve`", s.command("solve" + data)}
	return []race{
		s.versus("solve --model @runs.model", plain).named("`solve --model`"),
		s.versus("solve --report @report.html"+data, plain).named("`solve --report`"),
		s.versus("solve --refine"+data, plain).named("`solve --refine`"),
		s.versus("suggest --count 20 --out @out.csv"+data, plain).named("`suggest`"),
		s.versus("explore --system quadrotor --rounds 1 --out @out.arrow"+data, plain).named("`explore`, one round"),
	}, err
}

func (s *speedStudy) feedback(context.Context) ([]race, error) {
	const recursion = "kernel recursion"
	return []race{
		s.beside("predict --data @train.csv --problem @y.yaml --on @test.csv --warmup 50", "ARX",
			"predict @train.csv @test.csv").named("`predict`"),
		s.beside("solve --loop closed --problem @regulate.yaml --data @more-steps.arrow", "linear MPC",
			"linear_mpc @more-steps.arrow").named("`solve --loop closed`"),
		s.controlSteps(),
		s.beside("dp --delta 0.2 --data @steps.arrow", recursion, "dp 0.2 @steps.arrow").named("`dp`, 300 runs"),
		s.beside("dp --delta 0.2 --data @more-steps.arrow", recursion, "dp 0.2 @more-steps.arrow").named("`dp`"),
		s.beside("reach --points @25-starts.csv --data @steps.arrow", recursion,
			"reach @25-starts.csv @steps.arrow").named("`reach`, 300 runs, 25 starts"),
		s.beside("reach --points @2500-starts.csv --data @more-steps.arrow", recursion,
			"reach @2500-starts.csv @more-steps.arrow").named("`reach`, 2500 starts"),
	}, nil
}

// controlSteps times act on the double integrator, with one run and one step to a line.
func (s *speedStudy) controlSteps() race {
	const steps, horizon = 24_000, 12
	var lines []byte
	for i := range steps {
		step := i % horizon
		lines = fmt.Appendf(lines, `{"reset": %t, "states": [[%.2f, 0.1]]}`+"\n", step == 0, 0.03*float64(step)-0.6)
	}
	act := func(ctx context.Context) (usage, error) {
		args, err := s.expand(ctx, "act --policy @law.json")
		if err != nil {
			return usage{}, err
		}
		bench := s.workbench
		bench.input = lines
		return bench.call(ctx, nil, args...)
	}
	return race{fmt.Sprintf("`act`, %d steps", steps), act, s.inPython("do-mpc", fmt.Sprint("control_steps ", steps))}
}

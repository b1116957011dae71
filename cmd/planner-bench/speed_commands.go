package main

import (
	"context"
	"encoding/json"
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

func (s *speedStudy) starts(context.Context) ([]race, error) {
	bare := baseline{"starting `true`", func(ctx context.Context) (usage, error) { return (&workbench{program: "true"}).call(ctx, nil) }}
	return []race{
		{"`--version`", func(ctx context.Context) (usage, error) { return s.call(ctx, nil, "--version") }, bare},
		s.versus("systems", bare),
		s.versus("schema problem", bare),
		s.versus("draw --policy @policy.json", bare),
		s.versus("certify --policy @policy.json", bare),
	}, nil
}

func (s *speedStudy) files(context.Context) (races []race, _ error) {
	for _, command := range []string{"inspect", "init"} {
		for _, log := range []string{"@runs.arrow", "@long.parquet", "@large.csv"} {
			races = append(races, s.versus(command+" --data "+log, s.inPython("polars describes it", "describe "+log)))
		}
	}
	for _, pair := range [][2]string{{"@runs.arrow", "@out.csv"}, {"@long.parquet", "@out.arrow"}, {"@large.csv", "@out.parquet"}} {
		races = append(races, s.versus("convert --data "+pair[0]+" --out "+pair[1], s.inPython("polars converts it", "convert "+pair[0]+" "+pair[1])))
	}
	for _, log := range []string{"@fresh.arrow", "@many.arrow"} {
		command := "certify --policy @policy.json --delta 0.1 --data " + log // a delta that so few runs can certify
		races = append(races, s.versus(command, s.inPython("NumPy counts failures", "certify @policy.json "+log+" @printed.json")))
	}
	return races, nil
}

func (s *speedStudy) simulations(context.Context) ([]race, error) {
	collect := func(system string, runs int, out string) race {
		return s.versus(fmt.Sprintf("collect --system %s --runs %d --out %s", system, runs, out),
			s.inPython("NumPy and polars", fmt.Sprintln("collect", system, runs, out)))
	}
	evaluate := func(trials string) race {
		return s.versus("evaluate --policy @policy.json --system quadrotor --trials "+trials, s.inPython("NumPy", "evaluate @policy.json "+trials+" @printed.json"))
	}
	simulated := s.inPython("NumPy simulates as many runs", "simulate_as_many @policy.json @printed.json")
	return []race{
		collect("quadrotor", 2500, "@out.arrow"), collect("quadrotor", 100_000, "@out.arrow"), collect("crane", 20_000, "@out.parquet"),
		evaluate("10000"), evaluate("1000000"),
		s.versus("compare --system quadrotor --runs 500 --methods planner,oracle", simulated),
		s.versus("compare --system quadrotor --methods planner,oracle,boole,mppi --loop open", simulated),
	}, nil
}

// searches holds the commands that build on solve against a plain solve of the same log.
func (s *speedStudy) searches(ctx context.Context) (races []race, _ error) {
	for _, log := range []string{"small", "5000"} {
		data := " --data @" + log + ".arrow"
		if _, err := s.command("solve --save-model @" + log + ".model" + data)(ctx); err != nil {
			return nil, err
		}
		plain := baseline{"plain `solve`", s.command("solve" + data)}
		for _, line := range []string{
			"solve --model @" + log + ".model", "solve --report @report.html" + data, "solve --refine" + data,
			"suggest --count 20 --out @out.csv" + data, "explore --system quadrotor --rounds 1 --out @out.arrow" + data,
		} {
			races = append(races, s.versus(line, plain))
		}
	}
	return races, nil
}

func (s *speedStudy) feedback(context.Context) (races []race, _ error) {
	for _, size := range []struct {
		log  string
		side int
	}{{"@steps.arrow", 5}, {"@more-steps.arrow", 50}} {
		points, text := fmt.Sprintf("%d-starts.csv", size.side*size.side), []byte("x1,x2\n")
		for i := range size.side * size.side {
			at := func(k int) float64 { return 2*float64(k)/float64(size.side-1) - 1 }
			text = fmt.Appendf(text, "%g,%g\n", at(i/size.side), at(i%size.side))
		}
		if err := os.WriteFile(s.path(points), text, 0o600); err != nil {
			return nil, err
		}
		races = append(races,
			s.versus("dp --delta 0.2 --data "+size.log, s.inPython("12 kernel recursions in NumPy", "dp 0.2 "+size.log)),
			s.versus("reach --points @"+points+" --data "+size.log, s.inPython("a kernel recursion in NumPy", "reach @"+points+" "+size.log)))
	}
	return races, nil
}

// samplers holds each method and family against the faster of the peer's two MPPIs. The peer takes
// seconds to compile and reports a mean over its steps, so each size runs it once.
func (s *speedStudy) samplers(ctx context.Context) (races []race, _ error) {
	const horizon, steps = 50, 250
	for _, samples := range []int{256, 4096} {
		least, faster := math.Inf(1), ""
		for _, name := range []string{"JAX", "Numba"} {
			nanoseconds, err := s.peer(ctx, "mppi_cartpole.py", strings.Fields(fmt.Sprintln(strings.ToLower(name), samples, horizon, steps))...)
			if err != nil {
				return nil, err
			}
			if nanoseconds < least {
				least, faster = nanoseconds, name
			}
		}
		peer := baseline{"MPPI in " + faster, func(context.Context) (usage, error) {
			return secondsSpent(least * float64(samples) * horizon * steps / 1e9), nil
		}}
		for _, variant := range []string{"mppi", "cem", "ss", "vo", "tvi", "rs3 --rollouts 8 --iterations 1", "jump --jump-probability 0.005 --jump-std 10", "mppi --family gmm", "mppi --family stein"} {
			plans := samples
			if strings.HasPrefix(variant, "rs3") {
				plans /= 8 // as many rollouts as the peer
			}
			flags := fmt.Sprintf("--samples %d --method %s", plans, variant)
			races = append(races, race{"`mpc " + flags + "`", s.command(fmt.Sprintf("mpc --system cartpole --horizon %d --steps %d %s", horizon, steps, flags)), peer})
		}
	}
	return races, nil
}

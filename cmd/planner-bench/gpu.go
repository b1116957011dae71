package main

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/device"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/planner"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

// deviceTiming is work that is timed on both devices, as the given number of equal parts.
type deviceTiming struct {
	name  string
	parts int
	run   func(ctx context.Context) error
}

func init() {
	var runs int
	cmd := &cobra.Command{
		Use:   "gpu",
		Short: "Time rollouts, trials and replays on the CPU and on the GPU",
		RunE: func(cmd *cobra.Command, _ []string) error {
			began := time.Now()
			card, err := device.GPUName()
			if err != nil {
				return err
			}
			heading := fmt.Sprintf("%s, started in %.2f s; %d cores with %s.\n\n",
				card, time.Since(began).Seconds(), runtime.GOMAXPROCS(0), simd.InstructionSet())
			timings, err := deviceTimings(cmd.Context(), runs)
			if err != nil {
				return err
			}
			rows := [][]string{{"work", "CPU", "GPU", "ratio"}}
			for _, timing := range timings {
				row, err := timing.compare(cmd.Context())
				if err != nil {
					return err
				}
				rows = append(rows, row)
			}
			return cli.Print(cmd, rows, func(w *strings.Builder) {
				w.WriteString(heading)
				cli.Table(w, rows)
			})
		},
	}
	cmd.Flags().IntVar(&runs, "runs", 100_000, "the runs, and so the candidates, of the quadrotor log")
	root.AddCommand(cmd)
}

// compare takes the best of three times on each device, which leaves out compiling the kernels.
func (d deviceTiming) compare(ctx context.Context) ([]string, error) {
	best := []time.Duration{time.Hour, time.Hour}
	for range 3 {
		for i, choice := range []device.Choice{device.CPU, device.GPU} {
			began := time.Now()
			if err := d.run(device.With(ctx, choice)); err != nil {
				return nil, fmt.Errorf("%s: %w", d.name, err)
			}
			best[i] = min(best[i], time.Since(began)/time.Duration(d.parts))
		}
	}
	show := func(t time.Duration) string { return t.Round(time.Microsecond).String() }
	return []string{d.name, show(best[0]), show(best[1]), fmt.Sprintf("%.1f", best[0].Seconds()/best[1].Seconds())}, nil
}

func deviceTimings(ctx context.Context, runs int) ([]deviceTiming, error) {
	cartpole, err := system.Open("cartpole")
	if err != nil {
		return nil, err
	}
	quadrotor, err := system.Open("quadrotor")
	if err != nil {
		return nil, err
	}
	log, err := quadrotor.Collect(ctx, system.CollectOptions{Runs: runs})
	if err != nil {
		return nil, err
	}
	control := func(samples, steps, iterations int) func(context.Context) error {
		return func(ctx context.Context) error {
			method := sampling.Method{Samples: samples, Iterations: iterations}
			_, err := mpc.Run(ctx, cartpole, mpc.Options{Method: method, Horizon: 50, Steps: steps, Warmup: iterations})
			return err
		}
	}
	return []deviceTiming{
		{"cart-pole MPPI iteration, 16,384 samples, horizon 50", 4000, control(16_384, 40, 100)},
		{"the same, with the plan's check and the plant's step", 2000, control(16_384, 2000, 1)},
		{"cart-pole MPPI iteration, 262,144 samples", 100, control(1<<18, 10, 10)},
		{"100 quadrotor plans rated on 1,000,000 trials each", 1, func(ctx context.Context) error {
			_, err := quadrotor.Rate(ctx, quadrotor.Task, log.Select(make([]int, 100)).Plans(), system.Runs{Count: 1e6})
			return err
		}},
		{"10,000 quadrotor plans rated on 30,000 trials each", 1, func(ctx context.Context) error {
			_, err := quadrotor.Rate(ctx, quadrotor.Task, log.Select(make([]int, 10_000)).Plans(), system.Runs{Count: 30_000})
			return err
		}},
		{fmt.Sprintf("collect %d quadrotor runs", runs), 1, func(ctx context.Context) error {
			_, err := quadrotor.Collect(ctx, system.CollectOptions{Runs: runs})
			return err
		}},
		{fmt.Sprintf("solve with %d runs and candidates", runs), 1, func(ctx context.Context) error {
			_, err := planner.Solve(ctx, log, quadrotor.Task, planner.Options{})
			return err
		}},
	}, nil
}

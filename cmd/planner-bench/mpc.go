package main

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"example.com/planner/internal/cli"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
)

// mpcRace times planner mpc, as a whole process, beside a peer's inner loop.
type mpcRace struct {
	workbench
	repeats int
}

func init() {
	var race mpcRace
	var methods bool
	cmd := &cobra.Command{
		Use:   "mpc",
		Short: "Time planner mpc beside MPPI in JAX and Numba",
		Long: `Mpc swings up the cart-pole for 250 steps at a horizon of 50, and prints nanoseconds per sample and time step.
Ours is the whole process, with start-up, compilation and warm-up. The peer's is its control loop alone,
after compilation. Each is the best of --repeats. With --methods it times every method and family instead.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table := race.peerTable
			if methods {
				table = race.methodTable
			} else if race.peers == "" {
				return cli.Usagef("give --peers, or --methods to time the planner alone")
			}
			return race.report(cmd, table)
		},
	}
	race.flags(cmd)
	race.peerFlags(cmd, "mppi_cartpole.py", "numpy, jax and numba")
	cmd.Flags().IntVar(&race.repeats, "repeats", 2, "runs of each peer; the planner, being short, runs five times as often")
	cmd.Flags().BoolVar(&methods, "methods", false, "time every method and family on each system")
	root.AddCommand(cmd)
}

// timeMPC returns the least nanoseconds that a process of planner mpc takes, and its result.
func (r *mpcRace) timeMPC(ctx context.Context, repeats int, args ...string) (best float64, result mpc.Result, err error) {
	spent, err := r.fastest(ctx, repeats, &result, append([]string{"mpc"}, args...)...)
	return float64(spent.wall), result, err
}

func (r *mpcRace) peerTable(ctx context.Context) ([][]string, error) {
	rows := [][]string{{"samples", "planner process, ms", "planner, ns", "swung up", "JAX, ns", "Numba, ns", "speed-up over the faster"}}
	for _, samples := range []int{256, 4096} {
		total, result, err := r.timeMPC(ctx, 5*r.repeats, "--system=cartpole", "--method=mppi", "--horizon=50", "--steps=250", "--samples="+strconv.Itoa(samples))
		if err != nil {
			return nil, err
		}
		ours, fastest := total/float64(samples*50*250), math.Inf(1)
		row := []string{strconv.Itoa(samples), fmt.Sprintf("%.1f", total/1e6), fmt.Sprintf("%.2f", ours), fmt.Sprint(result.SuccessRate == 1)}
		for _, mode := range []string{"jax", "numba"} {
			theirs, err := r.peer(ctx, r.repeats, "mppi_cartpole.py", mode, strconv.Itoa(samples), "50", "250")
			if err != nil {
				return nil, err
			}
			row, fastest = append(row, fmt.Sprintf("%.1f", theirs)), min(fastest, theirs)
		}
		rows = append(rows, append(row, fmt.Sprintf("%.1f", fastest/ours)))
	}
	return rows, nil
}

// methodTable gives nanoseconds per rollout and time step, at about 4,096 rollouts an iteration.
func (r *mpcRace) methodTable(ctx context.Context) ([][]string, error) {
	systems := []string{"pendulum", "cartpole", "pointmass", "planar", "quadcopter"}
	var variants []string
	for _, name := range sampling.PresetNames() {
		variants = append(variants, "--method="+name)
	}
	rows := [][]string{append([]string{"flags"}, systems...)}
	for _, variant := range append(variants, "--family=gmm", "--family=stein", "--covariance=natural") {
		row, args := []string{"`" + variant + "`"}, []string{variant, "--samples=4096", "--horizon=50", "--steps=100"}
		switch variant {
		case "--method=rs3":
			args = append(args, "--samples=384", "--steps=30")
		case "--method=jump":
			args = append(args, "--jump-probability=0.005", "--jump-std=10")
		}
		for _, name := range systems {
			total, result, err := r.timeMPC(ctx, r.repeats, append(args, "--system="+name)...)
			if err != nil {
				return nil, err
			}
			row = append(row, fmt.Sprintf("%.1f", total/float64(result.Health.Rollouts*50)))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

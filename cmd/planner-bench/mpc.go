package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/planner/internal/cli"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
)

// mpcRace times planner mpc, as a whole process, beside a peer's inner loop.
type mpcRace struct {
	planner, python, peers string
	repeats                int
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
			rows, err := table(cmd.Context())
			if err != nil {
				return err
			}
			return cli.Print(cmd, rows, func(w *strings.Builder) { cli.Table(w, rows) })
		},
	}
	cmd.Flags().StringVar(&race.planner, "planner", "planner", "the planner program")
	cmd.Flags().StringVar(&race.python, "python", "python3", "a Python that has numpy, jax and numba")
	cmd.Flags().StringVar(&race.peers, "peers", "", "the folder of mppi_cartpole.py")
	cmd.Flags().IntVar(&race.repeats, "repeats", 2, "runs of each peer; the planner, being short, runs five times as often")
	cmd.Flags().BoolVar(&methods, "methods", false, "time every method and family on each system")
	root.AddCommand(cmd)
}

// timeMPC returns the least nanoseconds that a process of planner mpc takes, and its result.
func (r mpcRace) timeMPC(ctx context.Context, repeats int, args ...string) (best float64, result mpc.Result, err error) {
	best = math.Inf(1)
	for range max(repeats, 1) {
		began := time.Now()
		output, err := exec.CommandContext(ctx, r.planner, append([]string{"mpc", "--json"}, args...)...).Output()
		best = min(best, float64(time.Since(began)))
		if err == nil {
			err = json.Unmarshal(output, &result)
		}
		if err != nil {
			return 0, result, fmt.Errorf("%s mpc %s: %w; check --planner", r.planner, strings.Join(args, " "), err)
		}
	}
	return best, result, nil
}

// timePeer returns the least time per sample and step that the peer prints.
func (r mpcRace) timePeer(ctx context.Context, mode string, samples int) (float64, error) {
	best := math.Inf(1)
	for range max(r.repeats, 1) {
		peer := exec.CommandContext(ctx, r.python, filepath.Join(r.peers, "mppi_cartpole.py"), mode, strconv.Itoa(samples), "50", "250")
		peer.Stderr = os.Stderr
		output, err := peer.Output()
		var nanoseconds float64
		if err == nil {
			_, err = fmt.Sscan(string(output), &nanoseconds)
		}
		if err != nil {
			return 0, fmt.Errorf("the %s peer: %w; check --python and --peers", mode, err)
		}
		best = min(best, nanoseconds)
	}
	return best, nil
}

func (r mpcRace) peerTable(ctx context.Context) ([][]string, error) {
	rows := [][]string{{"samples", "planner process, ms", "planner, ns", "swung up", "JAX, ns", "Numba, ns", "speed-up over the faster"}}
	for _, samples := range []int{256, 4096} {
		total, result, err := r.timeMPC(ctx, 5*r.repeats, "--system=cartpole", "--method=mppi", "--horizon=50", "--steps=250", "--samples="+strconv.Itoa(samples))
		if err != nil {
			return nil, err
		}
		ours, fastest := total/float64(samples*50*250), math.Inf(1)
		row := []string{strconv.Itoa(samples), fmt.Sprintf("%.1f", total/1e6), fmt.Sprintf("%.2f", ours), fmt.Sprint(result.SuccessRate == 1)}
		for _, mode := range []string{"jax", "numba"} {
			theirs, err := r.timePeer(ctx, mode, samples)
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
func (r mpcRace) methodTable(ctx context.Context) ([][]string, error) {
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

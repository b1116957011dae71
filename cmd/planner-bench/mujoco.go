//go:build mujoco

package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/internal/par"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
	"example.com/planner/system/mujoco"
	"example.com/planner/trajectory"
)

func init() {
	var names []string
	var repeats int
	o := mpc.Options{Method: sampling.Method{Weighting: sampling.Tsallis{Fraction: 0.07, R: 1.8}}, Warmup: 1}
	cmd := &cobra.Command{
		Use:   "mujoco",
		Short: "Compare a controller's rollouts with a bare loop around mj_step",
		Long: `Records every rollout of a short closed-loop trial. It then times that whole trial, with its drawing,
scoring and updating, against the same rollouts run by nothing but mj_step.
Both use all cores, and the best time of each counts.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			rows := [][]string{{"robot", "bare, steps per second", "controller", "share"}}
			for _, name := range names {
				row, err := throughputRow(cmd.Context(), name, o, max(repeats, 1))
				if err != nil {
					return err
				}
				rows = append(rows, row)
			}
			return cli.Print(cmd, rows, func(w *strings.Builder) { cli.Table(w, rows) })
		},
	}
	cmd.Flags().StringSliceVar(&names, "systems", []string{"arm", "ant", "humanoid"},
		"built-in robots, or YAML files with a model")
	cmd.Flags().IntVar(&o.Steps, "steps", 5, "control steps of the trial")
	cmd.Flags().IntVar(&o.Method.Samples, "samples", 0, "plans drawn per iteration (default: the system's)")
	cmd.Flags().IntVar(&repeats, "repeats", 5, "timings of each side")
	root.AddCommand(cmd)
}

// A rollout is a first state and the rows of controls and inputs that follow it.
type rollout struct{ state, controls []float64 }

// rolloutRecorder is a simulator that notes what a serial controller asks of it.
type rolloutRecorder struct {
	*mujoco.Simulator
	horizon  int
	rollouts []rollout
}

func (r *rolloutRecorder) Step(ctx context.Context, next, x, u trajectory.Batch, t int, seeds []uint64) error {
	if last := len(r.rollouts) - 1; last < 0 || len(r.rollouts[last].controls) == len(u.Cols)*r.horizon {
		for lane := range seeds {
			r.rollouts = append(r.rollouts, rollout{state: laneOf(x.Cols, lane)})
		}
	}
	for lane := range seeds {
		open := &r.rollouts[len(r.rollouts)-len(seeds)+lane]
		open.controls = append(open.controls, laneOf(u.Cols, lane)...)
	}
	return r.Simulator.Step(ctx, next, x, u, t, seeds)
}

func laneOf(columns [][]float64, lane int) (values []float64) {
	for _, column := range columns {
		values = append(values, column[lane])
	}
	return values
}

// recordRollouts returns those of the first trial of a setup.
func recordRollouts(ctx context.Context, setup *mpc.Setup, simulator *mujoco.Simulator) ([]rollout, error) {
	recorder := &rolloutRecorder{Simulator: simulator, horizon: setup.Horizon}
	d := setup.System.Definition
	d.MuJoCo, d.Simulator = nil, recorder
	model, err := system.New(d)
	if err != nil {
		return nil, err
	}
	o := setup.Options
	o.Problem, o.Model = nil, model
	if setup, err = mpc.Prepare(ctx, setup.System, o); err != nil {
		return nil, err
	}
	recorder.rollouts = nil // those of the calibration
	serial := func(seed uint64, _ bool) (mpc.Actor, error) { return setup.NewController(ctx, seed, true) }
	_, err = setup.RunWith(ctx, serial)
	return recorder.rollouts, err
}

func throughputRow(ctx context.Context, name string, o mpc.Options, repeats int) ([]string, error) {
	sys, err := system.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = sys.Close() }() // the row does not depend on it
	simulator, ok := sys.Simulator.(*mujoco.Simulator)
	setup, err := mpc.Prepare(ctx, sys, o)
	if err != nil {
		return nil, err
	}
	if !ok || setup.Settings.Steps == 0 {
		return nil, fmt.Errorf("%s needs a mujoco section, and steps in its mpc section", name)
	}
	rollouts, err := recordRollouts(ctx, setup, simulator)
	if err != nil {
		return nil, err
	}
	sides := [2]func() error{
		func() error {
			return par.Each(ctx, len(rollouts), func(_, i int) error {
				return simulator.Bare(slices.Clone(rollouts[i].state), rollouts[i].controls)
			})
		},
		func() error {
			_, err := setup.Run(ctx)
			return err
		},
	}
	best := [2]float64{math.Inf(1), math.Inf(1)}
	for i := range 2 * repeats {
		began := time.Now()
		if err := sides[i%2](); err != nil {
			return nil, err
		}
		best[i%2] = min(best[i%2], time.Since(began).Seconds())
	}
	calls := float64(len(rollouts) * setup.Horizon * max(sys.MuJoCo.Substeps, 1))
	bare, controller := calls/best[0], calls/best[1]
	share := fmt.Sprintf("%.0f%%", 100*controller/bare)
	return []string{name, fmt.Sprintf("%.0f", bare), fmt.Sprintf("%.0f", controller), share}, nil
}

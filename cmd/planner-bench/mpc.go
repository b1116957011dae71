package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
)

// mpcStudy times planner mpc, as a whole process, on several systems.
type mpcStudy struct {
	workbench
	repeats int
}

func init() {
	var study mpcStudy
	cmd := &cobra.Command{
		Use:   "mpc",
		Short: "Time every method and family of planner mpc on five systems",
		RunE:  func(cmd *cobra.Command, _ []string) error { return study.report(cmd, study.methodTable) },
	}
	study.flags(cmd)
	cmd.Flags().IntVar(&study.repeats, "repeats", 2, "runs of each, of which the best counts")
	root.AddCommand(cmd)
}

// methodTable gives the nanoseconds of one core per rollout and time step, at about 4,096 rollouts an iteration.
func (s *mpcStudy) methodTable(ctx context.Context) ([][]string, error) {
	systems := []string{"pendulum", "cartpole", "pointmass", "planar", "quadcopter"}
	var variants []string
	for _, name := range sampling.PresetNames() {
		variants = append(variants, "--method="+name)
	}
	rows := [][]string{append([]string{"flags"}, systems...)}
	for _, variant := range append(variants, "--family=gmm", "--family=stein", "--covariance=natural") {
		row := []string{"`" + variant + "`"}
		args := []string{"mpc", variant, "--samples=4096", "--horizon=50", "--steps=100", "--threads=1"}
		switch variant {
		case "--method=rs3":
			args = append(args, "--samples=384", "--steps=30")
		case "--method=jump":
			args = append(args, "--jump-probability=0.005", "--jump-std=10")
		}
		for _, name := range systems {
			var result mpc.Result
			spent, err := fastest(ctx, s.repeats, func(ctx context.Context) (usage, error) {
				return s.call(ctx, &result, append(args, "--system="+name)...)
			})
			if err != nil {
				return nil, err
			}
			row = append(row, fmt.Sprintf("%.1f", float64(spent.processor)/float64(result.Health.Rollouts*50)))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

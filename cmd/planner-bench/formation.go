package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/sampling/formation"
)

func init() {
	var o formation.Options
	var sizes []int
	cmd := &cobra.Command{
		Use:   "formation",
		Short: "Time ADMM and the centralised sampler as the fleet grows",
		Long: `Both get the same samples, iterations and neighbours.
With --steps the trials are cut short, which leaves only the times meaningful.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			rows, err := formationTable(cmd.Context(), o, sizes)
			if err != nil {
				return err
			}
			return cli.Print(cmd, rows, func(w *strings.Builder) { cli.Table(w, rows) })
		},
	}
	cmd.Flags().IntSliceVar(&sizes, "vehicles", []int{16, 200}, "the sizes of the fleet")
	cmd.Flags().IntVar(&o.Steps, "steps", 0, "control steps per trial (default: the task's)")
	cmd.Flags().IntVar(&o.Trials, "trials", 1, "trials of each; several run side by side, each on one core")
	cmd.Flags().IntVar(&o.Method.Samples, "samples", 64, "plans drawn per iteration")
	cli.SeedFlag(cmd, &o.Seed)
	root.AddCommand(cmd)
}

func formationTable(ctx context.Context, o formation.Options, sizes []int) ([][]string, error) {
	rows := [][]string{{
		"vehicles", "controller", "ms per step", "cost per vehicle", "least separation", "farthest from goal", "succeeded",
	}}
	for _, o.Vehicles = range sizes {
		for _, name := range []string{"ADMM", "centralised"} {
			o.Centralised = name != "ADMM"
			r, err := formation.Run(ctx, o)
			if err != nil {
				return nil, err
			}
			rows = append(rows, []string{
				fmt.Sprint(r.Vehicles), name, millisecondsOf(r.Thinking), fmt.Sprintf("%.0f", r.Cost/float64(r.Vehicles)),
				fmt.Sprintf("%.2f", r.Separation), fmt.Sprintf("%.2f", r.Farthest), successesCell(r.Result),
			})
		}
	}
	return rows, nil
}

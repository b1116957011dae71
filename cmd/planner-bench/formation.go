package main

import (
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
		Long:  "Both get the same samples, iterations and neighbours. With --steps the trials are cut short, which leaves only the times meaningful.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			rows := [][]string{{"vehicles", "controller", "ms per step", "µs per step and vehicle", "cost per vehicle", "least separation", "farthest from goal", "succeeded"}}
			for _, o.Vehicles = range sizes {
				for _, name := range []string{"ADMM", "centralised"} {
					o.Centralised = name != "ADMM"
					r, err := formation.Run(cmd.Context(), o)
					if err != nil {
						return err
					}
					seconds, n := r.Thinking.Seconds(), float64(r.Vehicles)
					rows = append(rows, []string{
						fmt.Sprint(n), name, fmt.Sprintf("%.1f", 1e3*seconds), fmt.Sprintf("%.0f", 1e6*seconds/n), fmt.Sprintf("%.0f", r.Cost/n),
						fmt.Sprintf("%.2f", r.Separation), fmt.Sprintf("%.2f", r.Farthest), successCount(r.Result),
					})
				}
			}
			return cli.Print(cmd, rows, func(w *strings.Builder) { cli.Table(w, rows) })
		},
	}
	cmd.Flags().IntSliceVar(&sizes, "vehicles", []int{16, 49, 100, 200}, "the sizes of the fleet")
	cmd.Flags().IntVar(&o.Steps, "steps", 0, "control steps per trial (default: the task's)")
	cmd.Flags().IntVar(&o.Trials, "trials", 1, "trials of each; several run side by side, each on one core")
	cmd.Flags().IntVar(&o.Method.Samples, "samples", 64, "plans drawn per iteration")
	cli.SeedFlag(cmd, &o.Seed)
	root.AddCommand(cmd)
}

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/compare"
	"example.com/planner/compare/methods"
	"example.com/planner/system"
)

func init() {
	var datasets int
	cmd := &cobra.Command{
		Use:   "quadrotor",
		Short: "Rerun the published quadrotor study at delta 0.05 and 0.20",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if datasets < 1 {
				return cli.Usagef("--datasets must be at least 1")
			}
			rows := [][]string{{
				"delta", "method", "mean cost", "mean risk", "least and most risk",
				"logs with delta broken", "logs with no policy",
			}}
			for _, delta := range []float64{0.05, 0.2} {
				more, err := quadrotorStudy(cmd.Context(), delta, datasets)
				if err != nil {
					return err
				}
				rows = append(rows, more...)
			}
			return cli.Print(cmd, rows, func(w *strings.Builder) { cli.Table(w, rows) })
		},
	}
	cmd.Flags().IntVar(&datasets, "datasets", 5, "how many logs of 2,500 runs to plan from")
	root.AddCommand(cmd)
}

// quadrotorStudy returns a line of text for each method.
func quadrotorStudy(ctx context.Context, delta float64, datasets int) (lines [][]string, err error) {
	s, err := system.Open("quadrotor")
	if err != nil {
		return nil, err
	}
	chosen, err := methods.Named("planner", "refined", "direct", "oracle", "boole")
	if err != nil {
		return nil, err
	}
	rows := make([][]compare.Row, len(chosen))
	for seed := range datasets {
		r, err := compare.Run(ctx, s, chosen, compare.Options{Problem: s.Task.WithDelta(delta), Seed: uint64(seed)})
		if err != nil {
			return nil, err
		}
		for i, row := range r.Methods {
			rows[i] = append(rows[i], row)
		}
	}
	for i, method := range chosen {
		lines = append(lines, append([]string{fmt.Sprintf("%.2f", delta), method.Name}, overLogs(rows[i])...))
	}
	return lines, nil
}

// overLogs sums up one method's rows.
func overLogs(rows []compare.Row) []string {
	var costs, risks []float64
	broken := 0
	for _, row := range rows {
		if row.Status == compare.Measured {
			costs = append(costs, row.Cost)
			risks = append(risks, row.Risk)
		}
		if row.Verdict == system.Broken {
			broken++
		}
	}
	cells := []string{"", "", "", fmt.Sprintf("%d of %d", broken, len(rows)), fmt.Sprint(len(rows) - len(costs))}
	if len(costs) > 0 {
		cells[0], cells[1] = fmt.Sprintf("%.2f", stat.Mean(costs, nil)), fmt.Sprintf("%.3f", stat.Mean(risks, nil))
		cells[2] = fmt.Sprintf("%.3f, %.3f", slices.Min(risks), slices.Max(risks))
	}
	return cells
}

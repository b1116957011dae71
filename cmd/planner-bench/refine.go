package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/cmd/planner-bench/internal/calibration"
	"example.com/planner/planner"
)

func init() {
	study := calibration.Study{Feedback: []bool{false, true}, Cache: oracleCache()}
	var runs int
	var estimator string
	cmd := &cobra.Command{
		Use:     "refine",
		Short:   "The cost and the true risk of solve --refine, beside the oracle of its candidates",
		Long:    "Refine few candidates from open-loop and from feedback logs, and measure each policy on the simulator.",
		Example: "  planner-bench refine --systems all --datasets 10",
		RunE: func(cmd *cobra.Command, _ []string) error {
			study.Runs = []int{runs}
			if slices.Equal(study.Systems, []string{"all"}) {
				study.Systems = slices.Concat(calibration.Systems, calibration.HeldOut)
			}
			study.Solve = solveWith(planner.Options{Estimator: planner.Estimator(estimator), Refine: true})
			report, err := study.Run(cmd.Context())
			if err != nil {
				return err
			}
			return cli.Print(cmd, report, func(w *strings.Builder) { cli.Table(w, refineTable(report)) })
		},
	}
	cmd.Flags().StringSliceVar(&study.Systems, "systems", []string{"quadrotor", "room", "lander"},
		"built-in names or YAML files, or all for those of the calibration study")
	cmd.Flags().IntVar(&runs, "runs", 2500, "the size of the logs")
	cmd.Flags().IntVar(&study.Datasets, "datasets", 1, "logs of each system and kind")
	cmd.Flags().IntVar(&study.Candidates, "candidates", 100, "candidates of each system")
	cmd.Flags().StringVar(&estimator, "estimator", "auto", "the estimator to study")
	cli.SeedFlag(cmd, &study.Seed)
	root.AddCommand(cmd)
}

// refineTable is cellTable with a count of the datasets that beat the oracle, and the worst ratio.
func refineTable(report *calibration.Report) [][]string {
	table := cellTable(report.Cells)
	table[0] = append(table[0], "beat the oracle", "worst cost / oracle")
	for i, c := range report.Cells {
		isPool := c.System == calibration.AllDeveloped || c.System == calibration.AllHeldOut
		beat, worst := 0, 0.0
		for _, o := range report.Outcomes {
			inPool := isPool && c.HeldOut == slices.Contains(calibration.HeldOut, o.System)
			if o.Feedback != c.Feedback || o.System != c.System && !inPool || o.Declined != "" {
				continue
			}
			worst = max(worst, o.CostRatio)
			if o.CostRatio < 1 {
				beat++
			}
		}
		table[i+1] = append(table[i+1], fmt.Sprint(beat), fmt.Sprintf("%.3f", worst))
	}
	return table
}

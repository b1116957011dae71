package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/cmd/planner-bench/internal/calibration"
	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

func init() {
	var (
		study        calibration.Study
		logs         []string
		estimator    string
		rows, closed bool
	)
	cmd := &cobra.Command{
		Use:   "calibration",
		Short: "How often the true risk exceeds delta, how often the planner declines, and its cost over the oracle's",
		Long: `Plan from many simulated logs, and measure each policy on the simulator.
The oracles are kept in the user's cache folder.`,
		Example: "  planner-bench calibration --systems quadrotor,ferry --runs 2500 --logs feedback --datasets 20 --rows",
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, kind := range logs {
				if kind != "open" && kind != "feedback" {
					return cli.Usagef("--logs takes open and feedback, not %q", kind)
				}
				study.Feedback = append(study.Feedback, kind == "feedback")
			}
			study.Cache = oracleCache()
			study.Solve = solveWith(planner.Options{Estimator: planner.Estimator(estimator), ClosedLoop: closed})
			report, err := study.Run(cmd.Context())
			if err != nil {
				return err
			}
			return cli.Print(cmd, report, func(w *strings.Builder) {
				tables := [][][]string{oracleTable(report.Oracles), cellTable(report.Cells)}
				if rows {
					tables = append(tables, outcomeTable(report.Outcomes))
				}
				for _, table := range tables {
					cli.Table(w, table)
					fmt.Fprintln(w)
				}
			})
		},
	}
	builtIn := slices.Concat(calibration.Systems, calibration.HeldOut)
	cmd.Flags().StringSliceVar(&study.Systems, "systems", builtIn, "built-in names or YAML files")
	cmd.Flags().IntSliceVar(&study.Runs, "runs", []int{300, 2500, 10_000}, "the sizes of the logs")
	cmd.Flags().StringSliceVar(&logs, "logs", []string{"open", "feedback"}, "the kinds of log")
	cmd.Flags().IntVar(&study.Datasets, "datasets", 1, "logs of each system, size and kind")
	cmd.Flags().IntVar(&study.Candidates, "candidates", 1000, "candidates of each system")
	cmd.Flags().StringVar(&estimator, "estimator", "auto", "the estimator to study")
	cmd.Flags().BoolVar(&closed, "closed", false, "find feedback laws in place of plans")
	cmd.Flags().BoolVar(&rows, "rows", false, "also print a row for each dataset")
	cli.SeedFlag(cmd, &study.Seed)
	root.AddCommand(cmd)
}

// solveWith returns the method that a study measures: planner.Solve with these options.
func solveWith(o planner.Options) calibration.Solver {
	return func(
		ctx context.Context, runs, candidates *trajectory.Set, p *problem.Problem, seed uint64,
	) (*policy.Mixed, error) {
		own := o
		own.Candidates, own.Seed = candidates, seed
		result, err := planner.Solve(ctx, runs, p, own)
		if err != nil {
			return nil, err
		}
		return result.Policy, nil
	}
}

// oracleCache returns the folder that keeps the oracles, or nothing if the user has no cache.
func oracleCache() string {
	folder, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "planner", "oracles")
}

func logKind(feedback bool) string {
	return map[bool]string{false: "open loop", true: "feedback"}[feedback]
}

func oracleTable(oracles []calibration.Baseline) [][]string {
	table := [][]string{{"system", "oracle's cost", "cheapest candidate", "safe candidates"}}
	for _, b := range oracles {
		cost, cheapest := fmt.Sprintf("%.4g", b.Cost), fmt.Sprintf("%.4g", b.Cheapest)
		table = append(table, []string{b.System, cost, cheapest, fmt.Sprintf("%.0f%%", 100*b.Safe)})
	}
	return table
}

func cellTable(cells []calibration.Cell) [][]string {
	table := [][]string{{
		"system", "runs", "log", "datasets", "violated", "declined",
		"median risk", "worst risk", "cost / oracle", "seconds",
	}}
	for _, c := range cells {
		solved := func(v float64) string {
			if c.Declines == c.Datasets {
				return "-"
			}
			return fmt.Sprintf("%.3f", v)
		}
		table = append(table, []string{
			c.System, fmt.Sprint(c.Runs), logKind(c.Feedback),
			fmt.Sprint(c.Datasets), fmt.Sprint(c.Violations), fmt.Sprint(c.Declines),
			solved(c.MedianRisk), solved(c.WorstRisk), solved(c.MedianCostRatio), fmt.Sprintf("%.2f", c.MedianSeconds),
		})
	}
	return table
}

func outcomeTable(outcomes []calibration.Outcome) [][]string {
	table := [][]string{{"system", "runs", "log", "seed", "seconds", "outcome"}}
	for _, o := range outcomes {
		outcome := fmt.Sprintf("%s: rated %.4f, true %.4f, cost %.3f of the oracle's",
			o.Estimator, o.RatedRisk, o.TrueRisk, o.CostRatio)
		if o.Violated {
			outcome += ", VIOLATED"
		} else if o.Declined != "" {
			outcome = fmt.Sprintf("declined: %.110s", strings.ReplaceAll(o.Declined, "\n", " "))
		}
		seconds := fmt.Sprintf("%.2f", o.Seconds)
		table = append(table, []string{
			o.System, fmt.Sprint(o.Runs), logKind(o.Feedback), fmt.Sprint(o.Seed), seconds, outcome,
		})
	}
	return table
}

package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/system"
)

type scaleFlags struct {
	workbench
	runs, candidates []int
	rare             bool
}

func init() {
	var f scaleFlags
	cmd := &cobra.Command{
		Use:   "scale",
		Short: "Time and memory as the states, steps, runs and candidates grow, of a saved model, and of one shard",
		Long: `Collect logs in a temporary folder, and solve each with the planner program. --runs sizes the quadrotor's, of
1 kB a run. Every size is solved with the first number of candidates, and the first size with the others.`,
		Example: "  planner-bench scale --runs 25000,250000,1000000 --rare",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(f.runs) == 0 || len(f.candidates) == 0 {
				return cli.Usagef("give at least one number each for --runs and --candidates")
			}
			// Linux counts this program's peak memory as that of each that it starts later, and the later ones raise it.
			return f.report(cmd, f.solves, f.growth, f.replans, f.shardCosts)
		},
	}
	f.flags(cmd)
	cmd.Flags().IntSliceVar(&f.runs, "runs", []int{25_000, 250_000}, "the sizes of the logs")
	cmd.Flags().IntSliceVar(&f.candidates, "candidates", []int{10_000, 100_000}, "the numbers of candidates")
	cmd.Flags().BoolVar(&f.rare, "rare", false,
		"also solve the last log at delta 0.001, for a wider goal, and measure that on ten million trials")
	root.AddCommand(cmd)
}

// log returns the path of a quadrotor log, which it collects on first use.
func (f *scaleFlags) log(ctx context.Context, runs, seed int) (string, error) {
	path := f.path(fmt.Sprintf("%d-%d.arrow", runs, seed))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	_, err := f.call(ctx, nil, "collect", "--system", "quadrotor", "--runs", fmt.Sprint(runs),
		"--seed", fmt.Sprint(seed), "--out", path)
	return path, err
}

type solveCase struct {
	runs, candidates, trials int
	flags                    []string
}

func (f *scaleFlags) solves(ctx context.Context) ([][]string, error) {
	var cases []solveCase
	for _, runs := range f.runs {
		cases = append(cases, solveCase{runs, f.candidates[0], 1_000_000, nil})
	}
	for _, candidates := range f.candidates[1:] {
		cases = append(cases, solveCase{f.runs[0], candidates, 1_000_000, nil})
	}
	if f.rare {
		path, err := f.wideGoal()
		if err != nil {
			return nil, err
		}
		flags := []string{"--problem", path, "--delta", "0.001"}
		cases = append(cases, solveCase{f.runs[len(f.runs)-1], f.candidates[0], 10_000_000, flags})
	}
	table := [][]string{{"runs", "candidates", "delta", "seconds", "MiB", "cost", "rated risk", "true risk (95%)"}}
	for _, c := range cases {
		row, err := f.solve(ctx, c)
		if err != nil {
			return nil, err
		}
		table = append(table, row)
	}
	return table, nil
}

// wideGoal writes the quadrotor's task with a goal of radius 3.2. With its own, 2.5, no candidate is safer than 0.005.
func (f *scaleFlags) wideGoal() (string, error) {
	s, err := system.Open("quadrotor")
	if err != nil {
		return "", err
	}
	s.Task.Constraints[0].Reach[0].Ball.Radius = 3.2
	return f.writeProblem("wide.yaml", s.Task)
}

func (f *scaleFlags) solve(ctx context.Context, c solveCase) ([]string, error) {
	data, err := f.log(ctx, c.runs, 0)
	if err != nil {
		return nil, err
	}
	plans, err := f.log(ctx, c.candidates, 1)
	if err != nil {
		return nil, err
	}
	var rated, truth struct {
		Cost        float64
		Constraints [1]system.ConstraintRisk
	}
	policy := f.path("policy.json")
	args := append([]string{"solve", "--data", data, "--candidates", plans, "--out", policy}, c.flags...)
	spent, err := f.call(ctx, &rated, args...)
	if err != nil {
		return nil, err
	}
	_, err = f.call(ctx, &truth, "evaluate", "--system", "quadrotor", "--policy", policy, "--trials", fmt.Sprint(c.trials))
	risk := truth.Constraints[0]
	return []string{
		fmt.Sprint(c.runs), fmt.Sprint(c.candidates), fmt.Sprint(risk.Delta),
		fmt.Sprintf("%.2f", spent.wall.Seconds()), fmt.Sprint(spent.mebibytes), fmt.Sprintf("%.3f", rated.Cost),
		fmt.Sprintf("%.3g", rated.Constraints[0].Risk),
		fmt.Sprintf("%.3g (%.3g to %.3g)", risk.Risk, risk.Interval[0], risk.Interval[1]),
	}, err
}

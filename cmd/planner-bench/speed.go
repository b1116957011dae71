package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/internal/cli"
)

type speedFlags struct {
	workbench
	repeats int
}

func init() {
	var f speedFlags
	cmd := &cobra.Command{
		Use:   "speed",
		Short: "Time solve beside SciPy on many kinds of task, then every other command and the main library calls",
		Long: `Each of the planner's times is a whole process. The peer's is what it prints: from opening the data to having
the policy, without starting Python. Each is the best of --repeats, and of one where it takes seconds.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.report(cmd, f.solves, f.agreement, f.commands, f.calls)
		},
	}
	f.flags(cmd)
	f.peerFlags(cmd, "solve_numpy.py", "numpy, scipy, pyarrow and pyyaml")
	cmd.Flags().IntVar(&f.repeats, "repeats", 5, "runs of each")
	cli.Require(cmd, "peers")
	root.AddCommand(cmd)
}

// commands times the other commands. Where one simulates, its time is also given for each simulated step.
func (f *speedFlags) commands(ctx context.Context) ([][]string, error) {
	table := [][]string{{"command", "ms", "MiB", "ns per simulated step"}}
	for _, c := range []struct {
		line  string
		steps float64
	}{
		{"--version", 0},
		{"collect --system quadrotor --runs 2500 --out @runs.arrow", 2 * 2500 * 15},
		{"collect --system crane --runs 20000 --out @long.parquet", 2 * 20000 * 120},
		{"inspect --data @runs.arrow", 0},
		{"inspect --data @long.parquet", 0},
		{"init --data @runs.arrow --out @draft.yaml", 0},
		{"convert --data @runs.arrow --out @runs.csv", 0},
		{"convert --data @long.parquet --out @long.arrow", 0},
		{"solve --data @runs.arrow --out @policy.json --save-model @saved.model", 0},
		{"solve --model @saved.model --delta 0.1", 0},
		{"solve --data @runs.arrow --report @report.html", 0},
		{"solve --data @runs.arrow --refine", 0},
		{"suggest --data @runs.arrow --count 20 --out @next.csv", 0},
		{"draw --policy @policy.json", 0},
		{"evaluate --policy @policy.json --system quadrotor", 1e5 * 15},
		{"evaluate --policy @policy.json --system quadrotor --trials 10000000", 1e7 * 15},
		{"collect --system quadrotor --policy @policy.json --runs 1000 --out @fresh.arrow", 1000 * 15},
		{"certify --policy @policy.json --data @fresh.arrow", 0},
		{"collect --system integrator --runs 300 --out @steps.arrow", 0},
		{"dp --data @steps.arrow --delta 0.2 --out @law.json", 0},
		{"mpc --system cartpole --samples 4096 --horizon 50 --steps 250 --family gaussian", 4096 * 50 * 250},
		{"mpc --system cartpole --samples 4096 --horizon 50 --steps 250 --family gmm", 4096 * 50 * 250},
		{"mpc --system cartpole --samples 4096 --horizon 50 --steps 250 --family stein", 4096 * 50 * 250},
	} {
		args := strings.Fields(c.line)
		for i, arg := range args {
			if name, isFile := strings.CutPrefix(arg, "@"); isFile {
				args[i] = f.path(name)
			}
		}
		spent, err := f.call(ctx, nil, args...)
		if err == nil && spent.wall.Seconds() < 0.5 && args[0] != "init" { // init never overwrites a draft
			spent, err = f.fastest(ctx, f.repeats, nil, args...)
		}
		if err != nil {
			return nil, err
		}
		perStep := ""
		if c.steps > 0 {
			perStep = fmt.Sprintf("%.1f", float64(spent.wall)/c.steps)
		}
		table = append(table, []string{"`" + strings.ReplaceAll(c.line, "@", "") + "`", millisecondsOf(spent.wall), fmt.Sprint(spent.mebibytes), perStep})
	}
	return table, nil
}

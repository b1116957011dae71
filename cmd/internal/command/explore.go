package command

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/dataset"
	"example.com/planner/internal/rng"
	"example.com/planner/planner"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

type exploreFlags struct {
	suggestFlags
	system systemChoice
	rounds int
	policy string
}

// exploreRow is one round. Cost is nil while solve declines, and Declined then says why.
type exploreRow struct {
	Runs     int      `json:"runs"`
	Cost     *float64 `json:"cost"`
	Declined string   `json:"declined,omitempty"`
}

func init() {
	var f exploreFlags
	cmd := &cobra.Command{
		Use:   "explore",
		Short: "Grow a log on a simulator, by rounds of suggest, collect and solve",
		Long: `Explore solves a log, runs its suggestions on a simulator, adds those runs, and solves again.
The grown log is written in any case. If the last solve declines, the exit status is 3.`,
		Example: `  planner explore --data runs.arrow --system quadrotor --count 100 --rounds 3 \
    --out grown.arrow --policy policy.json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.system.use(cmd, func(s *system.System) error { return f.explore(cmd, s) })
		},
	}
	f.addCount(cmd)
	f.refineFlag(cmd)
	f.system.flags(cmd)
	cmd.Flags().IntVar(&f.rounds, "rounds", 3, "how many times to add runs")
	cli.OutputFlag(cmd, &f.out, "out", "the grown log to write: .arrow, .arrows, .parquet, .csv or .tsv")
	cli.OutputFlag(cmd, &f.policy, "policy", "write the last round's policy to this JSON file")
	cli.Require(cmd, "out")
	root.AddCommand(cmd)
}

func (f *exploreFlags) explore(cmd *cobra.Command, s *system.System) error {
	if f.rounds < 1 {
		return cli.Usagef("--rounds must be at least 1")
	}
	format, err := f.checkCount(cmd)
	if err != nil {
		return err
	}
	last, rows, err := f.grow(cmd, s)
	if err != nil {
		return err
	}
	text, err := last.Added.Problem.YAML()
	if err != nil {
		return err
	}
	writeLog := func(w io.Writer) error { return dataset.Write(cmd.Context(), w, format, last.Runs, text) }
	files := []cli.File{{Path: f.out, Write: writeLog}}
	if last.Result != nil {
		files = append(files, cli.File{Path: f.policy, Write: last.Result.Policy.Write})
	}
	if err := cli.WriteFiles(files...); err != nil {
		return err
	}
	err = cli.Print(cmd, map[string]any{"rounds": rows}, func(w *strings.Builder) {
		summariseRounds(w, rows)
		summariseOutput(w, f.out)
		if last.Result != nil && f.policy != "" {
			summariseOutput(w, f.policy)
		}
	})
	if last.Refusal != nil {
		return last.Refusal
	}
	return err
}

func (f *exploreFlags) grow(cmd *cobra.Command, s *system.System) (last planner.Round, rows []exploreRow, err error) {
	t, err := f.open(cmd)
	if err != nil {
		return last, nil, err
	}
	runs, err := t.runs()
	if err != nil {
		return last, nil, err
	}
	p, err := f.settle(t, runs)
	if err != nil {
		return last, nil, err
	}
	record := func(ctx context.Context, plans *trajectory.Set, round int) (*trajectory.Set, error) {
		seed := rng.Key(f.options.Seed, "round", round, runs.Len())
		return s.Collect(ctx, system.CollectOptions{Plans: plans, Seed: seed})
	}
	for last, err = range planner.Explore(cmd.Context(), runs, p, f.count, record, f.options) {
		if err != nil {
			break
		}
		row := exploreRow{Runs: last.Runs.Len()}
		if last.Result != nil {
			row.Cost = &last.Result.Policy.Cost
		} else {
			row.Declined = last.Refusal.Error()
		}
		rows = append(rows, row)
		if len(rows) > f.rounds {
			break
		}
	}
	return last, rows, err
}

func summariseRounds(w *strings.Builder, rows []exploreRow) {
	table := [][]string{{"round", "runs", "cost"}}
	for round, row := range rows {
		cost := "declined"
		if row.Cost != nil {
			cost = fmt.Sprintf("%.5g", *row.Cost)
		}
		table = append(table, []string{fmt.Sprint(round), fmt.Sprint(row.Runs), cost})
	}
	cli.Table(w, table)
}

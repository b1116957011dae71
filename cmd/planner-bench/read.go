package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"example.com/planner/dataset"
	"example.com/planner/trajectory"
)

//go:embed read_peers.py
var readPeers string

// readStudy times reading one log in each format.
type readStudy struct {
	workbench
	rows int
}

// A peerRead is a file that read_peers.py wrote, and the peers' best times on it, in seconds.
type peerRead struct {
	Format, Path, Peer string
	Load, Polars       float64
}

func init() {
	var s readStudy
	cmd := &cobra.Command{
		Use:   "read",
		Short: "Time reading a log beside pyarrow, pandas and polars",
		Long: `Read times one log of eight columns in each format. The planner loads the table, groups its rows into
runs, checks their order and values, and lays them out for solving. Each peer only loads the table.`,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.report(cmd, s.formats) },
	}
	cmd.Flags().StringVar(&s.python, "python", "python3", "a Python that has numpy, pandas, polars and pyarrow")
	cmd.Flags().IntVar(&s.rows, "rows", 1_000_000, "rows of the log")
	root.AddCommand(cmd)
}

func (s *readStudy) formats(ctx context.Context) ([][]string, error) {
	peers := exec.CommandContext(ctx, s.python, "-c", readPeers, s.folder, strconv.Itoa(s.rows))
	peers.Stderr = os.Stderr
	output, err := peers.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w; pass a --python that has numpy, pandas, polars and pyarrow", s.python, err)
	}
	var files []peerRead
	if err := json.Unmarshal(output, &files); err != nil {
		return nil, err
	}
	table := [][]string{{"format", "planner to runs, ms", "peer", "load only, ms", "speed-up", "polars, ms"}}
	for _, f := range files {
		own, err := fastestRead(ctx, f.Path)
		if err != nil {
			return nil, err
		}
		ms := func(seconds float64) string { return millisecondsOf(secondsSpent(seconds).wall) }
		ratio := fmt.Sprintf("%.2f", f.Load/own.Seconds())
		table = append(table, []string{f.Format, millisecondsOf(own), f.Peer, ms(f.Load), ratio, ms(f.Polars)})
	}
	return table, nil
}

// fastestRead is the best of five, as the peers' times are.
func fastestRead(ctx context.Context, path string) (time.Duration, error) {
	read := timed(nil, func(ctx context.Context) (*trajectory.Set, error) {
		log, err := dataset.Open(ctx, path)
		if err != nil {
			return nil, err
		}
		runs, _, err := log.Runs(ctx, dataset.Schema{States: []string{"px", "vx", "py", "vy"},
			Controls: []string{"ux", "uy"}})
		return runs, err
	})
	best, err := fastest(ctx, 5, read)
	return best.wall, err
}

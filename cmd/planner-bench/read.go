package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/planner/dataset"
	"example.com/planner/internal/cli"
)

//go:embed read_peers.py
var readPeers string

// A readTiming is the best of five reads of one file, in seconds.
type readTiming struct {
	Format, Path, Peer          string
	Planner, Load, Runs, Polars float64
}

func init() {
	var python string
	var rows int
	cmd := &cobra.Command{
		Use:   "read",
		Short: "Time reading a log beside pyarrow, pandas and polars",
		Long: `Read times one log of eight columns in each format. The planner loads the table, groups its rows into
runs, checks their order and values, and lays them out for solving. Each peer is timed on the load
alone, and with NumPy doing the rest.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			timings, err := timeReads(cmd.Context(), python, rows)
			if err != nil {
				return err
			}
			table := [][]string{{"format", "planner to runs, ms", "peer", "load only, ms", "speed-up", "with NumPy to runs, ms", "speed-up", "polars load only, ms"}}
			for _, t := range timings {
				ms := func(seconds float64) string { return fmt.Sprintf("%.1f", 1000*seconds) }
				ratio := func(seconds float64) string { return fmt.Sprintf("%.2f", seconds/t.Planner) }
				table = append(table, []string{t.Format, ms(t.Planner), t.Peer, ms(t.Load), ratio(t.Load), ms(t.Runs), ratio(t.Runs), ms(t.Polars)})
			}
			return cli.Print(cmd, timings, func(w *strings.Builder) { cli.Table(w, table) })
		},
	}
	cmd.Flags().StringVar(&python, "python", "python3", "a Python that has numpy, pandas, polars and pyarrow")
	cmd.Flags().IntVar(&rows, "rows", 1_000_000, "rows of the log")
	root.AddCommand(cmd)
}

func timeReads(ctx context.Context, python string, rows int) (timings []readTiming, err error) {
	folder, err := os.MkdirTemp("", "planner-read-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	peers := exec.CommandContext(ctx, python, "-c", readPeers, folder, strconv.Itoa(rows))
	peers.Stderr = os.Stderr
	output, err := peers.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w; pass a --python that has numpy, pandas, polars and pyarrow", python, err)
	}
	if err := json.Unmarshal(output, &timings); err != nil {
		return nil, err
	}
	for i := range timings {
		if timings[i].Planner, err = timeRead(ctx, timings[i].Path); err != nil {
			return nil, err
		}
	}
	return timings, nil
}

func timeRead(ctx context.Context, path string) (float64, error) {
	schema, best := dataset.Schema{States: []string{"px", "vx", "py", "vy"}, Controls: []string{"ux", "uy"}}, math.Inf(1)
	for range 5 {
		runtime.GC() // Python, too, has freed the last table before it reads the next
		began := time.Now()
		log, err := dataset.Open(ctx, path)
		if err == nil {
			_, _, err = log.Runs(ctx, schema)
		}
		if err != nil {
			return 0, err
		}
		best = min(best, time.Since(began).Seconds())
	}
	return best, nil
}

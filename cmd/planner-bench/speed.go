package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/internal/progress"
)

// speedStudy times every command and main library call beside a baseline.
type speedStudy struct {
	workbench
	repeats   int
	baselines *baselines
}

// A timer does a job once.
type timer func(context.Context) (usage, error)

// A baseline is what a job's time is held against.
type baseline struct {
	name string
	time timer
}

// A race is one row of a table.
type race struct {
	name     string
	ours     timer
	baseline baseline
}

func init() {
	var s speedStudy
	var chosen []string
	var plants string
	// The library comes last, because Linux counts this program's peak memory as that of each that it starts later.
	sections := []string{"solve", "search", "feedback", "files", "simulate", "library"}
	tables := map[string][]measurement{
		"solve":    {s.table(s.solves), s.agreement},
		"search":   {s.table(s.searches)},
		"feedback": {s.table(s.feedback)},
		"files":    {s.table(s.files)},
		"simulate": {s.table(s.simulations)},
		"library":  {s.table(s.calls)},
	}
	cmd := &cobra.Command{
		Use:   "speed",
		Short: "Time every command and main library call beside a peer or a baseline",
		Long: `A command's time is its whole process. A baseline in Python is timed without starting Python or importing.
The two take turns, and each time is the best: of --repeats turns, or of up to ten while they add up to under 2 s.`,
		Example: "  planner-bench speed --peers PEERS --sections files,simulate",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var measurements []measurement
			for _, name := range chosen {
				if !slices.Contains(sections, name) {
					return cli.Usagef("--sections takes some of %v, not %q", sections, name)
				}
				measurements = append(measurements, tables[name]...)
			}
			plants = cmp.Or(plants, filepath.Join(s.peers, "..", "plants"))
			s.baselines, err = startBaselines(cmd.Context(), s.python, s.peers, plants)
			if err != nil {
				return err
			}
			return errors.Join(s.report(cmd, measurements...), s.baselines.close())
		},
	}
	s.flags(cmd)
	s.peerFlags(cmd, "solve_numpy.py, arx.py and mppi_cartpole.py",
		"numpy, scipy, pyarrow, pyyaml, polars, jax, numba and do-mpc")
	cmd.Flags().StringVar(&plants, "plants", "", "the folder of least_squares.py (default: plants, beside --peers)")
	cmd.Flags().IntVar(&s.repeats, "repeats", 2, "the fewest turns of each job and its baseline")
	cmd.Flags().StringSliceVar(&chosen, "sections", sections, "the tables to make")
	cli.Require(cmd, "peers")
	root.AddCommand(cmd)
}

// table runs the races that a section lists.
func (s *speedStudy) table(section func(context.Context) ([]race, error)) measurement {
	return func(ctx context.Context) ([][]string, error) {
		races, err := section(ctx)
		if err != nil {
			return nil, err
		}
		table := [][]string{{"job", "ms", "MiB", "baseline", "its ms", "speed-up"}}
		for i, r := range races {
			progress.Report(ctx, "timing", i, len(races))
			ours, theirs, err := r.run(ctx, s.repeats)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", r.name, err)
			}
			memory := ""
			if ours.mebibytes > 0 {
				memory = fmt.Sprint(ours.mebibytes)
			}
			speedUp := theirs.wall.Seconds() / ours.wall.Seconds()
			table = append(table, []string{
				r.name, millisecondsOf(ours.wall), memory, r.baseline.name, millisecondsOf(theirs.wall), ratioText(speedUp),
			})
		}
		return table, nil
	}
}

// run returns the best turn of each side. Taking turns exposes both to the same drift of the machine.
func (r race) run(ctx context.Context, repeats int) (ours, theirs usage, err error) {
	const mostTurns, patience = 10, 2 * time.Second
	var best [2]usage
	var total time.Duration
	for turn := 0; turn < repeats || turn < mostTurns && total < patience; turn++ {
		for side, job := range []timer{r.ours, r.baseline.time} {
			spent, err := job(ctx)
			if err != nil {
				return ours, theirs, err
			}
			total += spent.wall
			if turn == 0 || spent.wall < best[side].wall {
				best[side] = spent
			}
		}
	}
	return best[0], best[1], nil
}

// ratioText gives three digits, or a whole number.
func ratioText(ratio float64) string {
	if ratio >= 100 {
		return fmt.Sprintf("%.0f", ratio)
	}
	return fmt.Sprintf("%.3g", ratio)
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/internal/spell"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

// A tableStudy sets the size of the reruns.
type tableStudy struct {
	effort  float64
	seed    uint64
	systems []string
	// eliteScale gives the jump tables the weights of planner mpc, in place of the published ones.
	eliteScale bool
}

// A publishedTable reruns one table. The first of its rows is the header.
type publishedTable struct {
	title string
	rerun func(ctx context.Context, s tableStudy) (rows [][]string, err error)
}

// publishedTables holds the tables by name. A file adds one from its init.
var publishedTables = map[string]publishedTable{}

func init() {
	var study tableStudy
	var only []string
	cmd := &cobra.Command{
		Use:   "tables",
		Short: "Rerun the published tables of the samplers",
		Long: `Tables reruns the experiments of Wang's thesis, "Sampling-based dynamic optimization", and prints ours beside
the published figures, with 95% intervals. Within a table every method gets the same tuning budget and the same
seeds. Without the robots it takes about six minutes of one core; --effort scales the trials and the budgets.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			names := slices.Sorted(maps.Keys(publishedTables))
			for _, name := range only {
				if !slices.Contains(names, name) {
					return cli.Usagef("--only: %v", spell.Unknown("table", name, names))
				}
			}
			if !(study.effort > 0 && study.effort <= 1000) {
				return cli.Usagef("--effort must be above 0 and at most 1000")
			}
			if only != nil {
				names = only
			}
			return study.print(cmd, names)
		},
	}
	cmd.Flags().StringSliceVar(&only, "only", nil, "some of 3.3, 3.4, 4.1, 4.2, 4.3, 4.4, unknown and opinion")
	cmd.Flags().StringSliceVar(&study.systems, "systems", nil, "the systems of table 4.1 (default: all)")
	cmd.Flags().Float64Var(&study.effort, "effort", 1, "factor on the trials and the tuning budgets")
	cmd.Flags().BoolVar(&study.eliteScale, "elite-scale", false,
		"weigh as planner mpc does in tables 4.3 and 4.4, not by the range of costs")
	cli.SeedFlag(cmd, &study.seed)
	root.AddCommand(cmd)
}

func (s tableStudy) print(cmd *cobra.Command, names []string) (err error) {
	tables := map[string][][]string{}
	for _, name := range names {
		if tables[name], err = publishedTables[name].rerun(cmd.Context(), s); err != nil {
			return fmt.Errorf("table %s: %w", name, err)
		}
	}
	return cli.Print(cmd, tables, func(w *strings.Builder) {
		for _, name := range names {
			fmt.Fprintf(w, "## %s\n\n", publishedTables[name].title)
			cli.Table(w, tables[name])
			w.WriteString("\n")
		}
	})
}

// scaled returns a count at the study's effort. Two trials are the fewest with an interval.
func (s tableStudy) scaled(count int) int { return max(int(math.Round(s.effort*float64(count))), 2) }

// comparedShapes are the weightings that the thesis compares, in its order. Tuning sets their parameters.
var comparedShapes = []struct {
	name  string
	shape sampling.Weighting
}{
	{"MPPI", sampling.Exponential{Temperature: 0.01}},
	{"CEM", sampling.Elite{Fraction: 0.07}},
	{"Tsallis", sampling.Tsallis{Fraction: 0.07, R: 1.8}},
}

// A systemEdit changes a system's definition and its closed-loop settings.
type systemEdit func(*system.Definition, *mpc.Settings)

// systemVariant returns a built-in system, edited, with some constants set.
func systemVariant(name string, constants map[string]float64, edit systemEdit) (*system.System, error) {
	sys, err := system.Open(name)
	if err == nil {
		sys, err = sys.With(constants)
	}
	if err != nil {
		return nil, err
	}
	settings, _, err := mpc.SettingsOf(sys)
	if err != nil {
		return nil, err
	}
	d := sys.Definition
	d.Task, d.Start = d.Task.Clone(), maps.Clone(d.Start)
	edit(&d, &settings)
	d.MPC = settings
	return system.New(d)
}

// hopTask is the quadcopter's short flight to (2, 2, 2), without trees, at a cost of the states plus the given one.
func hopTask(s *mpc.Settings, controlCost string) {
	s.Steps, s.Success = 150, mpc.Success{Expr: "hypot(px - 2, py - 2, pz - 2) < 0.5"}
	s.Task.Cost.Running = `10 * ((px - 2)^2 + (py - 2)^2 + (pz - 2)^2) + vx^2 + vy^2 + vz^2
		+ 5 * (roll^2 + pitch^2 + yaw^2) + 0.1 * (roll_rate^2 + pitch_rate^2 + yaw_rate^2)
		+ ` + cmp.Or(controlCost, "0")
	s.Task.Constraints[0].Avoid = nil
}

func costCell(r *mpc.Result) string {
	if r.CostInterval == nil {
		return significant(r.Cost)
	}
	return fmt.Sprintf("%s ± %.*f", significant(r.Cost), decimals(r.Cost), r.CostInterval[1]-r.Cost)
}

// decimals returns how many places leave a value four digits or more.
func decimals(v float64) int { return min(max(3-int(math.Floor(math.Log10(math.Abs(v)+1e-9))), 0), 6) }

func significant(v float64) string { return fmt.Sprintf("%.*f", decimals(v), v) }

// successesCell lists how many trials of each result succeeded.
func successesCell(results ...*mpc.Result) string {
	counts := make([]string, len(results))
	for i, r := range results {
		counts[i] = fmt.Sprintf("%.0f", r.SuccessRate*float64(r.Trials))
	}
	return fmt.Sprint(strings.Join(counts, ", "), " of ", results[0].Trials)
}

func shapeCell(w sampling.Weighting) string {
	switch w := w.(type) {
	case sampling.Exponential:
		return fmt.Sprintf("λ %.2g", w.Temperature)
	case sampling.Elite:
		return fmt.Sprintf("f %.2g", w.Fraction)
	case sampling.Tsallis:
		return fmt.Sprintf("f %.2g, r %.3g", w.Fraction, w.R)
	}
	return fmt.Sprint(w)
}

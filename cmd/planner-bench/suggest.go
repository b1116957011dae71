package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/cmd/planner-bench/internal/calibration"
	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
	"example.com/planner/planner"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// growthStudy grows the same first log in two ways, and solves both alike: the candidates are the logged controls.
type growthStudy struct {
	systems                  []string
	first, rounds, doublings int
	datasets                 int
	feedback                 bool
	options                  planner.Options
}

// growth is one log's outcomes as it grows. RatedRisk and TrueRisk are means over all its suggestions.
type growth struct {
	Strategic []calibration.Outcome `json:"strategic"`
	Suggested []calibration.Outcome `json:"suggested"`
	RatedRisk float64               `json:"rated_risk"`
	TrueRisk  float64               `json:"true_risk"`
}

func init() {
	var study growthStudy
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "The runs that suggest needs to reach a cost, beside strategic sampling",
		Long: `Grow a log by the system's own logging controller, doubling it, and by rounds of suggestions.
The cost to reach is the best that strategic sampling gets at any of its sizes. A policy that
truly fails more often than delta reaches nothing. Costs are measured on the simulator.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			const mostDoublings = 12
			if min(study.first, study.rounds, study.doublings, study.datasets) < 1 || study.doublings > mostDoublings {
				return cli.Usagef("--first, --rounds, --doublings and --datasets must be positive, "+
					"and --doublings at most %d", mostDoublings)
			}
			var all []growth
			for _, name := range study.systems {
				some, err := study.run(progress.With(cmd.Context(), nil), name)
				if err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
				all = append(all, some...)
				progress.Report(cmd.Context(), "logs", len(all), len(study.systems)*study.datasets)
			}
			return cli.Print(cmd, all, func(w *strings.Builder) { cli.Table(w, growthTable(all)) })
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&study.systems, "systems", []string{"quadrotor", "room", "lander", "rover"},
		"built-in names or YAML files")
	flags.IntVar(&study.first, "first", 100, "the runs of the first log, and of each round")
	flags.IntVar(&study.rounds, "rounds", 3, "rounds of suggestions")
	flags.IntVar(&study.doublings, "doublings", 5, "how often strategic sampling doubles the log")
	flags.IntVar(&study.datasets, "datasets", 1, "first logs of each system")
	flags.BoolVar(&study.feedback, "feedback", false, "keep the logging controller's own runs")
	flags.BoolVar(&study.options.Refine, "refine", false, "solve with --refine on both sides")
	cli.SeedFlag(cmd, &study.options.Seed)
	root.AddCommand(cmd)
}

func (s *growthStudy) run(ctx context.Context, name string) ([]growth, error) {
	simulator, err := system.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = simulator.Close() }() // the result does not depend on it
	// With a baseline of 1, each ratio is the cost itself.
	subject := &calibration.Subject{System: simulator, Baseline: calibration.Baseline{Cost: 1}}
	all := make([]growth, s.datasets)
	for i := range all {
		seed := rng.Key(s.options.Seed, simulator.Name, i)
		var first *trajectory.Set
		for doubling := s.doublings; doubling >= 0; doubling-- { // a smaller log is the start of a larger one
			logging := system.CollectOptions{Runs: s.first << doubling, Feedback: s.feedback, Seed: seed}
			if first, err = simulator.Collect(ctx, logging); err != nil {
				return nil, err
			}
			round := planner.Round{Runs: first}
			round.Result, err = planner.Solve(ctx, first, simulator.Task, s.options)
			if err != nil && !errors.As(err, &round.Refusal) {
				return nil, err
			}
			out, err := measureRound(ctx, subject, round)
			if err != nil {
				return nil, err
			}
			all[i].Strategic = slices.Insert(all[i].Strategic, 0, out)
		}
		if err := s.explore(ctx, &all[i], subject, first, seed); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *growthStudy) explore(
	ctx context.Context, g *growth, subject *calibration.Subject, first *trajectory.Set, seed uint64,
) error {
	const trials = 2048 // of each suggestion
	simulator := subject.System
	record := func(ctx context.Context, plans *trajectory.Set, round int) (*trajectory.Set, error) {
		return simulator.Collect(ctx, system.CollectOptions{Plans: plans, Seed: rng.Key(seed, "round", round)})
	}
	for round, err := range planner.Explore(ctx, first, simulator.Task, s.first, record, s.options) {
		if err != nil {
			return err
		}
		out, err := measureRound(ctx, subject, round)
		if err != nil {
			return err
		}
		if round.Added != nil {
			truth, err := simulator.Rate(ctx, simulator.Task, round.Added.Plans, system.Runs{Seed: seed, Count: trials})
			if err != nil {
				return err
			}
			for i, one := range round.Added.List {
				for k, risk := range one.Risks {
					g.RatedRisk += risk / float64(s.first*s.rounds)
					g.TrueRisk += truth[i].Risk(k) / float64(s.first*s.rounds)
				}
			}
		}
		g.Suggested = append(g.Suggested, out)
		if len(g.Suggested) > s.rounds {
			break
		}
	}
	return nil
}

func measureRound(ctx context.Context, subject *calibration.Subject, round planner.Round) (calibration.Outcome, error) {
	var out calibration.Outcome
	out.System, out.Runs = subject.System.Name, round.Runs.Len()
	if round.Refusal != nil {
		out.Declined = round.Refusal.Error()
		return out, nil
	}
	err := subject.Measure(ctx, &out, round.Result.Policy, 0)
	return out, err
}

// keptCost is the cost of a policy that keeps its promise, and otherwise infinite.
func keptCost(o calibration.Outcome) float64 {
	if o.Declined != "" || o.Violated {
		return math.Inf(1)
	}
	return o.CostRatio
}

func growthTable(all []growth) [][]string {
	table := [][]string{{
		"system", "strategic: cost by size", "suggest: cost by round", "runs: strategic", "runs: suggest",
		"suggestions' risk: rated", "true",
	}}
	for _, g := range all {
		target := math.Inf(1)
		for _, o := range g.Strategic {
			target = min(target, keptCost(o))
		}
		table = append(table, []string{
			g.Strategic[0].System, costCurve(g.Strategic), costCurve(g.Suggested),
			runsToReach(target, g.Strategic), runsToReach(target, g.Suggested),
			fmt.Sprintf("%.3f", g.RatedRisk), fmt.Sprintf("%.3f", g.TrueRisk),
		})
	}
	return table
}

func costCurve(outcomes []calibration.Outcome) string {
	var cells []string
	for _, o := range outcomes {
		cells = append(cells, outcomeCell(o))
	}
	return strings.Join(cells, " ")
}

// runsToReach gives the size of the first log whose policy keeps its promise at a cost.
func runsToReach(target float64, outcomes []calibration.Outcome) string {
	for _, o := range outcomes {
		if cost := keptCost(o); cost <= target && !math.IsInf(cost, 1) {
			return fmt.Sprint(o.Runs)
		}
	}
	return fmt.Sprint("over ", outcomes[len(outcomes)-1].Runs)
}

func outcomeCell(o calibration.Outcome) string {
	if o.Declined != "" {
		return "-"
	}
	if o.Violated {
		return fmt.Sprintf("%.4g(risk %.3f)", o.CostRatio, o.TrueRisk)
	}
	return fmt.Sprintf("%.4g", o.CostRatio)
}

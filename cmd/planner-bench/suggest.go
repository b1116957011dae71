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
			if min(study.first, study.rounds, study.doublings, study.datasets) < 1 || study.doublings > 12 {
				return cli.Usagef("--first, --rounds, --doublings and --datasets must be positive, and --doublings at most 12")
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
	flags.StringSliceVar(&study.systems, "systems", []string{"quadrotor", "room", "lander", "rover"}, "built-in names or YAML files")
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
	subject, all := &calibration.Subject{System: simulator, Baseline: calibration.Baseline{Cost: 1}}, make([]growth, s.datasets)
	for i := range all {
		seed := rng.Key(s.options.Seed, simulator.Name, i)
		var first *trajectory.Set
		for doubling := s.doublings; doubling >= 0; doubling-- { // a smaller log is the start of a larger one
			if first, err = simulator.Collect(ctx, system.CollectOptions{Runs: s.first << doubling, Feedback: s.feedback, Seed: seed}); err != nil {
				return nil, err
			}
			round := planner.Round{Runs: first}
			if round.Result, err = planner.Solve(ctx, first, simulator.Task, s.options); err != nil && !errors.As(err, &round.Refusal) {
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

func (s *growthStudy) explore(ctx context.Context, g *growth, subject *calibration.Subject, first *trajectory.Set, seed uint64) error {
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
			truth, err := simulator.Rate(ctx, simulator.Task, round.Added.Plans, system.Runs{Seed: seed, Count: 2048})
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
		if g.Suggested = append(g.Suggested, out); len(g.Suggested) > s.rounds {
			break
		}
	}
	return nil
}

func measureRound(ctx context.Context, subject *calibration.Subject, round planner.Round) (out calibration.Outcome, err error) {
	out.System, out.Runs = subject.System.Name, round.Runs.Len()
	if round.Refusal != nil {
		out.Declined = round.Refusal.Error()
	} else {
		err = subject.Measure(ctx, &out, round.Result.Policy, 0)
	}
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
	table := [][]string{{"system", "strategic: cost by size", "suggest: cost by round", "runs: strategic", "runs: suggest", "suggestions' risk: rated", "true"}}
	for _, g := range all {
		target := math.Inf(1)
		for _, o := range g.Strategic {
			target = min(target, keptCost(o))
		}
		var curves, needs []string
		for _, outcomes := range [][]calibration.Outcome{g.Strategic, g.Suggested} {
			curve, need := "", fmt.Sprint("over ", outcomes[len(outcomes)-1].Runs)
			for _, o := range slices.Backward(outcomes) {
				if cost := keptCost(o); cost <= target && !math.IsInf(cost, 1) {
					need = fmt.Sprint(o.Runs)
				}
				curve = outcomeCell(o) + " " + curve
			}
			curves, needs = append(curves, strings.TrimSpace(curve)), append(needs, need)
		}
		table = append(table, slices.Concat([]string{g.Strategic[0].System}, curves, needs, []string{fmt.Sprintf("%.3f", g.RatedRisk), fmt.Sprintf("%.3f", g.TrueRisk)}))
	}
	return table
}

func outcomeCell(o calibration.Outcome) string {
	if o.Declined != "" {
		return "-"
	} else if o.Violated {
		return fmt.Sprintf("%.4g(risk %.3f)", o.CostRatio, o.TrueRisk)
	}
	return fmt.Sprintf("%.4g", o.CostRatio)
}

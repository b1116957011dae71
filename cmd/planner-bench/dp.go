package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/internal/solved"
	"example.com/planner/planner"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// dpStudy checks reach and dp against exact answers, and dp against solve.
type dpStudy struct {
	parts, systems        []string
	steps, runs, datasets int
	feedback              bool
	seed                  uint64
}

func init() {
	var s dpStudy
	tables := map[string]func(context.Context) ([][]string, error){
		"reach": s.reach, "quadratic": s.quadratic, "systems": s.constrained,
	}
	cmd := &cobra.Command{
		Use:     "dp",
		Short:   "Reach probabilities against a grid, dp against Riccati's optimum, and dp against the open-loop planner",
		Example: "  planner-bench dp --parts systems --systems vehicle,rendezvous --datasets 5",
		RunE: func(cmd *cobra.Command, _ []string) error {
			results := map[string][][]string{}
			for _, part := range s.parts {
				if tables[part] == nil {
					return cli.Usagef("--parts takes reach, quadratic and systems, not %q", part)
				}
				var err error
				if results[part], err = tables[part](cmd.Context()); err != nil {
					return err
				}
			}
			return cli.Print(cmd, results, func(w *strings.Builder) {
				for _, part := range s.parts {
					cli.Table(w, results[part])
					fmt.Fprintln(w)
				}
			})
		},
	}
	cmd.Flags().StringSliceVar(&s.parts, "parts", []string{"reach", "quadratic", "systems"}, "the tables to make")
	cmd.Flags().StringSliceVar(&s.systems, "systems", []string{"quadrotor"}, "built-in names or YAML files")
	cmd.Flags().IntVar(&s.steps, "steps", 3000, "single steps logged for the tasks with exact answers")
	cmd.Flags().IntVar(&s.runs, "runs", 2500, "whole runs logged of each system")
	cmd.Flags().IntVar(&s.datasets, "datasets", 1, "logs of each task")
	cmd.Flags().BoolVar(&s.feedback, "feedback", false, "log the systems under feedback")
	cli.SeedFlag(cmd, &s.seed)
	root.AddCommand(cmd)
}

// dpTrial does something with one log.
type dpTrial func(runs *trajectory.Set, seed uint64) error

// eachLog calls do on each dataset.
func (s *dpStudy) eachLog(ctx context.Context, sys *system.System, o system.CollectOptions, do dpTrial) error {
	for i := range max(s.datasets, 1) {
		o.Seed = s.seed + uint64(i)
		runs, err := sys.Collect(ctx, o)
		if err != nil {
			return err
		}
		if err := do(runs, o.Seed); err != nil {
			return fmt.Errorf("%s, seed %d: %w", sys.Name, o.Seed, err)
		}
	}
	return nil
}

// singleSteps says how the tasks with exact answers are logged.
func (s *dpStudy) singleSteps() system.CollectOptions {
	return system.CollectOptions{Runs: s.steps, Steps: 1}
}

func (s *dpStudy) reach(ctx context.Context) ([][]string, error) {
	table := [][]string{{"task", "hitting", "mean error", "largest error", "seconds"}}
	for _, task := range solved.Reaches() {
		for _, firstHit := range []bool{false, true} {
			row, err := s.reachRow(ctx, task, firstHit)
			if err != nil {
				return nil, err
			}
			table = append(table, row)
		}
	}
	return table, nil
}

func (s *dpStudy) reachRow(ctx context.Context, task solved.Reach, firstHit bool) ([]string, error) {
	sys, err := task.System()
	if err != nil {
		return nil, err
	}
	points := task.Points()
	exact := task.Exact(points, firstHit)
	var mean, largest, seconds []float64
	err = s.eachLog(ctx, sys, s.singleSteps(), func(runs *trajectory.Set, seed uint64) error {
		began := time.Now()
		m, err := planner.FitFor(ctx, runs, sys.Task, planner.Options{Seed: seed})
		if err != nil {
			return err
		}
		reach, err := m.Reach(ctx, sys.Task, points, planner.ReachOptions{FirstHit: firstHit})
		if err != nil {
			return err
		}
		got, err := reach.At(ctx, points)
		if err != nil {
			return err
		}
		seconds = append(seconds, time.Since(began).Seconds())
		mean = append(mean, floats.Distance(got, exact, 1)/float64(len(got)))
		largest = append(largest, floats.Distance(got, exact, math.Inf(1)))
		return nil
	})
	hitting := "terminal"
	if firstHit {
		hitting = "first"
	}
	return []string{task.Name, hitting, span("%.3f", mean), span("%.3f", largest), span("%.1f", seconds)}, err
}

func (s *dpStudy) quadratic(ctx context.Context) ([][]string, error) {
	table := [][]string{{"linear-quadratic task", "optimum", "true cost / optimum", "seconds"}}
	for _, task := range solved.Quadratics() {
		sys, systemErr := task.System()
		optimum, optimumErr := task.Optimum()
		if err := errors.Join(systemErr, optimumErr); err != nil {
			return nil, err
		}
		got := dpOutcomes{options: planner.Options{DP: &planner.DPOptions{}}}
		solve := func(runs *trajectory.Set, seed uint64) error { return got.add(ctx, sys, runs, seed) }
		if err := s.eachLog(ctx, sys, s.singleSteps(), solve); err != nil {
			return nil, err
		}
		floats.Scale(1/optimum, got.cost)
		row := []string{task.Name, fmt.Sprintf("%.4g", optimum), span("%.3f", got.cost), span("%.1f", got.seconds)}
		table = append(table, row)
	}
	return table, nil
}

func (s *dpStudy) constrained(ctx context.Context) ([][]string, error) {
	table := [][]string{
		{"system", "solve's true cost", "dp's true cost", "its true risk / delta", "violated", "declined", "seconds"},
	}
	for _, name := range s.systems {
		sys, err := system.Open(name)
		if err != nil {
			return nil, err
		}
		got := dpOutcomes{options: planner.Options{DP: &planner.DPOptions{}}}
		var openLoop dpOutcomes
		logging := system.CollectOptions{Runs: s.runs, Feedback: s.feedback}
		err = s.eachLog(ctx, sys, logging, func(runs *trajectory.Set, seed uint64) error {
			return errors.Join(openLoop.add(ctx, sys, runs, seed), got.add(ctx, sys, runs, seed))
		})
		if err := errors.Join(err, sys.Close()); err != nil {
			return nil, err
		}
		violated := slices.DeleteFunc(slices.Clone(got.risk), func(share float64) bool { return share <= 1 })
		declined := len(got.seconds) - len(got.cost)
		table = append(table, []string{
			name, span("%.4g", openLoop.cost), span("%.4g", got.cost), span("%.2f", got.risk),
			fmt.Sprint(len(violated)), fmt.Sprint(declined), span("%.1f", got.seconds),
		})
	}
	return table, nil
}

const dpTrials = 40_000

// dpOutcomes holds the seconds of each solve under some options,
// and the true cost and worst risk over delta of each that was not declined.
type dpOutcomes struct {
	options             planner.Options
	cost, risk, seconds []float64
}

func (o *dpOutcomes) add(ctx context.Context, sys *system.System, runs *trajectory.Set, seed uint64) error {
	o.options.Seed = seed
	began := time.Now()
	result, err := planner.Solve(ctx, runs, sys.Task, o.options)
	o.seconds = append(o.seconds, time.Since(began).Seconds())
	if errors.As(err, new(*planner.InfeasibleError)) {
		return nil
	}
	if err != nil {
		return err
	}
	truth, err := sys.Evaluate(ctx, result.Policy, system.EvaluateOptions{Trials: dpTrials, Seed: seed})
	if err != nil {
		return err
	}
	worst := 0.0
	for _, c := range truth.Constraints {
		worst = max(worst, c.Risk/c.Delta)
	}
	o.cost = append(o.cost, truth.Cost)
	o.risk = append(o.risk, worst)
	return nil
}

// span formats the least and greatest of some values.
func span(format string, values []float64) string {
	if len(values) == 0 {
		return "-"
	}
	ends := []string{fmt.Sprintf(format, slices.Min(values)), fmt.Sprintf(format, slices.Max(values))}
	return strings.Join(slices.Compact(ends), " to ")
}

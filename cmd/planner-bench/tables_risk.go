package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

func init() {
	publishedTables["4.2"] = publishedTable{"Table 4.2: RS3 under control noise", noiseTable}
	publishedTables["unknown"] = publishedTable{"RS3 with an unknown parameter", unknownParameterTable}
}

func (s tableStudy) rs3(trials int) (mpc.Options, error) {
	m, err := sampling.Preset("rs3")
	m.Weighting, m.Samples, m.Unchecked = sampling.Exponential{Temperature: 0.05}, 64, true
	return mpc.Options{Method: m, Warmup: 20, Trials: s.scaled(trials), Seed: s.seed}, err
}

// noiseHorizons are the steps planned ahead. With the built-in pendulum's 20, its cost rises far faster than published.
var noiseHorizons = map[string]int{"pendulum": 10, "cartpole": 50}

func noiseTable(ctx context.Context, s tableStudy) ([][]string, error) {
	o, err := s.rs3(200)
	if err != nil {
		return nil, err
	}
	rows := [][]string{{"system", "noise variance", "mean", "VaR", "CVaR", "succeeded", "published mean, VaR, CVaR"}}
	for _, c := range []struct {
		system    string
		variance  float64
		published string
	}{
		{"pendulum", 0.3, "169.2, 170.3, 170.7"},
		{"pendulum", 1, "172.0, 175.9, 177.6"},
		{"pendulum", 2, "177.0, 185.1, 189.3"},
		{"pendulum", 3, "183.1, 196.1, 203.7"},
		{"cartpole", 0.3, "291.0, 291.9, 292.3"},
		{"cartpole", 1, "299.3, 302.5, 304.2"},
		{"cartpole", 2, "311.9, 320.1, 326.9"},
	} {
		noise := map[string]float64{"noise": math.Sqrt(c.variance)}
		sys, err := systemVariant(c.system, noise, func(_ *system.Definition, s *mpc.Settings) {
			s.Horizon = noiseHorizons[c.system]
		})
		if err != nil {
			return nil, err
		}
		r, err := mpc.Run(ctx, sys, o)
		if err != nil {
			return nil, err
		}
		tail := sampling.CVaR{Level: mpc.TailLevel}
		rows = append(rows, []string{
			c.system, fmt.Sprint(c.variance), costCell(r),
			bootstrapCell(r, r.VaR, tail.VaR), bootstrapCell(r, r.CVaR, tail.Of), successesCell(r), c.published,
		})
	}
	return rows, nil
}

// bootstrapCell adds a percentile bootstrap interval to a statistic of the trials' costs.
func bootstrapCell(r *mpc.Result, value float64, statistic func([]float64) float64) string {
	const resamples = 2000
	random := rng.New(r.Seed, "bootstrap")
	costs, replicas := make([]float64, len(r.Outcomes)), make([]float64, resamples)
	for i := range replicas {
		for j := range costs {
			costs[j] = r.Outcomes[random.IntN(len(costs))].Cost
		}
		replicas[i] = statistic(costs)
	}
	slices.Sort(replicas)
	at := func(p float64) string { return significant(stat.Quantile(p, stat.Empirical, replicas, nil)) }
	return fmt.Sprintf("%s (%s–%s)", significant(value), at((1-mpc.Confidence)/2), at((1+mpc.Confidence)/2))
}

// An unknownParameter is a constant of a system that the controller knows only by a prior.
type unknownParameter struct {
	system, name   string
	truth          float64
	mean, variance float64 // of the prior, a normal folded at 0.01
	observationStd float64
	edit           systemEdit
}

var unknownParameters = []unknownParameter{
	{"pendulum", "mass", 2, 5, 4, 1, func(d *system.Definition, _ *mpc.Settings) {
		d.Task.Start, d.Start = nil, map[string]string{"angle": "normal(pi, sqrt(0.1))", "rate": "normal(0, sqrt(0.1))"}
	}},
	{"cartpole", "pole", 0.1, 5, 5, 0.1, func(*system.Definition, *mpc.Settings) {}},
	{"quadcopter", "drag", 0.1, 0.5, 0.5, 0.1, func(d *system.Definition, s *mpc.Settings) {
		hopTask(s, "0.01 * (thrust^2 + roll_push^2 + pitch_push^2 + yaw_push^2)")
		d.Task.Start["pz"], d.Start["pz"], s.Task.Constraints = 0, "0", nil
	}},
}

// systems returns the plant, a model that holds the prior, and a model that takes the prior's mean for the truth.
func (p unknownParameter) systems() (plant, learning, fixed *system.System, err error) {
	if plant, err = systemVariant(p.system, map[string]float64{p.name: p.truth}, p.edit); err != nil {
		return nil, nil, nil, err
	}
	d := plant.Definition
	d.Constants = maps.Clone(d.Constants)
	delete(d.Constants, p.name)
	d.Parameters = map[string]string{p.name: fmt.Sprintf("0.01 + abs(normal(%v - 0.01, sqrt(%v)))", p.mean, p.variance)}
	if learning, err = system.New(d); err != nil {
		return nil, nil, nil, err
	}
	fixed, err = plant.With(map[string]float64{p.name: p.mean})
	return plant, learning, fixed, err
}

func unknownParameterTable(ctx context.Context, s tableStudy) ([][]string, error) {
	o, err := s.rs3(20)
	if err != nil {
		return nil, err
	}
	rows := [][]string{{"system", "parameter", "prior", "estimate", "cost", "cost without learning", "succeeded"}}
	for _, p := range unknownParameters {
		plant, learning, fixed, err := p.systems()
		if err != nil {
			return nil, err
		}
		o.Observation = map[string]float64{}
		for _, name := range plant.States {
			o.Observation[name] = p.observationStd
		}
		var results []*mpc.Result
		for _, o.Model = range []*system.System{learning, fixed} {
			r, err := mpc.Run(ctx, plant, o)
			if err != nil {
				return nil, err
			}
			results = append(results, r)
		}
		rows = append(rows, []string{
			p.system, fmt.Sprint(p.name, " = ", p.truth), fmt.Sprintf("N(%v, %v)", p.mean, p.variance),
			estimateCell(results[0], p.name), costCell(results[0]), costCell(results[1]), successesCell(results...),
		})
	}
	return rows, nil
}

func estimateCell(r *mpc.Result, name string) string {
	var estimates []float64
	for _, trial := range r.Outcomes {
		estimates = append(estimates, trial.Estimates[name].Mean)
	}
	mean, std := stat.MeanStdDev(estimates, nil)
	return fmt.Sprintf("%.3f ± %.3f", mean, mpc.Margin(std, max(len(estimates), 2)))
}

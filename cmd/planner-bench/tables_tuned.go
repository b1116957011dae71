package main

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

// A tunedTask is a system on which the comparedShapes are tuned alike and then measured.
type tunedTask struct {
	system    string
	constants map[string]float64
	// options is the base of every cell, which sets its own weighting, family, trials and seed.
	options mpc.Options
	// At effort 1, budget settings are each tried on tuningTrials, and the best is measured on trials.
	budget, tuningTrials, trials int
	// published holds the mean costs of the comparedShapes, for each of tableFamilies.
	published []string
}

var tableFamilies = []sampling.Kind{sampling.Gaussian, sampling.Mixture, sampling.Stein}

// asPublished leaves out the check of the averaged plan, which the published methods do not have.
var asPublished = mpc.Options{Method: sampling.Method{Samples: 256, Unchecked: true}}

// familyTasks holds the systems of table 4.1. A file adds its own from init.
var familyTasks = []tunedTask{
	{system: "planar", options: asPublished, budget: 18, tuningTrials: 4, trials: 100, published: []string{
		"30024, 34618, 28715",
		"39314, 53385, 31369",
		"38225, 38848, 33325",
	}},
	{system: "quadcopter", options: asPublished, budget: 18, tuningTrials: 4, trials: 100, published: []string{
		"15266, 15757, 14673",
		"22146, 17654, 16431",
		"29238, 21065, 15976",
	}},
}

func init() {
	publishedTables["3.4"] = publishedTable{"Table 3.4: a point mass and one obstacle", pointMassTable}
	publishedTables["4.1"] = publishedTable{"Table 4.1: methods and policy families", familyTable}
}

func pointMassTable(ctx context.Context, s tableStudy) ([][]string, error) {
	return s.tunedTable(ctx, tunedTask{
		system: "pointmass", constants: map[string]float64{"noise": 0}, options: asPublished,
		budget: 36, tuningTrials: 2, trials: 100,
		published: []string{"329.0, 273.4, 272.5"},
	})
}

func familyTable(ctx context.Context, s tableStudy) ([][]string, error) {
	leftOut := func(task tunedTask) bool { return s.systems != nil && !slices.Contains(s.systems, task.system) }
	return s.tunedTable(ctx, slices.DeleteFunc(slices.Clone(familyTasks), leftOut)...)
}

func (s tableStudy) tunedTable(ctx context.Context, tasks ...tunedTask) ([][]string, error) {
	rows := [][]string{{
		"system", "family", "MPPI less Tsallis", "CEM less Tsallis", "Tsallis", "succeeded", "published costs",
	}}
	for _, task := range tasks {
		more, err := s.tunedRows(ctx, task)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return rows, nil
}

func (s tableStudy) tunedRows(ctx context.Context, task tunedTask) (rows [][]string, err error) {
	sys, err := system.Open(task.system)
	if err != nil {
		return nil, err
	}
	defer func() { _ = sys.Close() }() // the rows do not depend on it
	plant, err := sys.With(task.constants)
	if err != nil {
		return nil, err
	}
	for f, published := range task.published {
		results := make([]*mpc.Result, len(comparedShapes))
		for m, method := range comparedShapes {
			o := task.options
			o.Method.Weighting, o.Method.Family = method.shape, tableFamilies[f]
			o.Trials, o.Seed = s.scaled(task.trials), s.seed
			if o, err = mpc.Tune(ctx, plant, o, s.scaled(task.budget), task.tuningTrials); err != nil {
				return nil, err
			}
			if results[m], err = mpc.Run(ctx, plant, o); err != nil {
				return nil, err
			}
		}
		mppi, cem, tsallis := results[0], results[1], results[2]
		rows = append(rows, []string{
			task.system, string(tableFamilies[f]), differenceCell(mppi, tsallis), differenceCell(cem, tsallis),
			costCell(tsallis), successesCell(results...), published,
		})
	}
	return rows, nil
}

// differenceCell gives the mean and the interval of the differences in cost between trials that met the same noise.
// It is empty where a trial that diverged leaves them unpaired.
func differenceCell(r, base *mpc.Result) string {
	if r.Diverged+base.Diverged > 0 {
		return ""
	}
	differences := make([]float64, r.Trials)
	for i := range differences {
		differences[i] = r.Outcomes[i].Cost - base.Outcomes[i].Cost
	}
	mean, std := stat.MeanStdDev(differences, nil)
	return fmt.Sprintf("%+.*f ± %.[1]*[3]f", decimals(r.Cost), mean, mpc.Margin(std, r.Trials))
}

package main

import (
	"context"
	"fmt"

	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/sampling/opinion"
)

func init() {
	publishedTables["opinion"] = publishedTable{"Figures 4.15 to 4.17: steering opinions", opinionTable}
}

// opinionTable gives each policy's cost and, in brackets, the crowd's distance from the target early on.
func opinionTable(ctx context.Context, s tableStudy) ([][]string, error) {
	const early = 30 // steps
	header := []string{"task", "active"}
	for _, policy := range opinion.Policies {
		header = append(header, string(policy))
	}
	rows := [][]string{append(header, "arrived")}
	trials := s.scaled(3)
	o := opinion.Options{Method: sampling.Method{Unchecked: true}, Trials: trials, Paths: trials, Seed: s.seed}
	for _, o.Task = range []opinion.Task{opinion.Steer, opinion.Unify} {
		for _, o.Active = range []float64{0.25, 0.1} {
			row := []string{string(o.Task), fmt.Sprint(o.Active)}
			var results []*mpc.Result
			for _, o.Policy = range opinion.Policies {
				r, err := opinion.Run(ctx, o)
				if err != nil {
					return nil, err
				}
				results = append(results, r)
				row = append(row, fmt.Sprintf("%s (%s)", costCell(r), meanDistance(o.Task, r, early)))
			}
			rows = append(rows, append(row, successesCell(results...)))
		}
	}
	return rows, nil
}

func meanDistance(task opinion.Task, r *mpc.Result, t int) string {
	total := 0.0
	for run := range r.Trials {
		total += task.Distance(r.Paths, run, t)
	}
	return fmt.Sprintf("%.2f", total/float64(r.Trials))
}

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

func opinionTable(ctx context.Context, s tableStudy) ([][]string, error) {
	rows := [][]string{{"task", "active", "policy", "cost", "distance at step 10", "at 30", "at 150", "arrived"}}
	for _, task := range []opinion.Task{opinion.Steer, opinion.Unify} {
		for _, active := range []float64{0.25, 0.1} {
			for _, policy := range opinion.Policies {
				trials := s.scaled(3)
				r, err := opinion.Run(ctx, opinion.Options{
					Task: task, Active: active, Policy: policy, Method: sampling.Method{Unchecked: true}, Trials: trials, Paths: trials, Seed: s.seed,
				})
				if err != nil {
					return nil, err
				}
				rows = append(rows, []string{
					string(task), fmt.Sprint(active), string(policy), costCell(r),
					meanDistance(task, r, 10), meanDistance(task, r, 30), meanDistance(task, r, 150), successCount(r),
				})
			}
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

func successCount(r *mpc.Result) string {
	return fmt.Sprintf("%.0f of %d", r.SuccessRate*float64(r.Trials), r.Trials)
}

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/system"
)

// solveTask is one row of the comparison with SciPy.
type solveTask struct {
	name, system string
	runs         int
	feedback     bool
	// edit changes the system's task. Unless peerReads it too, the peer solves the task as it was.
	edit      func(p *problem.Problem)
	peerReads bool
	csv       bool
	flags     []string
	env       []string
}

func (s *speedStudy) solveTasks() []solveTask {
	quadrotor := func(t solveTask) solveTask {
		t.system, t.runs = "quadrotor", cmp.Or(t.runs, 2500)
		return t
	}
	return []solveTask{
		quadrotor(solveTask{name: "quadrotor"}),
		quadrotor(solveTask{name: "`residual`", flags: []string{"--estimator", "residual"}}),
		quadrotor(solveTask{name: "`direct`", flags: []string{"--estimator", "direct"}}),
		quadrotor(solveTask{name: "feedback log", feedback: true}),
		quadrotor(solveTask{name: "AVX2 alone", env: []string{"PLANNER_SIMD=avx2"}}),
		quadrotor(solveTask{name: "CSV input", csv: true}),
		quadrotor(solveTask{name: "300 runs", runs: 300, flags: []string{"--delta", "0.1"}}),
		quadrotor(solveTask{name: "10,000 runs", runs: 10_000}),
		quadrotor(solveTask{name: "200-sided polygon", edit: manySided, peerReads: true}),
		quadrotor(solveTask{name: "expression regions", edit: byExpressions, peerReads: true}),
		quadrotor(solveTask{name: "five constraints", edit: fiveConstraints, peerReads: true}),
		quadrotor(solveTask{name: "state cost", edit: stateCost}),
		{name: "crane, 120 steps", system: "crane", runs: 2500, edit: settledCrane, peerReads: true},
		{name: "rover, varying noise", system: "rover", runs: 2500, edit: noObstacles, peerReads: true},
		{name: "fermenter, nonlinear", system: "fermenter", runs: 2500},
		{name: "chain, 26 states", system: s.path("chain.yaml"), runs: 2500},
	}
}

func manySided(p *problem.Problem) {
	c := &p.Constraints[0]
	c.Avoid, c.BetweenSteps = []problem.Region{flower([2]float64{6, 4}, 1.5, 0, 200)}, nil
}

func byExpressions(p *problem.Problem) {
	c := &p.Constraints[0]
	c.Avoid = []problem.Region{{Expr: "(px - 6)^2 + 2*(py - 4)^2 < 3"}, {Expr: "abs(px - 2) < 0.5 && py > 6"}}
	c.Stay, c.BetweenSteps = []problem.Region{{Expr: "hypot(vx, vy) < 3.5"}}, nil
}

func fiveConstraints(p *problem.Problem) {
	for i, limit := range []string{"abs(vx) < 2.8", "abs(vy) < 2.8", "px < 12.5", "py < 12.5"} {
		c := problem.Constraint{Name: fmt.Sprint("limit ", i), Delta: 0.1, Stay: []problem.Region{{Expr: limit}}}
		p.Constraints = append(p.Constraints, c)
	}
}

func stateCost(p *problem.Problem) { p.Cost.Running += " + 0.02*hypot(px - 10, py - 10)" }

func settledCrane(p *problem.Problem) {
	c := &p.Constraints[0]
	c.Stay, c.Reach = nil, []problem.Region{{Expr: "abs(position - 8) < 0.6 && abs(swing) < 0.05"}}
}

func noObstacles(p *problem.Problem) { p.Constraints[0].Avoid = nil }

func (s *speedStudy) solves(ctx context.Context) (races []race, _ error) {
	if _, err := s.write("chain.yaml", chain(26, 30)); err != nil {
		return nil, err
	}
	for i, t := range s.solveTasks() {
		ours, theirs, err := s.prepare(ctx, t, fmt.Sprint("task", i))
		if err != nil {
			return nil, err
		}
		bench := s.workbench
		bench.env = t.env
		solve := func(ctx context.Context) (usage, error) { return bench.call(ctx, nil, ours...) }
		peer := func(ctx context.Context) (usage, error) {
			seconds, err := s.peer(ctx, "solve_numpy.py", theirs...)
			return secondsSpent(seconds), err
		}
		races = append(races, race{t.name, solve, baseline{"SciPy", peer}})
	}
	return races, nil
}

// prepare writes a task's files, whose names start with stem, and returns the planner's arguments and the peer's.
func (s *speedStudy) prepare(ctx context.Context, t solveTask, stem string) (ours, theirs []string, err error) {
	sys, err := system.Open(t.system)
	if err != nil {
		return nil, nil, err
	}
	data, ourData := s.path(stem+".arrow"), s.path(stem+".arrow")
	if t.csv {
		ourData = s.path(stem + ".csv")
	}
	for _, out := range slices.Compact([]string{data, ourData}) {
		_, err := s.call(ctx, nil, "collect", "--system", t.system, "--runs", fmt.Sprint(t.runs),
			fmt.Sprint("--feedback=", t.feedback), "--out", out)
		if err != nil {
			return nil, nil, err
		}
	}
	edited, peers := sys.Task.Clone(), sys.Task
	if t.edit != nil {
		t.edit(edited)
	}
	if t.peerReads {
		peers = edited
	}
	ourTask, ourErr := s.writeProblem(stem+"-ours.yaml", edited)
	theirTask, theirErr := s.writeProblem(stem+"-theirs.yaml", peers)
	ours = append([]string{"solve", "--data", ourData, "--problem", ourTask}, t.flags...)
	theirs = []string{"--data", data, "--problem", theirTask, "--estimator", "direct", "--out", s.path("theirs.json")}
	return ours, theirs, errors.Join(ourErr, theirErr)
}

// agreement sets the cost of direct beside the peer's, for the same kernel.
func (s *speedStudy) agreement(ctx context.Context) ([][]string, error) {
	ours, theirs, err := s.prepare(ctx, solveTask{system: "quadrotor", runs: 2500}, "agreement")
	if err != nil {
		return nil, err
	}
	table := [][]string{{"`--sigma`", "`--lambda`", "cost of `direct`", "difference from SciPy"}}
	for _, pair := range [][2]string{{"1.5", "1e-7"}, {"0.5", "1e-4"}} {
		kernel := []string{"--estimator", "direct", "--sigma", pair[0], "--lambda", pair[1]}
		var own, other policy.Mixed
		if _, err := s.call(ctx, &own, slices.Concat(ours, kernel)...); err != nil {
			return nil, err
		}
		if _, err := s.peer(ctx, "solve_numpy.py", slices.Concat(theirs, kernel)...); err != nil {
			return nil, err
		}
		text, err := os.ReadFile(s.path("theirs.json"))
		if err == nil {
			err = json.Unmarshal(text, &other)
		}
		if err != nil {
			return nil, err
		}
		gap := math.Abs(own.Cost - other.Cost)
		table = append(table, []string{pair[0], pair[1], fmt.Sprintf("%.6f", own.Cost), fmt.Sprintf("%.1e", gap)})
	}
	return table, nil
}

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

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
		quadrotor(solveTask{name: "quadrotor, `auto`"}),
		quadrotor(solveTask{name: "`residual`", flags: []string{"--estimator", "residual"}}),
		quadrotor(solveTask{name: "`direct`", flags: []string{"--estimator", "direct"}}),
		quadrotor(solveTask{name: "feedback log", feedback: true}),
		quadrotor(solveTask{name: "AVX2 alone", env: []string{"PLANNER_SIMD=avx2"}}),
		quadrotor(solveTask{name: "CSV input", csv: true}),
		quadrotor(solveTask{name: "small log", runs: 300, flags: []string{"--delta", "0.1"}}),
		quadrotor(solveTask{name: "large log", runs: 10_000}),
		quadrotor(solveTask{name: "200-sided polygon, between steps", edit: manySided, peerReads: true}),
		quadrotor(solveTask{name: "expression regions, between steps", edit: byExpressions, peerReads: true}),
		quadrotor(solveTask{name: "five constraints", edit: fiveConstraints, peerReads: true}),
		quadrotor(solveTask{name: "state cost", edit: func(p *problem.Problem) { p.Cost.Running += " + 0.02*hypot(px - 10, py - 10)" }}),
		{name: "crane, 120 steps", system: "crane", runs: 2500, peerReads: true, edit: func(p *problem.Problem) {
			p.Constraints[0].Stay, p.Constraints[0].Reach = nil, []problem.Region{{Expr: "abs(position - 8) < 0.6 && abs(swing) < 0.05"}}
		}},
		{name: "rover, sharply varying noise", system: "rover", runs: 2500, peerReads: true, edit: func(p *problem.Problem) { p.Constraints[0].Avoid = nil }},
		{name: "fermenter, strongly nonlinear", system: "fermenter", runs: 2500},
		{name: "chain, 26 states", system: s.path("chain.yaml"), runs: 2500},
	}
}

func manySided(p *problem.Problem) {
	round := &problem.Polygon{Axes: [2]string{"px", "py"}, Vertices: make([][2]float64, 200)}
	for i := range round.Vertices {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / 200)
		round.Vertices[i] = [2]float64{6 + 1.5*cos, 4 + 1.5*sin}
	}
	p.Constraints[0].Avoid, p.Constraints[0].BetweenSteps = []problem.Region{{Polygon: round}}, nil
}

func byExpressions(p *problem.Problem) {
	c := &p.Constraints[0]
	c.Avoid, c.BetweenSteps = []problem.Region{{Expr: "(px - 6)^2 + 2*(py - 4)^2 < 3"}, {Expr: "abs(px - 2) < 0.5 && py > 6"}}, nil
	c.Stay = []problem.Region{{Expr: "hypot(vx, vy) < 3.5"}}
}

func fiveConstraints(p *problem.Problem) {
	for i, limit := range []string{"abs(vx) < 2.8", "abs(vy) < 2.8", "px < 12.5", "py < 12.5"} {
		p.Constraints = append(p.Constraints, problem.Constraint{Name: fmt.Sprint("limit ", i), Delta: 0.1, Stay: []problem.Region{{Expr: limit}}})
	}
}

// chain returns a system of 13 carts joined by springs, with an unknown load, pulled from the front.
func chain() string {
	const carts = 13
	var states, start, next []string
	for i := range carts {
		pull := "u"
		if i > 0 {
			pull = fmt.Sprintf("4*(p%d - p%d) + v%[1]d - v%[2]d", i-1, i)
		}
		if i < carts-1 {
			pull += fmt.Sprintf(" + 4*(p%d - p%d) + v%[1]d - v%[2]d", i+1, i)
		}
		states, start = append(states, fmt.Sprintf("p%d, v%[1]d", i)), append(start, fmt.Sprintf("p%d: 'normal(0, 0.05)'", i))
		next = append(next, fmt.Sprintf("p%d: p%[1]d + 0.15*v%[1]d, v%[1]d: 'v%[1]d + 0.15*(%s)/load + normal(0, 0.01)'", i, pull))
	}
	return fmt.Sprintf(`{states: [%s], controls: [u], parameters: {load: "uniform(0.95, 1.05)"}, start: {%s}, next: {%s},
logging: {draws: {level: "uniform(0.5, 2)"}, controls: {u: "level + normal(0, 0.3)"}},
task: {horizon: 30, cost: {running: u^2}, constraints: [{name: far, delta: 0.05, reach: [expr: p0 > 2.2]}]}}`,
		strings.Join(states, ", "), strings.Join(start, ", "), strings.Join(next, ", "))
}

func (s *speedStudy) solves(ctx context.Context) (races []race, _ error) {
	if err := os.WriteFile(s.path("chain.yaml"), []byte(chain()), 0o600); err != nil {
		return nil, err
	}
	for i, t := range s.solveTasks() {
		ours, theirs, err := s.prepare(ctx, t, fmt.Sprint("task", i))
		if err != nil {
			return nil, err
		}
		bench := s.workbench
		bench.env = t.env
		races = append(races, race{fmt.Sprintf("%s, %d runs", t.name, t.runs), func(ctx context.Context) (usage, error) { return bench.call(ctx, nil, ours...) },
			baseline{"SciPy `direct`", func(ctx context.Context) (usage, error) {
				seconds, err := s.peer(ctx, "solve_numpy.py", theirs...)
				return secondsSpent(seconds), err
			}}})
	}
	return races, nil
}

// prepare writes a task's log and problems to files that start with stem, and returns the planner's arguments and the peer's.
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
		if _, err := s.call(ctx, nil, "collect", "--system", t.system, "--runs", fmt.Sprint(t.runs), fmt.Sprint("--feedback=", t.feedback), "--out", out); err != nil {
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
	for name, p := range map[string]*problem.Problem{"-ours.yaml": edited, "-theirs.yaml": peers} {
		text, err := p.YAML()
		if err == nil {
			err = os.WriteFile(s.path(stem+name), []byte(text), 0o600)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return append([]string{"solve", "--data", ourData, "--problem", s.path(stem + "-ours.yaml")}, t.flags...),
		[]string{"--data", data, "--problem", s.path(stem + "-theirs.yaml"), "--estimator", "direct", "--out", s.path("theirs.json")}, nil
}

// agreement sets the cost of direct beside the peer's, for the same kernel.
func (s *speedStudy) agreement(ctx context.Context) ([][]string, error) {
	ours, theirs, err := s.prepare(ctx, solveTask{system: "quadrotor", runs: 2500}, "agreement")
	if err != nil {
		return nil, err
	}
	table := [][]string{{"`--sigma`", "`--lambda`", "cost of `direct`", "difference from SciPy"}}
	for _, kernel := range [][]string{{"--sigma", "1.5", "--lambda", "1e-7"}, {"--sigma", "0.5", "--lambda", "1e-4"}} {
		var own, other policy.Mixed
		if _, err := s.call(ctx, &own, slices.Concat(ours, kernel, []string{"--estimator", "direct"})...); err != nil {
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
		table = append(table, []string{kernel[1], kernel[3], fmt.Sprintf("%.6f", own.Cost), fmt.Sprintf("%.1e", math.Abs(own.Cost-other.Cost))})
	}
	return table, nil
}

package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"example.com/planner/problem"
	"example.com/planner/system"
)

// chain returns a system of carts joined by springs, with an unknown load, pulled from the front.
// Over a long horizon, each cart is also tied to its place.
func chain(states, horizon int) string {
	const shortHorizon = 30
	var names, start, next []string
	for i := range states / 2 {
		pull := "u"
		if i > 0 {
			pull = fmt.Sprintf("4*(p%d - p%d) + v%[1]d - v%[2]d", i-1, i)
		}
		if i < states/2-1 {
			pull += fmt.Sprintf(" + 4*(p%d - p%d) + v%[1]d - v%[2]d", i+1, i)
		}
		if horizon > shortHorizon {
			pull += fmt.Sprintf(" - 0.25*p%d - v%[1]d", i)
		}
		names = append(names, fmt.Sprintf("p%d, v%[1]d", i))
		start = append(start, fmt.Sprintf("p%d: 'normal(0, 0.05)'", i))
		next = append(next,
			fmt.Sprintf("p%d: p%[1]d + 0.15*v%[1]d, v%[1]d: 'v%[1]d + 0.15*(%s)/load + normal(0, 0.01)'", i, pull))
	}
	return fmt.Sprintf(`{states: [%s], controls: [u], parameters: {load: "uniform(0.95, 1.05)"}, start: {%s}, next: {%s},
logging: {draws: {level: "uniform(0.5, 2)"}, controls: {u: "level + normal(0, 0.3)"}},
task: {horizon: %d, cost: {running: u^2}, constraints: [{name: far, delta: 0.05, reach: [expr: p0 > 2.2]}]}}`,
		strings.Join(names, ", "), strings.Join(start, ", "), strings.Join(next, ", "), horizon)
}

// flower returns a polygon in the quadrotor's plane, whose radius swings by a share of itself seven times around.
func flower(centre [2]float64, radius, swing float64, vertices int) problem.Region {
	const petals, grain = 7, 1e7
	shape := &problem.Polygon{Axes: [2]string{"px", "py"}}
	for i := range vertices {
		angle := 2 * math.Pi * float64(i) / float64(vertices)
		r := radius * (1 + swing*math.Sin(petals*angle))
		x, y := centre[0]+r*math.Cos(angle), centre[1]+r*math.Sin(angle)
		shape.Vertices = append(shape.Vertices, [2]float64{math.Round(x*grain) / grain, math.Round(y*grain) / grain})
	}
	return problem.Region{Polygon: shape}
}

// A series is one command on inputs of growing size.
type series struct {
	name  string
	sizes []int
	// prepare writes the inputs of a size, and returns the command's arguments. The log's path comes last.
	prepare func(ctx context.Context, size int) ([]string, error)
}

// growth times each series, and sets each size's time against the first's.
func (f *scaleFlags) growth(ctx context.Context) ([][]string, error) {
	const runs, longRuns, steps, longStates = 1000, 200, 30, 6
	wide := func(command ...string) func(context.Context, int) ([]string, error) {
		return func(ctx context.Context, states int) ([]string, error) {
			return f.onChain(ctx, states, steps, runs, command)
		}
	}
	long := func(ctx context.Context, steps int) ([]string, error) {
		return f.onChain(ctx, longStates, steps, longRuns, []string{"solve"})
	}
	table := [][]string{{"job", "size", "seconds", "times the first", "MiB", "log, MiB"}}
	for _, s := range []series{
		{"`solve`, states", []int{10, 100, 200, 400}, wide("solve")},
		{"`solve`, steps", []int{1000, 10_000}, long},
		{"`--refine`, states", []int{10, 100}, wide("solve", "--refine")},
		{"`reach`, states", []int{10, 100}, wide("reach", "--points", f.path("origin.csv"))},
		{"`solve`, polygons", []int{4, 40}, f.amongPolygons},
	} {
		rows, err := f.timeSeries(ctx, s)
		if err != nil {
			return nil, err
		}
		table = append(table, rows...)
	}
	return table, nil
}

func (f *scaleFlags) timeSeries(ctx context.Context, s series) (rows [][]string, _ error) {
	const turns = 2
	var first usage
	for i, size := range s.sizes {
		args, err := s.prepare(ctx, size)
		if err != nil {
			return nil, err
		}
		log, err := os.Stat(args[len(args)-1])
		if err != nil {
			return nil, err
		}
		spent, err := fastest(ctx, turns, func(ctx context.Context) (usage, error) { return f.call(ctx, nil, args...) })
		if err != nil {
			return nil, err
		}
		if i == 0 {
			first = spent
		}
		rows = append(rows, []string{
			s.name, fmt.Sprint(size), fmt.Sprintf("%.2f", spent.wall.Seconds()),
			ratioText(spent.wall.Seconds() / first.wall.Seconds()), fmt.Sprint(spent.mebibytes), fmt.Sprint(log.Size() >> 20),
		})
	}
	return rows, nil
}

// onChain collects a chain's log for a command, and writes its resting state as origin.csv.
func (f *scaleFlags) onChain(ctx context.Context, states, steps, runs int, command []string) ([]string, error) {
	path, err := f.write("chain.yaml", chain(states, steps))
	if err != nil {
		return nil, err
	}
	s, err := system.Open(path)
	if err != nil {
		return nil, err
	}
	origin := strings.Join(s.Task.States, ",") + "\n0" + strings.Repeat(",0", states-1) + "\n"
	if _, err := f.write("origin.csv", origin); err != nil {
		return nil, err
	}
	log := f.path("chain.arrow")
	_, err = f.call(ctx, nil, "collect", "--system", path, "--runs", fmt.Sprint(runs), "--out", log)
	return slices.Concat(command, []string{"--data", log}), err
}

// amongPolygons sets the quadrotor's task among obstacles that are not convex, in rows beside its way.
func (f *scaleFlags) amongPolygons(ctx context.Context, count int) ([]string, error) {
	const radius, swing, perRow = 0.2, 0.3, 4
	s, err := system.Open("quadrotor")
	if err != nil {
		return nil, err
	}
	c := &s.Task.Constraints[0]
	c.Avoid, c.BetweenSteps = nil, nil
	for i := range count {
		along, aside := 2+1.5*float64(i%perRow), 2+0.6*float64(i/perRow)
		c.Avoid = append(c.Avoid, flower([2]float64{along + aside, along}, radius, swing, problem.MaxVertices))
	}
	path, err := f.writeProblem("polygons.yaml", s.Task)
	if err != nil {
		return nil, err
	}
	log, err := f.log(ctx, 2500, 0)
	return []string{"solve", "--problem", path, "--data", log}, err
}

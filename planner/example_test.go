package planner_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"

	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Fit a log once, and plan for several levels of risk.
func Example() {
	ctx := context.Background()
	quadrotor, err := system.Open("quadrotor")
	if err != nil {
		log.Fatal(err)
	}
	runs, err := quadrotor.Collect(ctx, system.CollectOptions{Runs: 1000})
	if err != nil {
		log.Fatal(err)
	}
	model, err := planner.Fit(ctx, runs, planner.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, delta := range []float64{0.2, 0.001} {
		result, err := model.Plan(ctx, quadrotor.Task.WithDelta(delta))
		if refusal, declined := errors.AsType[*planner.InfeasibleError](err); declined {
			fmt.Printf("delta %g takes at least %d runs\n", delta, refusal.RunsNeeded)
		} else if err != nil {
			log.Fatal(err)
		} else {
			fmt.Printf("delta %g: risk at most %.2f\n", delta, *result.Policy.Constraints[0].RiskBound)
		}
	}
	// Output:
	// delta 0.2: risk at most 0.20
	// delta 0.001 takes at least 4603 runs
}

// Plan anew at every step, from the latest reading and the rest of the last plan.
func ExampleModel_Plan() {
	ctx := context.Background()
	sled, err := system.Parse([]byte(`
states: [x]
controls: [u]
bounds: {u: [0, 2]}
start: {x: "uniform(-1, 1)"}
next: {x: "x + u + normal(0, 0.1)"}
task:
  horizon: 5
  cost: {running: u^2}
  constraints: [{delta: 0.1, reach: [expr: x > 4]}]`))
	if err != nil {
		log.Fatal(err)
	}
	runs, err := sled.Collect(ctx, system.CollectOptions{Runs: 500})
	if err != nil {
		log.Fatal(err)
	}
	model, err := planner.FitFor(ctx, runs, sled.Task, planner.Options{Refine: true})
	if err != nil {
		log.Fatal(err)
	}
	x, task := 0.0, sled.Task.Clone()
	for _, gust := range []float64{0, -0.6, 0, 0, 0} {
		task.Start = map[string]float64{"x": x}
		result, err := model.Plan(ctx, task)
		if err != nil {
			log.Fatal(err)
		}
		plan := result.Policy.Sample(rand.New(rand.NewPCG(1, uint64(task.Horizon))))
		x += plan[0][0] + gust
		task.Horizon--
		model, err = model.With(func(o *planner.Options) { o.Warm = plan[1:] })
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("past the mark, despite the gust:", x > 4 && x < 4.4)
	// Output: past the mark, despite the gust: true
}

// Find a feedback law from single steps, by dynamic programming.
func ExampleSolve() {
	r := rand.New(rand.NewPCG(1, 2))
	steps := trajectory.NewSet([]string{"x"}, []string{"u"}, 2000, 1)
	for i := range steps.Len() {
		x, u := 4*r.Float64()-2, float64(r.IntN(3)-1)
		steps.State(0, 0)[i], steps.Control(0, 0)[i], steps.State(1, 0)[i] = x, u, x+u+0.1*r.NormFloat64()
	}
	p := &problem.Problem{
		States: []string{"x"}, Controls: []string{"u"}, Start: map[string]float64{"x": 1}, Horizon: 3,
		Cost: problem.Cost{Running: "x^2", Terminal: "x^2"},
	}
	result, err := planner.Solve(context.Background(), steps, p, planner.Options{DP: &planner.DPOptions{Rounds: 2}})
	if err != nil {
		log.Fatal(err)
	}
	run := result.Policy.Start(r)
	for _, x := range []float64{1, 0.1} {
		u, err := run.Act([]float64{x})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("at", x, "apply", u)
	}
	// Output:
	// at 1 apply [-1]
	// at 0.1 apply [0]
}

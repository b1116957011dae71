package report_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"example.com/planner/planner"
	"example.com/planner/report"
	"example.com/planner/system"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleSolve() {
	ctx, rover := context.Background(), must(system.Open("rover"))
	runs := must(rover.Collect(ctx, system.CollectOptions{Runs: 500}))
	p := rover.Task.WithDelta(0.2)
	model := must(planner.FitFor(ctx, runs, p, planner.Options{}))

	page := must(report.Solve(ctx, model, must(model.Plan(ctx, p))))
	for _, figure := range page.Figures {
		fmt.Println(figure.Name)
	}
	if err := page.WriteHTML(io.Discard); err != nil {
		log.Fatal(err)
	}
	// Output:
	// paths
	// states
	// controls
	// candidates
	// cost-against-delta
	// backtest
}

package replay

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Endings says why the runs that stop before a problem's horizon did so.
type Endings struct {
	// Short counts those runs, apart from the ones whose logging was cut. Unexplained lists those of them
	// whose last step neither broke a constraint nor met the goal: they may have crashed.
	Short       int
	Unexplained []int
	// AtGoal says that runs end when they meet the goal, so that a replay does too.
	AtGoal bool
}

// FindEndings reads how runs end.
// A crash in plain view needs no more care: replays that go the same way will meet it again.
func FindEndings(ctx context.Context, p *problem.Problem, runs *trajectory.Set) (e Endings, err error) {
	steps := min(p.Horizon, runs.Steps)
	isShort := func(run int) bool { return runs.Length(run) < steps && !runs.IsCut(run) }
	for run := range runs.Len() {
		if isShort(run) {
			e.Short++
		}
	}
	if e.Short == 0 {
		return e, nil
	}
	fails, stops, err := stages(ctx, p, runs, steps)
	if err != nil {
		return e, err
	}
	var ended []int // the runs that met the goal early and ended there
	went := 0       // and those that went on
	for run := range runs.Len() {
		last := min(runs.Length(run), steps) - 1
		switch {
		case last > 0 && stops[last-1][run] == 1:
			went++
		case !isShort(run):
		case last >= 0 && stops[last][run] == 1:
			ended = append(ended, run)
		case last < 0 || fails[last][run] == 0:
			e.Unexplained = append(e.Unexplained, run)
		}
	}
	const fewest, usually = 3, 4
	e.AtGoal = len(ended) >= fewest && len(ended) >= usually*went
	if !e.AtGoal { // then the goal is not why they ended
		e.Unexplained = append(e.Unexplained, ended...)
	}
	return e, nil
}

// stages returns, by step and run, whether the step broke a constraint, and whether the goal has been met.
func stages(
	ctx context.Context, p *problem.Problem, runs *trajectory.Set, steps int,
) (fails, stops [][]float64, err error) {
	const axes = vexpr.PerStep | vexpr.PerLane
	g, n := vexpr.NewGraph(), runs.Len()
	x, next, u := g.Inputs(len(p.States), axes), g.Inputs(len(p.States), axes), g.Inputs(len(p.Controls), axes)
	w, nextW := g.Inputs(len(runs.ExogenousNames), axes), g.Inputs(len(runs.ExogenousNames), axes)

	// A region that reads a signal which the log lacks can explain nothing.
	logged := p.Clone()
	logged.Exogenous, logged.Cost = runs.ExogenousNames, problem.Cost{}
	logged.Constraints = slices.DeleteFunc(logged.Constraints, func(c problem.Constraint) bool {
		alone := &problem.Problem{States: p.States, Controls: p.Controls, Exogenous: p.Exogenous}
		alone.Constraints = []problem.Constraint{c}
		return slices.ContainsFunc(p.Exogenous, func(name string) bool {
			return !slices.Contains(runs.ExogenousNames, name) && score.Reads(alone, name)
		})
	})
	scorer := score.New(g, logged)
	scorer.Exogenous, scorer.NextExogenous, scorer.StopAtGoal = w, nextW, true
	stage := scorer.Emit(p.Horizon, x, u, next).Stage
	outputs := []vexpr.Output{g.Trace(g.Any(stage.Fails...)), g.Trace(stage.Stops)}

	program := vexpr.Compile[float64](g)
	job, results := program.NewJob(1, n, steps), make([]float64, 2*steps*n)
	bind := func(inputs []node, values []float64, step int) {
		job.BindAll(inputs, vexpr.View[float64]{Data: values[step*len(inputs)*n:], StepStride: len(inputs) * n}, n)
	}
	bind(x, runs.X, 0)
	bind(next, runs.X, 1)
	bind(u, runs.U, 0)
	bind(w, runs.W, 0)
	bind(nextW, runs.W, 1)
	job.ReceiveAll(outputs, vexpr.View[float64]{Data: results, StepStride: n}, steps*n)
	rows := slices.Collect(slices.Chunk(results, n))
	return rows[:steps], rows[steps:], program.Run(ctx, job)
}

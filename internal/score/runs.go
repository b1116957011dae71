package score

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/spell"
	"example.com/planner/internal/vexpr"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Scores holds a cost for each run, and Fails[constraint][run] as 0 or 1.
type Scores struct {
	Cost  []float64
	Fails [][]float64
}

// Runs scores recorded runs, over the problem's horizon or, without one, all their
// steps. Columns are found by name. A run that ends early fails every constraint, at a cost of NaN.
func Runs(ctx context.Context, p *problem.Problem, set *trajectory.Set) (*Scores, error) {
	steps, n := set.Steps, set.Len()
	if p.Horizon > steps {
		return nil, fmt.Errorf("the runs have at most %d steps, but the horizon is %d; shorten it or record longer runs", steps, p.Horizon)
	} else if p.Horizon > 0 {
		steps = p.Horizon
	}
	states, err := Columns("state", p.States, set.StateNames)
	if err != nil {
		return nil, err
	}
	controls, err := Columns("control", p.Controls, set.ControlNames)
	if err != nil {
		return nil, err
	}
	g := vexpr.NewGraph()
	const axes = vexpr.PerStep | vexpr.PerLane
	x, u, next := g.Inputs(len(states), axes), g.Inputs(len(controls), axes), g.Inputs(len(states), axes)
	result := Emit(g, p, steps, x, u, next)
	outputs := []vexpr.Output{g.Final(result.Cost)}
	for _, fails := range result.Fails {
		outputs = append(outputs, g.Final(fails))
	}
	program := vexpr.Compile[float64](g)
	job, stride := program.NewJob(1, n, steps), len(set.StateNames)*n
	for i, k := range states {
		job.Bind(x[i], vexpr.View[float64]{Data: set.X[k*n:], StepStride: stride})
		job.Bind(next[i], vexpr.View[float64]{Data: set.X[min(stride+k*n, len(set.X)):], StepStride: stride})
	}
	for i, k := range controls {
		job.Bind(u[i], vexpr.View[float64]{Data: set.U[min(k*n, len(set.U)):], StepStride: len(set.ControlNames) * n})
	}
	columns := make([][]float64, len(outputs))
	for i, out := range outputs {
		columns[i] = make([]float64, n)
		job.Receive(out, vexpr.View[float64]{Data: columns[i]})
	}
	if err := program.Run(ctx, job); err != nil {
		return nil, err
	}
	scores := &Scores{columns[0], columns[1:]}
	for run, length := range set.Lengths {
		if length < steps {
			scores.Cost[run] = math.NaN()
			for _, fails := range scores.Fails {
				fails[run] = 1
			}
		}
	}
	return scores, nil
}

// Columns returns the position of each wanted name among those available.
func Columns(kind string, wanted, available []string) ([]int, error) {
	at := make([]int, len(wanted))
	for i, name := range wanted {
		if at[i] = slices.Index(available, name); at[i] < 0 {
			return nil, spell.Unknown(kind, name, available)
		}
	}
	return at, nil
}

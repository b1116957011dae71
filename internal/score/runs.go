package score

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/spell"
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
	r, err := NewRecorded(p, set.StateNames, set.ControlNames, set.Steps)
	if err != nil {
		return nil, err
	}
	return r.Score(ctx, set)
}

// Recorded is Runs, compiled once for many sets of one shape. It is safe for concurrent use.
type Recorded struct {
	program    *vexpr.Program[float64]
	x, u, next []node
	outputs    []vexpr.Output // the cost, then the constraints
	steps      int
}

// NewRecorded prepares to score sets with the given names and Steps.
func NewRecorded(p *problem.Problem, stateNames, controlNames []string, steps int) (*Recorded, error) {
	if p.Horizon > steps {
		return nil, fmt.Errorf("the runs have at most %d steps, but the horizon is %d; shorten it or record longer runs", steps, p.Horizon)
	}
	_, stateErr := Columns("state", p.States, stateNames)
	_, controlErr := Columns("control", p.Controls, controlNames)
	if err := cmp.Or(stateErr, controlErr); err != nil {
		return nil, err
	}
	const axes = vexpr.PerStep | vexpr.PerLane
	g := vexpr.NewGraph()
	r := &Recorded{steps: cmp.Or(p.Horizon, steps)}
	r.x, r.u, r.next = g.Inputs(len(stateNames), axes), g.Inputs(len(controlNames), axes), g.Inputs(len(stateNames), axes)
	result := New(g, p).EmitNamed(r.steps, stateNames, controlNames, r.x, r.u, r.next)
	for _, n := range append([]node{result.Cost}, result.Fails...) {
		r.outputs = append(r.outputs, g.Final(n))
	}
	r.program = vexpr.Compile[float64](g)
	return r, nil
}

// Score scores one set.
func (r *Recorded) Score(ctx context.Context, set *trajectory.Set) (*Scores, error) {
	n := set.Len()
	job, stride := r.program.NewJob(1, n, r.steps), len(r.x)*n
	job.BindAll(r.x, vexpr.View[float64]{Data: set.X, StepStride: stride}, n)
	job.BindAll(r.next, vexpr.View[float64]{Data: set.X[stride:], StepStride: stride}, n)
	job.BindAll(r.u, vexpr.View[float64]{Data: set.U, StepStride: len(r.u) * n}, n)
	columns := make([][]float64, len(r.outputs))
	for i, out := range r.outputs {
		columns[i] = make([]float64, n)
		job.Receive(out, vexpr.View[float64]{Data: columns[i]})
	}
	if err := r.program.Run(ctx, job); err != nil {
		return nil, err
	}
	scores := &Scores{columns[0], columns[1:]}
	for run, length := range set.Lengths {
		if length < r.steps {
			scores.Cost[run] = math.NaN()
			for _, fails := range scores.Fails {
				fails[run] = 1
			}
		}
	}
	return scores, nil
}

// EmitNamed is Emit for nodes in another order, whose names include all of the problem's.
func (s *Scorer) EmitNamed(steps int, stateNames, controlNames []string, x, u, next []node) Result {
	return s.Emit(steps, Pick(x, stateNames, s.p.States), Pick(u, controlNames, s.p.Controls), Pick(next, stateNames, s.p.States))
}

// Pick returns the values of the wanted names, all of which are among those that name the values.
func Pick(values []node, names, wanted []string) []node {
	picked := make([]node, len(wanted))
	for i, name := range wanted {
		picked[i] = values[slices.Index(names, name)]
	}
	return picked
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

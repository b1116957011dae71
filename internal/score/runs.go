package score

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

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

// Runs scores recorded runs, over the problem's horizon or, without one, all their steps. Columns are found by name.
// A run that ends early is scored up to there if it ends at its goal.
// Otherwise it fails every constraint, at a cost of NaN.
func Runs(ctx context.Context, p *problem.Problem, set *trajectory.Set) (*Scores, error) {
	r, err := NewRecorded(p, set.StateNames, set.ControlNames, set.Steps)
	if err != nil {
		return nil, err
	}
	return r.Score(ctx, set)
}

// Recorded is Runs, compiled once for many sets of one shape. It is safe for concurrent use.
type Recorded struct {
	problem *problem.Problem
	// whole scores runs that last, and stopping those that stop at their goal.
	whole, stopping func() *recordedScan
}

// recordedScan reads the runs of a set as they are.
type recordedScan struct {
	*vexpr.Program[float64]
	x, u, next, exogenous, nextExogenous []node
	cost, stopped                        vexpr.Output
	fails                                []vexpr.Output
}

// NewRecorded prepares to score sets with the given names and Steps.
func NewRecorded(p *problem.Problem, stateNames, controlNames []string, steps int) (*Recorded, error) {
	if p.Horizon > steps {
		return nil, fmt.Errorf("the runs have at most %d steps, but the horizon is %d; "+
			"shorten it or record longer runs", steps, p.Horizon)
	}
	_, stateErr := Columns("state", p.States, stateNames)
	_, controlErr := Columns("control", p.Controls, controlNames)
	if err := cmp.Or(stateErr, controlErr); err != nil {
		return nil, err
	}
	p = p.Clone()
	p.Horizon = cmp.Or(p.Horizon, steps)
	scan := func(stop bool) func() *recordedScan {
		return sync.OnceValue(func() *recordedScan { return newRecordedScan(p, stateNames, controlNames, stop) })
	}
	return &Recorded{p, scan(false), scan(true)}, nil
}

func newRecordedScan(p *problem.Problem, stateNames, controlNames []string, stopAtGoal bool) *recordedScan {
	const axes = vexpr.PerStep | vexpr.PerLane
	g := vexpr.NewGraph()
	r := &recordedScan{
		x: g.Inputs(len(stateNames), axes), u: g.Inputs(len(controlNames), axes), next: g.Inputs(len(stateNames), axes),
		exogenous: g.Inputs(len(p.Exogenous), axes), nextExogenous: g.Inputs(len(p.Exogenous), axes),
	}
	scorer := New(g, p)
	scorer.Exogenous, scorer.NextExogenous, scorer.StopAtGoal = r.exogenous, r.nextExogenous, stopAtGoal
	result := scorer.EmitNamed(p.Horizon, stateNames, controlNames, r.x, r.u, r.next)
	r.cost, r.stopped = g.Final(result.Cost), g.Final(result.Stopped)
	for _, fails := range result.Fails {
		r.fails = append(r.fails, g.Final(fails))
	}
	r.Program = vexpr.Compile[float64](g)
	return r
}

// Score scores one set.
func (r *Recorded) Score(ctx context.Context, set *trajectory.Set) (*Scores, error) {
	scores, _, err := r.run(ctx, r.whole(), set)
	if err != nil || set.Lengths == nil {
		return scores, err
	}
	untilGoal, stopped, err := r.UntilGoal(ctx, set)
	if err != nil {
		return nil, err
	}
	for run, length := range set.Lengths {
		if length >= r.problem.Horizon {
			continue
		}
		scores.Cost[run] = math.NaN()
		if stopped[run] == 1 {
			scores.Cost[run] = untilGoal.Cost[run]
		}
		for k, fails := range scores.Fails {
			fails[run] = max(untilGoal.Fails[k][run], 1-stopped[run])
		}
	}
	return scores, nil
}

// UntilGoal scores each run up to the step at which it has met every reach region.
// stopped is 1 where it has, or else 0.
func (r *Recorded) UntilGoal(ctx context.Context, set *trajectory.Set) (scores *Scores, stopped []float64, err error) {
	return r.run(ctx, r.stopping(), set)
}

func (r *Recorded) run(ctx context.Context, scan *recordedScan, set *trajectory.Set) (*Scores, []float64, error) {
	n := set.Len()
	job, stride := scan.NewJob(1, n, r.problem.Horizon), len(scan.x)*n
	job.BindAll(scan.x, vexpr.View[float64]{Data: set.X, StepStride: stride}, n)
	job.BindAll(scan.next, vexpr.View[float64]{Data: set.X[stride:], StepStride: stride}, n)
	job.BindAll(scan.u, vexpr.View[float64]{Data: set.U, StepStride: len(scan.u) * n}, n)
	for k, name := range r.problem.Exogenous {
		at, row := slices.Index(set.ExogenousNames, name), len(set.ExogenousNames)*n
		if at >= 0 {
			job.Bind(scan.exogenous[k], vexpr.View[float64]{Data: set.W[at*n:], StepStride: row})
			job.Bind(scan.nextExogenous[k], vexpr.View[float64]{Data: set.W[at*n+row:], StepStride: row})
		} else if Reads(r.problem, name) {
			return nil, nil, fmt.Errorf("the runs lack the exogenous signal %q, which the problem reads; log it with them", name)
		}
	}
	receive := func(out vexpr.Output) []float64 {
		column := make([]float64, n)
		job.Receive(out, vexpr.View[float64]{Data: column})
		return column
	}
	scores, stopped := &Scores{Cost: receive(scan.cost)}, receive(scan.stopped)
	for _, out := range scan.fails {
		scores.Fails = append(scores.Fails, receive(out))
	}
	return scores, stopped, scan.Run(ctx, job)
}

// EmitNamed is Emit for nodes in another order, whose names include all of the problem's.
func (s *Scorer) EmitNamed(steps int, stateNames, controlNames []string, x, u, next []node) Result {
	x, u, next = s.pick(stateNames, controlNames, x, u, next)
	return s.Emit(steps, x, u, next)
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

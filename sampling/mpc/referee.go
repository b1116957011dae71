package mpc

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/problem"
)

// refereeProgram scores one real step.
type refereeProgram struct {
	*vexpr.Program[float64]
	setup                       *Setup
	x, u, next, before, earlier []node
	verdict, nearest            []vexpr.Output
}

// The entries of a referee's verdict on the last step.
const (
	runningCost = iota
	terminalCost
	strayed
	missed
	succeeding
	verdicts
)

func (s *Setup) compileReferee() *refereeProgram {
	g, states := vexpr.NewGraph(), s.System.Variables()
	r := &refereeProgram{
		x:    g.Inputs(len(states), vexpr.Fixed),
		u:    g.Inputs(len(s.System.Controls), vexpr.Fixed),
		next: g.Inputs(len(states), vexpr.Fixed),
	}
	before, resumed := s.emitMemory(g)
	r.setup, r.before = s, before
	c := s.emitCourse(g, states, r.x, r.u, resumed, func([]node) []node { return r.next })
	success := g.Const(1)
	if expr := s.Settings.Success.Expr; expr != "" {
		success = score.New(g, &problem.Problem{States: states}).Inside(problem.Region{Expr: expr}, c.x, g.Step())
	}
	verdict := [verdicts]node{
		runningCost: c.running, terminalCost: c.terminal, strayed: c.strayed, missed: c.missed, succeeding: success,
	}
	for _, n := range verdict {
		r.verdict = append(r.verdict, g.Final(n))
	}
	for _, n := range c.nearest {
		r.nearest = append(r.nearest, g.Final(n))
	}
	r.earlier, r.Program = c.earlier, vexpr.Compile[float64](g)
	return r
}

// referee keeps the score of one run.
type referee struct {
	program          *refereeProgram
	runner           *vexpr.Runner[float64]
	job              *vexpr.Job[float64]
	verdict          [verdicts]float64
	earlier, nearest []float64 // the waypoints' least Miss, before and after the last step
	before           []float64 // what is remembered of the last step

	running float64
	strayed bool
	held    int // the steps for which the success condition has held
}

func (p *refereeProgram) newReferee() *referee {
	r := &referee{
		program: p, runner: p.NewRunner(), job: p.NewJob(1, 1, 1),
		earlier: make([]float64, len(p.earlier)), nearest: slices.Repeat([]float64{unseen}, len(p.earlier)),
		before: make([]float64, len(p.before)),
	}
	r.job.BindAll(p.before, vexpr.View[float64]{Data: r.before}, 1)
	r.job.BindAll(p.earlier, vexpr.View[float64]{Data: r.earlier}, 1)
	r.job.ReceiveAll(p.nearest, vexpr.View[float64]{Data: r.nearest}, 1)
	r.job.ReceiveAll(p.verdict, vexpr.View[float64]{Data: r.verdict[:]}, 1)
	return r
}

// watch scores the step t, from x under u to next.
func (r *referee) watch(ctx context.Context, x, u, next []float64, t int) error {
	copy(r.earlier, r.nearest)
	r.job.FirstStep = t
	r.job.BindAll(r.program.x, vexpr.View[float64]{Data: x}, 1)
	r.job.BindAll(r.program.u, vexpr.View[float64]{Data: u}, 1)
	r.job.BindAll(r.program.next, vexpr.View[float64]{Data: next}, 1)
	if err := r.runner.RunSerial(ctx, r.job); err != nil {
		return err
	}
	r.program.setup.remember(r.before, x, u)
	r.running += r.verdict[runningCost]
	r.strayed = r.strayed || r.verdict[strayed] != 0
	r.held++
	if r.verdict[succeeding] == 0 {
		r.held = 0
	}
	return nil
}

// failed reports whether a run that ends here breaks a constraint.
func (r *referee) failed() bool {
	missedWaypoint := slices.ContainsFunc(r.nearest, func(miss float64) bool { return miss != 0 })
	return r.strayed || r.verdict[missed] != 0 || missedWaypoint
}

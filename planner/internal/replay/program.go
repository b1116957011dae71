package replay

import (
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/problem"
)

// The ways to lay replays out, as the axes along which records vary.
const (
	// Deep has a case for each group, and a record for each lane. It suits many replays of each case.
	Deep = vexpr.PerLane
	// Abreast has a case for each lane, and in each group another record for it. It suits few replays of many cases.
	Abreast = vexpr.PerGroup | vexpr.PerLane
)

// CaseAxis returns the axis along which cases vary in a layout.
func CaseAxis(layout vexpr.Axes) vexpr.Axes {
	if layout == Abreast {
		return vexpr.PerLane
	}
	return vexpr.PerGroup
}

// program is a compiled replay.
type program struct {
	*vexpr.Program[float64]
	step        *Step
	start, plan []vexpr.Node
	lost        vexpr.Node
	// byStep says that the parameters vary by step.
	byStep bool

	// A scored program gives the cost, its square, whether the replay strayed, and whether it broke each constraint: for
	// each replay in finals, and summed over the lanes in totals. Otherwise finals holds x_N, and traces the states before.
	finals, totals, traces []vexpr.Output
}

// firstFailure is the place of the first constraint among a scored program's outputs.
const firstFailure = 3

func compile(e Embedding, p *problem.Problem, law Law, layout vexpr.Axes, scored bool) *program {
	g, cases := vexpr.NewGraph(), CaseAxis(layout)
	c := &program{lost: g.Input(layout), start: g.Inputs(len(p.States), cases), plan: g.Inputs(len(p.Controls), cases|vexpr.PerStep)}
	strayed := g.Carry(g.Const(0)) // first, so that each state is checked while it is at hand
	u := c.plan
	x, next := g.Loop(c.start, func(x []vexpr.Node) []vexpr.Node {
		if law != nil {
			u = law(g, x, u)
		}
		c.step = e.Emit(g, x, u, layout)
		return c.step.Next
	})
	c.byStep = g.Axes(c.step.Parameters[0])&vexpr.PerStep != 0
	if scored {
		g.Next(strayed, g.Or(strayed, c.step.Strayed))
		outcome := score.Emit(g, p, p.Horizon, x, u, next)
		results := []vexpr.Node{outcome.Cost, g.Mul(outcome.Cost, outcome.Cost), strayed}
		for _, fails := range outcome.Fails {
			results = append(results, g.Any(fails, strayed, c.lost)) // what cannot be known is not safe
		}
		for _, result := range results {
			c.finals, c.totals = append(c.finals, g.Final(result)), append(c.totals, g.Total(result))
		}
	} else {
		for _, state := range x {
			c.finals, c.traces = append(c.finals, g.Final(state)), append(c.traces, g.Trace(state))
		}
	}
	c.Program = vexpr.CompileWindow[float64](g, p.Horizon)
	return c
}

// parameterCount returns the length of a case's parameters, and how far apart those of consecutive steps are.
func (c *program) parameterCount(steps int) (count, stepStride int) {
	if n := len(c.step.Parameters); c.byStep {
		return steps * n, n
	}
	return len(c.step.Parameters), 0
}

// receivePaths sends x_0..x_N to dst, indexed [group][step][state][lane].
func (c *program) receivePaths(job *vexpr.Job[float64], dst []float64) {
	step := len(c.traces) * job.Lanes
	width := (job.Steps + 1) * step
	job.ReceiveAll(c.traces, vexpr.View[float64]{Data: dst, GroupStride: width, StepStride: step}, job.Lanes)
	job.ReceiveAll(c.finals, vexpr.View[float64]{Data: dst[width-step:], GroupStride: width}, job.Lanes)
}

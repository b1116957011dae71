package stepwise

import (
	"context"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/memory"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
)

// logged is a frame over logged runs, one run a lane.
type logged struct {
	*frame
	// targets holds each state's increment, in its output's units.
	targets []vexpr.Node
	// present is 0 past the end of a short run.
	present vexpr.Node
}

// keep returns v where the run is present, and 0 elsewhere.
func (l *logged) keep(v vexpr.Node) vexpr.Node { return l.Select(l.present, v, l.Const(0)) }

// residual returns what the mean of o leaves of the k-th target.
func (l *logged) residual(k int, o *Output) vexpr.Node {
	return l.keep(l.Sub(l.targets[k], l.expand(o.Mean)))
}

// rawPass reads the runs as they were logged.
type rawPass struct {
	pass[float64]
	x, next []vexpr.Node
}

const eachTransition = vexpr.PerStep | vexpr.PerLane

func (m *Model) newRawPass(runs sample.Runs) rawPass {
	g, n, states := vexpr.NewGraph(), runs.Len(), len(m.Outputs)
	x, u, next := g.Inputs(states, eachTransition), g.Inputs(len(runs.ControlNames), eachTransition), g.Inputs(states, eachTransition)
	l := &logged{present: g.Const(1)}
	if runs.Lengths != nil {
		l.present = g.IsFinite(next[0])
	}
	l.frame = m.newFrame(g, func(j int) vexpr.Node { return g.Select(l.present, m.Inputs[j].standardise(g, x, u), g.Const(0)) })
	for k, o := range m.Outputs {
		target := g.Const(0)
		if o.Unit != 0 {
			target = g.FMA(replay.Wrap(g, g.Sub(next[k], x[k]), o.Period), g.Const(1/o.Unit), g.Const(-o.Centre/o.Unit))
		}
		l.targets = append(l.targets, l.keep(target))
	}
	l.remember(l.targets)
	bind := func(job *vexpr.Job[float64], first int) {
		job.BindAll(x, vexpr.View[float64]{Data: runs.X[first:], StepStride: states * n}, n)
		job.BindAll(next, vexpr.View[float64]{Data: runs.X[states*n+first:], StepStride: states * n}, n)
		job.BindAll(u, vexpr.View[float64]{Data: runs.U[first:], StepStride: len(u) * n}, n)
	}
	return rawPass{pass[float64]{logged: l, steps: runs.Steps, bind: bind}, x, next}
}

// trace returns the nodes' values over the first n runs, indexed [node][step][run] or, byStep, [step][node][run].
func (p rawPass) trace(ctx context.Context, n int, nodes []vexpr.Node, byStep bool) ([]float64, error) {
	traces, values := each(nodes, p.Trace), memory.Zeros[float64](p.steps*len(nodes)*n)
	stepStride, nodeStride := n, p.steps*n
	if byStep {
		stepStride, nodeStride = len(nodes)*n, n
	}
	return values, p.scan(ctx, p.split(n), func(job *vexpr.Job[float64], _, first int) {
		job.ReceiveAll(traces, vexpr.View[float64]{Data: values[first:], StepStride: stepStride}, nodeStride)
	})
}

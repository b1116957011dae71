package stepwise

import (
	"context"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/memory"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

// log is runs together with what a model remembers at the start of each.
type log struct {
	sample.Runs
	// past has a row for each input after the present ones. It is nil for episodes, which have none.
	past []float64
	// warmup is how many steps of each run only bring the memory up to date.
	warmup int
}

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

// recalling gives the frame inputs for its past, and returns them.
func (f *frame) recalling(axes vexpr.Axes) []vexpr.Node {
	present := f.model.present()
	inputs := f.Inputs(f.model.remembered(), axes)
	f.past = func(j int) vexpr.Node { return inputs[j-present] }
	return inputs
}

// remembered counts the inputs that have a memory. They follow the present ones.
func (m *Model) remembered() int { return len(m.Inputs) - m.present() }

const eachTransition = vexpr.PerStep | vexpr.PerLane

// reader reads the steps of a set as they were logged.
type reader struct {
	*logged
	now  signals
	next []vexpr.Node
}

// newReader returns a frame over a set's runs. With axes that lack the lanes, all lanes read its first run.
func (m *Model) newReader(set *trajectory.Set, axes vexpr.Axes) reader {
	g := vexpr.NewGraph()
	r := reader{logged: &logged{present: g.Const(1)}, next: g.Inputs(len(m.Outputs), axes)}
	r.now.states = g.Inputs(len(m.Outputs), axes)
	r.now.controls = g.Inputs(len(set.ControlNames), axes)
	r.now.exogenous = g.Inputs(len(set.ExogenousNames), axes)
	if set.Lengths != nil {
		r.present = g.IsFinite(r.next[0])
	}
	r.frame = m.newFrame(g, func(j int) vexpr.Node { return r.keep(m.Inputs[j].standardise(g, r.now)) })
	for k, o := range m.Outputs {
		target := g.Const(0)
		if o.Unit != 0 {
			increment := support.Wrap(g, g.Sub(r.next[k], r.now.states[k]), o.Period)
			target = g.FMA(increment, g.Const(1/o.Unit), g.Const(-o.Centre/o.Unit))
		}
		r.targets = append(r.targets, r.keep(target))
	}
	r.remember(r.targets)
	return r
}

// bind points a job at a set's runs and steps from the given ones on.
func (r reader) bind(job *vexpr.Job[float64], set *trajectory.Set, run, step int) {
	n := set.Len()
	bind := func(inputs []vexpr.Node, values []float64, step int) {
		if row := len(inputs) * n; row > 0 {
			job.BindAll(inputs, vexpr.View[float64]{Data: values[step*row+run:], StepStride: row}, n)
		}
	}
	bind(r.now.states, set.X, step)
	bind(r.next, set.X, step+1)
	bind(r.now.controls, set.U, step)
	bind(r.now.exogenous, set.W, step)
}

// rawPass is a pass over runs in double precision.
type rawPass struct{ pass[float64] }

func (m *Model) newRawPass(runs log) rawPass {
	r := m.newReader(runs.Set, eachTransition)
	var past []vexpr.Node
	if runs.past != nil {
		past = r.recalling(vexpr.PerLane)
	}
	bind := func(job *vexpr.Job[float64], first int) {
		r.bind(job, runs.Set, first, 0)
		if past != nil {
			job.BindAll(past, vexpr.View[float64]{Data: runs.past[first:]}, runs.Len())
		}
	}
	return rawPass{pass[float64]{logged: r.logged, steps: runs.Steps, bind: bind}}
}

// trace returns the nodes' values over the first n runs, indexed [node][step][run].
func (p rawPass) trace(ctx context.Context, n int, nodes []vexpr.Node) ([]float64, error) {
	traces, values := each(nodes, p.Trace), memory.Zeros[float64](p.steps*len(nodes)*n)
	return values, p.scan(ctx, p.split(n), func(job *vexpr.Job[float64], _, first int) {
		job.ReceiveAll(traces, vexpr.View[float64]{Data: values[first:], StepStride: n}, p.steps*n)
	})
}

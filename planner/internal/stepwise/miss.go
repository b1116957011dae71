package stepwise

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/support"
)

// clone returns a copy whose terms, inputs and tunable parameters can be changed.
func (m *Model) clone() *Model {
	c := *m
	c.Inputs, c.Outputs = slices.Clone(m.Inputs), slices.Clone(m.Outputs)
	for k := range c.Outputs {
		c.Outputs[k].Mean.Coefs = slices.Clone(c.Outputs[k].Mean.Coefs)
	}
	for j, in := range c.Inputs {
		if in.Kind == Kernel {
			c.Inputs[j].Curve = &Curve{in.Curve.Over, slices.Clone(in.Curve.Parameters)}
		}
	}
	return &c
}

// tunable returns the model's own slices of the parameters of its means, and then of its curves.
func (m *Model) tunable() [][]float64 {
	means := each(m.Outputs, func(o Output) []float64 { return o.Mean.Coefs })
	return append(means, each(m.curves(), func(c *Curve) []float64 { return c.Parameters })...)
}

// misses computes by how much a model misses the states of some windows, for many values of its tunable parameters.
type misses struct {
	*vexpr.Program[float64]
	reader           reader
	runs             log
	parameters, past []vexpr.Node
	traces           []vexpr.Output
}

// newMisses predicts each step from the logged past or, if free, from the window's start alone. A miss
// is in units of its state's increments, and is multiplied by that state's weight.
func (m *Model) newMisses(runs log, free bool, weights []float64) *misses {
	r := m.newReader(runs.Set, eachTransition)
	p := &misses{reader: r, runs: m.padded(runs)}
	if runs.past != nil {
		p.past = r.recalling(vexpr.PerLane)
	}
	groups := each(m.tunable(), func(values []float64) []vexpr.Node { return r.Inputs(len(values), vexpr.PerGroup) })
	p.parameters, r.tuned = slices.Concat(groups...), map[*Curve][]vexpr.Node{}
	for i, c := range m.curves() {
		r.tuned[c] = groups[len(m.Outputs)+i]
	}
	counted := r.GreaterEq(r.Step(), r.Const(float64(runs.warmup)))
	missed := r.stepMisses
	if free {
		missed = func(coefs [][]vexpr.Node) []vexpr.Node { return r.freeMisses(coefs, counted) }
	}
	for k, miss := range missed(groups) {
		p.traces = append(p.traces, r.Trace(r.keep(r.Mul(counted, r.Scale(weights[k], miss)))))
	}
	p.Program = vexpr.CompileWindow[float64](r.Graph, passWindow)
	return p
}

func (r reader) stepMisses(coefs [][]vexpr.Node) (missed []vexpr.Node) {
	for k, o := range r.model.Outputs {
		missed = append(missed, r.Mul(r.informative(&o), r.Sub(r.combine(o.Mean.Terms, coefs[k]), r.targets[k])))
	}
	return missed
}

// freeMisses follows the log until free holds, and then the model's own predictions.
func (r reader) freeMisses(coefs [][]vexpr.Node, free vexpr.Node) (missed []vexpr.Node) {
	m, atStart := r.model, r.Eq(r.Step(), r.Const(0))
	held := each(r.now.states, func(vexpr.Node) vexpr.Node { return r.Carry(r.Const(0)) })
	states := make([]vexpr.Node, len(held))
	for k := range states {
		states[k] = r.Select(atStart, r.now.states[k], held[k])
	}
	in := model.Inputs{States: states, Start: r.now.states, Controls: r.now.controls, Exogenous: r.now.exogenous}
	f := m.replayFrame(r.Graph, in)
	f.past, f.tuned = r.past, r.tuned
	increments := make([]vexpr.Node, len(states))
	for k, o := range m.Outputs {
		increments[k] = r.Select(free, f.combine(o.Mean.Terms, coefs[k]), r.targets[k])
	}
	for k, next := range f.move(states, increments) {
		r.Next(held[k], next)
		o, miss := &m.Outputs[k], r.Const(0)
		if o.Unit != 0 {
			miss = r.Scale(1/o.Unit, support.Wrap(r.Graph, r.Sub(next, r.next[k]), o.Period))
		}
		missed = append(missed, miss)
	}
	return missed
}

// at returns the misses, indexed [point][state][step][window], at points that follow each other in one slice.
func (p *misses) at(ctx context.Context, points []float64) ([]float64, error) {
	n, steps, count := p.runs.Len(), p.runs.Steps, len(points)/len(p.parameters)
	job, values := p.NewJob(count, n, steps), make([]float64, count*len(p.traces)*steps*n)
	p.reader.bind(job, p.runs.Set, 0, 0)
	job.BindAll(p.past, vexpr.View[float64]{Data: p.runs.past}, n)
	job.BindAll(p.parameters, vexpr.View[float64]{Data: points, GroupStride: len(p.parameters)}, 1)
	view := vexpr.View[float64]{Data: values, GroupStride: len(values) / count, StepStride: n}
	job.ReceiveAll(p.traces, view, steps*n)
	return values, p.Run(ctx, job)
}

// squares returns each state's sum of squared misses at one point.
func (p *misses) squares(ctx context.Context, point []float64) ([]float64, error) {
	values, err := p.at(ctx, point)
	return each(slices.Collect(slices.Chunk(values, len(values)/len(p.traces))), sumSquares), err
}

package vexpr

import (
	"context"
	"maps"
	"slices"

	"example.com/planner/internal/engine/simd"
)

// Gradient is a scan together with the scan that runs back through it, which gives the derivatives of
// a final value for each group and lane (reverse-mode differentiation). It runs one job at a time.
type Gradient struct {
	*Program[float64]
	// tape holds the carries that the way back needs, and seeds the derivatives by the last carries.
	tape, seeds []Output

	backward      *Program[float64]
	taped, seeded []Node
	derivatives   []Output
	memory        []float64
}

// Differentiate compiles a scan of so many steps, and the derivatives of the final value loss by some
// inputs that do not vary by step. Those must act through the loop. The graph must not be used afterwards.
func Differentiate(g *Graph, loss Node, by []Node, steps int) *Gradient {
	d, active := &Gradient{}, g.dependents(by)
	carries := slices.Clone(g.carries)
	atEnd := g.adjoints(map[Node]Node{loss: g.Const(1)}, active, func(n Node) Node { return n })

	// On the way back, each carry that the inputs move has a carry of its own: the loss's derivative by it.
	var moving, behind []Node
	seeds := map[Node]Node{}
	for _, c := range carries {
		if !active[c.node.id] {
			continue
		}
		d.seeds = append(d.seeds, g.Final(g.orZero(atEnd[c.node])))
		seed := g.Input(PerGroup | PerLane)
		adjoint := g.Carry(seed)
		d.seeded = append(d.seeded, seed)
		moving, behind = append(moving, c.node), append(behind, adjoint)
		seeds[c.next] = g.Add(g.orZero(seeds[c.next]), adjoint)
	}
	inLoop := g.adjoints(seeds, active, d.recall(g, steps))
	for i, c := range moving {
		g.Next(behind[i], g.orZero(inLoop[c]))
	}
	d.Program = CompileWindow[float64](g, gradientWindow)

	g.outputs = nil
	for _, input := range by {
		sum := g.Carry(g.Const(0))
		g.Next(sum, g.Add(sum, g.orZero(inLoop[input])))
		d.derivatives = append(d.derivatives, g.Final(sum))
	}
	d.backward = CompileWindow[float64](g, gradientWindow)
	return d
}

// gradientWindow is few enough steps for the tape of a tile to stay in the second-level cache.
const gradientWindow = 8

func (g *Graph) orZero(n Node) Node {
	if n.id == 0 {
		return g.Const(0)
	}
	return n
}

// dependents marks the nodes whose values move with the given ones, in the same step or a later one.
func (g *Graph) dependents(sources []Node) []bool {
	marked := perNode[bool](g)
	for _, n := range sources {
		marked[n.id] = true
	}
	isMarked := func(n Node) bool { return marked[n.id] }
	for grew := true; grew; {
		grew = false
		for id := int32(1); int(id) < len(marked); id++ {
			causes := g.causes(Node{id})
			if v := g.nodes[id]; v.kind == kindCarry {
				causes = []Node{g.carries[v.data].next}
			}
			if !marked[id] && slices.ContainsFunc(causes, isMarked) {
				marked[id], grew = true, true
			}
		}
	}
	return marked
}

// adjoints passes derivatives from the seeded nodes down to the inputs and carries, within one step.
func (g *Graph) adjoints(seeds map[Node]Node, active []bool, value func(Node) Node) map[Node]Node {
	adjoints := maps.Clone(seeds)
	for id := len(active) - 1; id > 0; id-- { // every node follows its arguments
		n := Node{int32(id)}
		adjoint, reached := adjoints[n]
		if !reached {
			continue
		}
		for i, cause := range g.causes(n) {
			if active[cause.id] {
				adjoints[cause] = g.Add(g.orZero(adjoints[cause]), g.chain(n, i, adjoint, value))
			}
		}
	}
	return adjoints
}

// recall returns a function that computes a value of the forward scan again on the way back. It tapes what that takes.
func (d *Gradient) recall(g *Graph, steps int) func(Node) Node {
	known := map[Node]Node{g.Step(): g.Sub(g.Const(float64(steps-1)), g.Step())}
	var recall func(n Node) Node
	recall = func(n Node) Node {
		if same, ok := known[n]; ok {
			return same
		}
		v := *g.at(n)
		switch {
		case v.kind == kindCarry:
			known[n] = d.record(g, n)
		case v.kind == kindResult && g.at(v.args[0]).op == simd.OpCall:
			known[n] = d.record(g, n)
		case v.kind == kindResult:
			known[n] = g.sinCos(recall(g.args(v.args[0])[0]))[v.data]
		case v.kind == kindWhen:
			known[n] = g.When(recall(v.args[0]), func() Node { return recall(v.args[1]) })
		case v.kind == kindOp:
			known[n] = g.op(v.op, mapped(g.args(n), recall)...)
		default:
			known[n] = n
		}
		return known[n]
	}
	return recall
}

// record puts a node on the tape, and returns the input that reads it back.
func (d *Gradient) record(g *Graph, n Node) Node {
	input := g.Input(everyway)
	d.tape, d.taped = append(d.tape, g.Trace(n)), append(d.taped, input)
	return input
}

// Run runs a job of the forward scan, and writes the derivatives to dst, indexed [input][group][lane].
func (d *Gradient) Run(ctx context.Context, job *Job[float64], dst []float64) error {
	count := job.Groups * job.Lanes
	size := (len(d.seeds) + len(d.tape)*job.Steps) * count
	d.memory = slices.Grow(d.memory[:0], size)[:size]
	seeds := View[float64]{Data: d.memory, GroupStride: job.Lanes}
	tape := View[float64]{Data: d.memory[len(d.seeds)*count:], GroupStride: job.Steps * job.Lanes, StepStride: job.Lanes}
	job.ReceiveAll(d.seeds, seeds, count)
	job.ReceiveAll(d.tape, tape, job.Steps*count)
	if err := d.Program.Run(ctx, job); err != nil {
		return err
	}
	back := d.backward.NewJob(job.Groups, job.Lanes, job.Steps)
	back.backward = true
	copy(back.inputs, job.inputs)
	back.BindAll(d.seeded, seeds, count)
	back.BindAll(d.taped, tape, job.Steps*count)
	back.ReceiveAll(d.derivatives, View[float64]{Data: dst, GroupStride: job.Lanes}, count)
	return d.backward.Run(ctx, back)
}

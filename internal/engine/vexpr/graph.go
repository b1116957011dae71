// Package vexpr compiles expressions and evaluates them over columns. Its one
// abstraction is the scan: a loop over steps that runs for every (group, lane) pair.
//
//	for each group, for each lane:
//		carries = their initial values
//		for t = 0..Steps-1:
//			write the Trace outputs
//			carries = their Next values, all at once
//		write the Final outputs, and add to the Total outputs     (here t = Steps)
//
// Describe a scan on a [Graph], [Compile] it once, then bind data to a [Job] and run it.
// Lanes are the vector axis, so make them the long one: samples, runs or trials. Groups
// repeat the lanes with other data, such as one candidate plan each. A job without steps
// is a plain map over columns.
//
// Equal nodes are shared, constants folded, unused nodes dropped, and values that do not
// vary by step or by lane computed apart. A product that feeds one sum is fused with it, so
// compare a·b with c·d, not a·b − c·d with 0, where a tie matters. Results do not depend on the number of threads.
package vexpr

import (
	"math"
	"math/bits"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
)

// Axes is the set of things along which a value varies.
type Axes uint8

// The axes of a scan. Fixed is the empty set: one number for a whole job.
const (
	PerGroup Axes = 1 << iota
	PerStep
	PerLane
	carried // depends on a carry

	Fixed    Axes = 0
	everyway      = PerGroup | PerStep | PerLane
)

// Node is a value in a Graph. The zero Node is none.
type Node struct{ id int32 }

type kind uint8

const (
	kindConst kind = iota + 1
	kindInput
	kindIndex // the number of the step, lane or group
	kindNoise
	kindCarry
	kindOp
	kindWhen   // args are the condition and the value
	kindMulti  // a sincos or a Go function; its results are the nodes that follow it
	kindResult // args[0] is the kindMulti
)

// node is comparable, which is how equal nodes are found.
type node struct {
	kind  kind
	op    simd.Op
	axes  Axes
	truth bool // known to be 0 or 1
	args  [3]Node
	// data is a constant's bits, a noise stream, or the index of an input, carry, call or result.
	data uint64
}

func (n *node) value() float64 { return math.Float64frombits(n.data) }

type carry struct{ node, init, next Node }

// Graph describes a scan. It is not safe for concurrent use.
type Graph struct {
	nodes   []node
	known   []Node // a hash table of the nodes, at most half full
	inputs  int
	carries []carry
	calls   []call
	slopes  []slope
	outputs []output
	macros  map[string]macro
	stream  uint64
	drawn   map[uint64]int
}

// NewGraph returns an empty graph.
func NewGraph() *Graph {
	return &Graph{nodes: make([]node, 1, 128), macros: map[string]macro{}, drawn: map[uint64]int{}}
}

func (g *Graph) at(n Node) *node {
	if n.id == 0 {
		panic("vexpr: use of the zero Node")
	}
	return &g.nodes[n.id]
}

func (g *Graph) intern(n node) Node {
	for _, arg := range n.args {
		n.axes |= g.nodes[arg.id].axes
	}
	if 2*len(g.nodes) > len(g.known) {
		g.known = make([]Node, max(256, 2<<bits.Len(uint(len(g.nodes)))))
		for id := 1; id < len(g.nodes); id++ {
			*g.slot(&g.nodes[id]) = Node{int32(id)}
		}
	}
	slot := g.slot(&n)
	if slot.id == 0 {
		*slot, g.nodes = Node{int32(len(g.nodes))}, append(g.nodes, n)
	}
	return *slot
}

// slot returns the entry of known that holds n, or else the empty one where it belongs.
func (g *Graph) slot(n *node) *Node {
	at := rng.Mix(n.data ^ uint64(n.op)<<56 ^ uint64(n.args[0].id)<<36 ^ uint64(n.args[1].id)<<18 ^ uint64(n.args[2].id))
	for ; ; at++ {
		if slot := &g.known[at&uint64(len(g.known)-1)]; slot.id == 0 || g.nodes[slot.id] == *n {
			return slot
		}
	}
}

// perNode returns a table indexed by the nodes' ids.
func perNode[V any](g *Graph) []V { return make([]V, len(g.nodes)) }

// Const returns a constant.
func (g *Graph) Const(v float64) Node {
	bits := math.Float64bits(v)
	return g.intern(node{kind: kindConst, data: bits, truth: bits == 0 || v == 1})
}

// Constant returns the value of a node that folded to a constant.
func (g *Graph) Constant(n Node) (v float64, ok bool) {
	if g.at(n).kind != kindConst {
		return 0, false
	}
	return g.at(n).value(), true
}

// Axes returns the axes along which a node may vary. Carries and calls vary along all.
func (g *Graph) Axes(n Node) Axes { return g.at(n).axes & everyway }

// Input returns data that each job supplies with [Job.Bind]. A PerStep input is read at
// step 0 for a carry's initial value, and at step Steps for a Final or a Total.
func (g *Graph) Input(axes Axes) Node {
	g.inputs++
	return g.intern(node{kind: kindInput, axes: axes, data: uint64(g.inputs - 1)})
}

// Inputs returns count new inputs, to be bound together by [Job.BindAll].
func (g *Graph) Inputs(count int, axes Axes) []Node {
	nodes := make([]Node, count)
	for i := range nodes {
		nodes[i] = g.Input(axes)
	}
	return nodes
}

// Step returns the number of the step, counted from the job's FirstStep.
func (g *Graph) Step() Node { return g.intern(node{kind: kindIndex, axes: PerStep}) }

// Lane returns the number of the lane, counted from the job's FirstLane.
func (g *Graph) Lane() Node { return g.intern(node{kind: kindIndex, axes: PerLane}) }

// Group returns the number of the group.
func (g *Graph) Group() Node { return g.intern(node{kind: kindIndex, axes: PerGroup}) }

// Normal returns new standard normal noise, drawn afresh along the given axes. It depends only on
// the job's seed, the node's stream (see [Graph.Stream]) and the numbers of the step, lane and group.
func (g *Graph) Normal(axes Axes) Node { return g.noise(simd.OpNormal, axes) }

// Uniform is like Normal, for noise in (0, 1).
func (g *Graph) Uniform(axes Axes) Node { return g.noise(simd.OpUniform, axes) }

// Stream names the noise nodes made from now on. The k-th node made under a name
// is the same noise in every graph, whatever else the graph holds.
func (g *Graph) Stream(name string) { g.stream = rng.Key(0, name) }

func (g *Graph) noise(op simd.Op, axes Axes) Node {
	g.drawn[g.stream]++
	return g.intern(node{kind: kindNoise, op: op, axes: axes, data: rng.Key(g.stream, "noise", g.drawn[g.stream])})
}

// Carry returns a variable of the loop, which starts at init. init must not depend on a carry.
func (g *Graph) Carry(init Node) Node {
	if g.at(init).axes&carried != 0 {
		panic("vexpr: a carry's initial value depends on a carry")
	}
	c := g.intern(node{kind: kindCarry, axes: everyway | carried, data: uint64(len(g.carries))})
	g.carries = append(g.carries, carry{node: c, init: init, next: c})
	return c
}

// Next sets the value that a carry has in the following step.
func (g *Graph) Next(c, value Node) {
	if g.at(c).kind != kindCarry {
		panic("vexpr: Next of a node that is no carry")
	}
	if g.at(value).kind == kindCarry && value != c {
		// Read it before any carry is overwritten.
		value = g.intern(node{kind: kindOp, op: simd.OpCopy, args: [3]Node{value}})
	}
	g.carries[g.at(c).data].next = value
}

// Loop makes a carry of each value in start, and sets the next ones by advance.
// It returns them before and after a step.
func (g *Graph) Loop(start []Node, advance func(x []Node) []Node) (x, next []Node) {
	for _, first := range start {
		x = append(x, g.Carry(first))
	}
	next = advance(x)
	for k := range x {
		g.Next(x[k], next[k])
	}
	return x, next
}

// When returns body's value where cond is true and 0 elsewhere. Whatever only the
// body uses is skipped for a block of lanes in which cond is false throughout.
func (g *Graph) When(cond Node, body func() Node) Node {
	cond, value := g.Truth(cond), body()
	if _, ok := g.Constant(cond); ok {
		return g.Select(cond, value, g.Const(0))
	}
	return g.intern(node{kind: kindWhen, args: [3]Node{cond, value}, truth: g.at(value).truth})
}

// Output names a result, which a job receives through [Job.Receive].
type Output struct{ id int }

type outputKind uint8

const (
	outputFinal outputKind = iota
	outputTotal
	outputTrace
)

type output struct {
	kind outputKind
	node Node
}

// Final outputs n after the last step, for each group and lane.
func (g *Graph) Final(n Node) Output { return g.output(outputFinal, n) }

// Total outputs n after the last step, summed over the lanes of each group in a fixed order.
func (g *Graph) Total(n Node) Output { return g.output(outputTotal, n) }

// Trace outputs n for each group, lane and step 0..Steps−1.
func (g *Graph) Trace(n Node) Output { return g.output(outputTrace, n) }

func (g *Graph) output(kind outputKind, n Node) Output {
	g.at(n)
	g.outputs = append(g.outputs, output{kind, n})
	return Output{len(g.outputs)}
}

// Block is what a Go function sees of a scan: a few dozen lanes of one group at one step.
type Block struct {
	// In and Out are indexed [argument or result][lane]. They are reused after the call.
	In, Out [][]float64
	// Step and FirstLane count as Graph.Step and Graph.Lane do.
	Step, Group, FirstLane int
	// Worker is below par.Workers(), and differs between concurrent calls of one run.
	Worker int
}

// Func computes a block's Out from its In. It is called concurrently.
type Func func(b *Block) error

type call struct {
	fn      Func
	args    []Node
	results int
}

// Call returns the results of a Go function. A graph that uses them runs on the CPU only.
func (g *Graph) Call(fn Func, results int, args ...Node) []Node {
	multi := node{kind: kindMulti, op: simd.OpCall, axes: everyway, data: uint64(len(g.calls))}
	for _, arg := range args {
		multi.axes |= g.at(arg).axes
	}
	g.calls = append(g.calls, call{fn, append([]Node(nil), args...), results})
	return g.results(g.intern(multi), results)
}

func (g *Graph) results(multi Node, count int) []Node {
	nodes := make([]Node, count)
	for i := range nodes {
		nodes[i] = g.intern(node{kind: kindResult, args: [3]Node{multi}, data: uint64(i)})
	}
	return nodes
}

// args returns the nodes from which n is computed within one step.
func (g *Graph) args(n Node) []Node {
	v := g.at(n)
	if v.op == simd.OpCall {
		return g.calls[v.data].args
	}
	count := 0
	for count < len(v.args) && v.args[count].id != 0 {
		count++
	}
	return v.args[:count]
}

// DependsOn reports whether n is computed, within one step, from any of the given nodes.
func (g *Graph) DependsOn(n Node, on ...Node) bool {
	seen := perNode[bool](g)
	g.walk(n, seen, g.args, func(Node) {})
	for _, source := range on {
		if seen[source.id] {
			return true
		}
	}
	return false
}

// walk visits the unseen nodes under n, each after its children.
func (g *Graph) walk(n Node, seen []bool, children func(Node) []Node, visit func(Node)) {
	if seen[n.id] {
		return
	}
	seen[n.id] = true
	for _, child := range children(n) {
		g.walk(child, seen, children, visit)
	}
	visit(n)
}

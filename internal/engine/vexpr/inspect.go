package vexpr

import "example.com/planner/internal/engine/simd"

// Operation returns the last operation of a node and the nodes that it is computed from.
// A node that is no single operation, such as an input or a sine, gives OpCopy.
func (g *Graph) Operation(n Node) (simd.Op, []Node) {
	if g.at(n).kind != kindOp {
		return simd.OpCopy, g.args(n)
	}
	return g.at(n).op, g.args(n)
}

// Substitute returns n, which calls no Go function, with some nodes replaced by others.
// It adds what it rebuilds to with, so that later calls can share the work.
func (g *Graph) Substitute(n Node, with map[Node]Node) Node {
	if replaced, ok := with[n]; ok {
		return replaced
	}
	v, replaced := *g.at(n), n
	switch v.kind {
	case kindOp:
		var args []Node
		for _, arg := range g.args(n) {
			args = append(args, g.Substitute(arg, with))
		}
		replaced = g.op(v.op, args...)
	case kindWhen:
		replaced = g.When(g.Substitute(v.args[0], with), func() Node { return g.Substitute(v.args[1], with) })
	case kindResult:
		replaced = g.sinCos(g.Substitute(g.at(v.args[0]).args[0], with))[v.data]
	}
	with[n] = replaced
	return replaced
}

package vexpr

import "example.com/planner/internal/engine/simd"

// Arithmetic returns a node as one operation on other nodes. Unlike Operation, it knows a sine, a cosine and When.
// It is not ok for a constant, an input, an index, noise, a carry or a call.
func (g *Graph) Arithmetic(n Node) (op simd.Op, args []Node, ok bool) {
	v := *g.at(n)
	switch {
	case v.kind == kindOp && v.op == simd.OpCopy:
		return v.op, v.args[:1], true
	case v.kind == kindOp:
		return v.op, v.args[:len(g.args(n))], true
	case v.kind == kindWhen:
		return simd.OpSelect, []Node{v.args[0], v.args[1], g.Const(0)}, true
	case v.kind == kindResult && g.at(v.args[0]).op == simd.OpSinCos:
		return [...]simd.Op{simd.OpSin, simd.OpCos}[v.data], []Node{g.at(v.args[0]).args[0]}, true
	}
	return 0, nil, false
}

// CarryOf returns the first and the following value of a node that is a carry.
func (g *Graph) CarryOf(n Node) (init, next Node, ok bool) {
	if g.at(n).kind != kindCarry {
		return Node{}, Node{}, false
	}
	c := g.carries[g.at(n).data]
	return c.init, c.next, true
}

// WithSignOf returns |a| with the sign of b.
func (g *Graph) WithSignOf(a, b Node) Node { return g.op(simd.OpCopySign, a, b) }

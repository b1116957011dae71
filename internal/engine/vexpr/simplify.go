package vexpr

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
)

// simplified returns a private copy of g without dead carries, in which products are fused with their sums.
// In single precision, division by a constant also becomes a product.
func (g *Graph) simplified(single bool) *Graph {
	s := &Graph{nodes: slices.Clone(g.nodes), inputs: g.inputs,
		calls: slices.Clone(g.calls), outputs: slices.Clone(g.outputs)}
	sources := func(n Node) []Node {
		if v := s.at(n); v.kind == kindCarry {
			return []Node{g.carries[v.data].init, g.carries[v.data].next}
		}
		return s.args(n)
	}
	uses, seen := perNode[int32](s), perNode[bool](s)
	for _, out := range s.outputs {
		uses[out.node.id]++
		s.walk(out.node, seen, sources, func(n Node) {
			for _, source := range sources(n) {
				uses[source.id]++
			}
		})
	}
	for id, live := range seen {
		switch n, v := (Node{int32(id)}), &s.nodes[id]; {
		case !live:
		case v.kind == kindCarry:
			s.carries = append(s.carries, g.carries[v.data])
		case v.op == simd.OpDiv && single:
			s.invertDivisor(n)
		case v.op == simd.OpAdd || v.op == simd.OpSub:
			s.fuse(v, uses)
		}
	}
	return s
}

func (g *Graph) invertDivisor(n Node) {
	if v, ok := g.Constant(g.at(n).args[1]); ok && math.Abs(math.Log2(math.Abs(v))) < 100 {
		g.at(n).op, g.at(n).args[1] = simd.OpMul, Node{int32(len(g.nodes))}
		g.nodes = append(g.nodes, node{kind: kindConst, data: math.Float64bits(1 / v)})
	}
}

// fuse absorbs into a sum or difference a product that nothing else uses and that cannot be hoisted away from it.
func (g *Graph) fuse(sum *node, uses []int32) {
	for _, side := range []int{1, 0} {
		product, other := g.at(sum.args[side]), sum.args[1-side]
		if product.op != simd.OpMul && product.op != simd.OpSquare ||
			uses[sum.args[side].id] > 1 || (product.axes^sum.axes)&(PerStep|PerLane) != 0 {
			continue
		}
		a, b := product.args[0], product.args[1]
		if product.op == simd.OpSquare {
			b = a
		}
		switch {
		case sum.op == simd.OpAdd && a == b:
			sum.op, sum.args = simd.OpSquareAdd, [3]Node{a, other}
		case sum.op == simd.OpAdd:
			sum.op, sum.args = simd.OpMulAdd, [3]Node{a, b, other}
		case side == 0:
			sum.op, sum.args = simd.OpMulSub, [3]Node{a, b, other}
		default:
			sum.op, sum.args = simd.OpNegMulAdd, [3]Node{a, b, other}
		}
		return
	}
}

package law

import (
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
)

func isSum(op simd.Op) bool { return op == simd.OpAdd || op == simd.OpSub }

func isProduct(op simd.Op) bool { return op == simd.OpMul || op == simd.OpSquare }

// private returns the operation of a node that has one reader, and may therefore melt into it; otherwise OpCopy.
func (c *compiler) private(n vexpr.Node) (simd.Op, []vexpr.Node) {
	op, args, ok := c.g.Arithmetic(n)
	if !ok || c.uses[n] > 1 {
		return simd.OpCopy, nil
	}
	return op, args
}

// fusible reports whether a dot product can take a node in.
func (c *compiler) fusible(n vexpr.Node) bool {
	op, _ := c.private(n)
	return isSum(op) || isProduct(op)
}

// factors returns a sum or difference as the pairs of a dot product. It follows one chain of
// partial sums, so that the additions keep their order, and with it their rounding.
func (c *compiler) factors(op simd.Op, args []vexpr.Node) []vexpr.Node {
	head, last := args[0], args[1]
	if lastOp, _ := c.private(last); op == simd.OpAdd && isSum(lastOp) {
		head, last = last, head
	}
	pairs := c.term(head)
	if headOp, headArgs := c.private(head); isSum(headOp) {
		pairs = c.factors(headOp, headArgs)
	}
	if op == simd.OpSub {
		return append(pairs, c.negatedTerm(last)...)
	}
	return append(pairs, c.term(last)...)
}

// term returns two factors of n.
func (c *compiler) term(n vexpr.Node) []vexpr.Node {
	if op, args := c.private(n); isProduct(op) {
		return []vexpr.Node{args[0], args[len(args)-1]}
	}
	return []vexpr.Node{c.g.Const(1), n}
}

// negatedTerm returns two factors of −n.
func (c *compiler) negatedTerm(n vexpr.Node) []vexpr.Node {
	pair := c.term(n)
	for side, factor := range pair {
		if v, ok := c.g.Constant(factor); ok {
			return []vexpr.Node{c.g.Const(-v), pair[1-side]}
		}
	}
	return []vexpr.Node{c.g.Const(-1), n}
}

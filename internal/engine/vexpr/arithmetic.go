package vexpr

import (
	"math"

	"example.com/planner/internal/engine/simd"
)

// op returns an operation of the machine, folded if its arguments are constant.
func (g *Graph) op(op simd.Op, args ...Node) Node {
	n := node{kind: kindOp, op: op, truth: op >= simd.OpLess && op <= simd.OpXor}
	var values [3]float64
	constant := true
	for i, arg := range args {
		v, ok := g.Constant(arg)
		n.args[i] = arg
		values[i] = v
		constant = constant && ok
	}
	if constant {
		return g.Const(op.Of(values[0], values[1], values[2]))
	}
	if op == simd.OpSelect {
		n.truth = g.at(args[1]).truth && g.at(args[2]).truth
	}
	return g.intern(n)
}

// symmetric is op where the order of arguments is free, and identity leaves the other as it is.
func (g *Graph) symmetric(op simd.Op, a, b Node, identity float64) Node {
	switch {
	case g.is(a, identity):
		return b
	case g.is(b, identity):
		return a
	case a.id > b.id:
		return g.op(op, b, a)
	}
	return g.op(op, a, b)
}

func (g *Graph) is(n Node, want float64) bool {
	v, ok := g.Constant(n)
	return ok && v == want
}

// fold combines nodes from the left, starting at identity.
func (g *Graph) fold(combine func(a, b Node) Node, identity float64, nodes []Node) Node {
	result := g.Const(identity)
	for _, n := range nodes {
		result = combine(result, n)
	}
	return result
}

// Add returns a + b.
func (g *Graph) Add(a, b Node) Node { return g.symmetric(simd.OpAdd, a, b, 0) }

// Sum returns the sum of any number of nodes.
func (g *Graph) Sum(terms ...Node) Node { return g.fold(g.Add, 0, terms) }

// Sub returns a − b.
func (g *Graph) Sub(a, b Node) Node {
	if g.is(b, 0) {
		return a
	}
	return g.op(simd.OpSub, a, b)
}

// Mul returns a·b.
func (g *Graph) Mul(a, b Node) Node {
	if a == b {
		return g.op(simd.OpSquare, a)
	}
	return g.symmetric(simd.OpMul, a, b, 1)
}

// Scale returns factor·a.
func (g *Graph) Scale(factor float64, a Node) Node { return g.Mul(g.Const(factor), a) }

// FMA returns a·b + c.
func (g *Graph) FMA(a, b, c Node) Node { return g.Add(g.Mul(a, b), c) }

// Div returns a / b.
func (g *Graph) Div(a, b Node) Node {
	if v, ok := g.Constant(b); ok {
		if fraction, _ := math.Frexp(v); math.Abs(fraction) == 0.5 && !math.IsInf(1/v, 0) {
			return g.Scale(1/v, a) // exact for a power of two
		}
	}
	return g.op(simd.OpDiv, a, b)
}

// Neg returns −a.
func (g *Graph) Neg(a Node) Node { return g.op(simd.OpNeg, a) }

// Abs returns |a|.
func (g *Graph) Abs(a Node) Node { return g.op(simd.OpAbs, a) }

// Min returns the lesser of a and b, or NaN if either is.
func (g *Graph) Min(a, b Node) Node { return g.extreme(simd.OpMin, simd.OpAtMost, a, b, math.Inf(1)) }

// Max returns the greater of a and b, or NaN if either is.
func (g *Graph) Max(a, b Node) Node { return g.extreme(simd.OpMax, simd.OpAtLeast, a, b, math.Inf(-1)) }

func (g *Graph) extreme(general, bounded simd.Op, a, b Node, identity float64) Node {
	if _, ok := g.Constant(a); ok {
		a, b = b, a
	}
	if v, ok := g.Constant(b); ok && v != identity && !math.IsNaN(v) {
		return g.op(bounded, a, b)
	}
	return g.symmetric(general, a, b, identity)
}

// Clip returns a, held within [lo, hi].
func (g *Graph) Clip(a, lo, hi Node) Node { return g.Min(g.Max(a, lo), hi) }

// Floor returns ⌊a⌋.
func (g *Graph) Floor(a Node) Node { return g.op(simd.OpFloor, a) }

// Round returns the nearest integer, with halves going to the even one.
func (g *Graph) Round(a Node) Node { return g.op(simd.OpRound, a) }

// Sign returns −1, 0 or 1, and NaN for NaN.
func (g *Graph) Sign(a Node) Node {
	return g.Select(g.Less(g.Const(0), g.Abs(a)), g.op(simd.OpCopySign, g.Const(1), a), a)
}

// Less returns a < b as 0 or 1. Every comparison but NotEq is false for NaN.
func (g *Graph) Less(a, b Node) Node { return g.op(simd.OpLess, a, b) }

// LessEq returns a ≤ b.
func (g *Graph) LessEq(a, b Node) Node { return g.op(simd.OpLessEq, a, b) }

// Greater returns a > b.
func (g *Graph) Greater(a, b Node) Node { return g.Less(b, a) }

// GreaterEq returns a ≥ b.
func (g *Graph) GreaterEq(a, b Node) Node { return g.LessEq(b, a) }

// Eq returns a = b.
func (g *Graph) Eq(a, b Node) Node { return g.op(simd.OpEq, a, b) }

// NotEq returns a ≠ b.
func (g *Graph) NotEq(a, b Node) Node { return g.op(simd.OpNotEq, a, b) }

// IsNaN returns whether a is NaN.
func (g *Graph) IsNaN(a Node) Node { return g.NotEq(a, a) }

// IsFinite returns whether a is neither NaN nor infinite.
func (g *Graph) IsFinite(a Node) Node { return g.Less(g.Abs(a), g.Const(math.Inf(1))) }

// Truth returns a ≠ 0, which is how every condition is read.
func (g *Graph) Truth(a Node) Node {
	if g.at(a).truth {
		return a
	}
	return g.NotEq(a, g.Const(0))
}

// Not returns a = 0.
func (g *Graph) Not(a Node) Node { return g.Eq(a, g.Const(0)) }

// And returns whether both are true.
func (g *Graph) And(a, b Node) Node {
	if g.is(a, 0) || g.is(b, 0) {
		return g.Const(0)
	}
	return g.symmetric(simd.OpAnd, g.Truth(a), g.Truth(b), 1)
}

// Or returns whether either is true.
func (g *Graph) Or(a, b Node) Node {
	if g.is(a, 1) || g.is(b, 1) {
		return g.Const(1)
	}
	return g.symmetric(simd.OpOr, g.Truth(a), g.Truth(b), 0)
}

// Xor returns whether exactly one is true.
func (g *Graph) Xor(a, b Node) Node { return g.symmetric(simd.OpXor, g.Truth(a), g.Truth(b), 0) }

// All returns whether every condition is true; of none, it is.
func (g *Graph) All(conds ...Node) Node { return g.fold(g.And, 1, conds) }

// Any returns whether some condition is true.
func (g *Graph) Any(conds ...Node) Node { return g.fold(g.Or, 0, conds) }

// Select returns yes where cond is true and no elsewhere. The value not chosen may be NaN.
func (g *Graph) Select(cond, yes, no Node) Node {
	cond = g.Truth(cond)
	switch {
	case g.is(cond, 1) || yes == no:
		return yes
	case g.is(cond, 0):
		return no
	case g.is(yes, 1) && g.is(no, 0):
		return cond
	}
	return g.op(simd.OpSelect, cond, yes, no)
}

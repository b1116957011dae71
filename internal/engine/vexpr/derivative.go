package vexpr

import (
	"math"

	"example.com/planner/internal/engine/simd"
)

// slope stands in for the derivative of a node: it is taken to depend on of alone, at the given rate.
type slope struct{ of, rate Node }

// WithSlope returns value, whose derivative counts as rate times that of the node of.
// It lets a search see through rounding and saturation.
func (g *Graph) WithSlope(value, of, rate Node) Node {
	g.slopes = append(g.slopes, slope{of, rate})
	return g.intern(node{kind: kindOp, op: simd.OpCopy, args: [3]Node{value}, data: uint64(len(g.slopes))})
}

// causes returns the nodes to which a node passes its derivative within one step.
func (g *Graph) causes(n Node) []Node {
	v := g.at(n)
	switch {
	case v.truth, v.op == simd.OpFloor, v.op == simd.OpRound:
		return nil
	case v.kind == kindOp && v.data > 0:
		return []Node{g.slopes[v.data-1].of}
	case v.kind == kindResult:
		return g.args(v.args[0])
	}
	return g.args(n)
}

// chain returns the part of n's adjoint that goes to its i-th cause. value gives the values of the forward pass.
func (g *Graph) chain(n Node, i int, adjoint Node, value func(Node) Node) Node {
	v := *g.at(n)
	switch {
	case v.kind == kindWhen:
		return g.Select(value(v.args[0]), adjoint, g.Const(0))
	case v.kind == kindResult:
		return g.Mul(adjoint, g.resultSlope(n, i, value))
	case v.data > 0:
		return g.Mul(adjoint, value(g.slopes[v.data-1].rate))
	}
	switch v.op {
	case simd.OpCopy, simd.OpAdd:
		return adjoint
	case simd.OpNeg:
		return g.Neg(adjoint)
	case simd.OpSub:
		return [...]Node{adjoint, g.Neg(adjoint)}[i]
	case simd.OpSelect:
		return g.onlyIf(value(v.args[0]), i == 1, adjoint)
	case simd.OpMin, simd.OpAtMost:
		return g.onlyIf(g.LessEq(value(v.args[0]), value(v.args[1])), i == 0, adjoint)
	case simd.OpMax, simd.OpAtLeast:
		return g.onlyIf(g.GreaterEq(value(v.args[0]), value(v.args[1])), i == 0, adjoint)
	}
	return g.Mul(adjoint, g.smoothSlope(n, i, value))
}

// onlyIf returns v where the condition has the wanted truth, and 0 elsewhere.
func (g *Graph) onlyIf(condition Node, wanted bool, v Node) Node {
	if wanted {
		return g.Select(condition, v, g.Const(0))
	}
	return g.Select(condition, g.Const(0), v)
}

// smoothSlope returns the derivative of an arithmetic operation by its i-th argument.
func (g *Graph) smoothSlope(n Node, i int, value func(Node) Node) Node {
	v, one := *g.at(n), g.Const(1)
	switch v.op {
	case simd.OpMul:
		return value(v.args[1-i])
	case simd.OpSquare:
		return g.Scale(2, value(v.args[0]))
	case simd.OpDiv:
		if i == 0 {
			return g.Div(one, value(v.args[1]))
		}
		return g.Neg(g.Div(value(n), value(v.args[1])))
	case simd.OpAbs:
		return g.Sign(value(v.args[0]))
	case simd.OpCopySign:
		if i == 0 {
			return g.Mul(g.Sign(value(v.args[0])), g.Sign(value(n)))
		}
		return g.Const(0)
	case simd.OpSqrt:
		return g.Select(value(n), g.Div(g.Const(0.5), value(n)), g.Const(0))
	case simd.OpExp:
		return value(n)
	case simd.OpLog:
		return g.Div(one, value(v.args[0]))
	case simd.OpTanh:
		return g.Sub(one, g.Mul(value(n), value(n)))
	}
	panic("vexpr: an operation has no derivative")
}

// resultSlope returns the derivative of a sine, a cosine or a Go function's result by its i-th argument.
func (g *Graph) resultSlope(n Node, i int, value func(Node) Node) Node {
	result := *g.at(n)
	multi := *g.at(result.args[0])
	if multi.op == simd.OpSinCos {
		angle := value(multi.args[0])
		return [...]Node{g.Cos(angle), g.Neg(g.Sin(angle))}[result.data]
	}
	// A central difference, with the step that balances rounding against curvature.
	c := g.calls[multi.data]
	args := mapped(c.args, value)
	centre := args[i]
	step := g.Scale(math.Cbrt(0x1p-52), g.Max(g.Abs(centre), g.Const(1)))
	args[i] = g.Add(centre, step)
	above := g.Call(c.fn, c.results, args...)[result.data]
	args[i] = g.Sub(centre, step)
	below := g.Call(c.fn, c.results, args...)[result.data]
	return g.Div(g.Sub(above, below), g.Scale(2, step))
}

func mapped(nodes []Node, convert func(Node) Node) []Node {
	out := make([]Node, len(nodes))
	for i, n := range nodes {
		out[i] = convert(n)
	}
	return out
}

package law

import (
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/policy"
)

// BodyOf is the inverse of Compile, for a law of a valid policy. Its scan must begin at step 0.
// For the law with the guard that a policy.Run adds, take it from Mixed.Programs.
func BodyOf(l *policy.Law) (body Body, shape Shape, table []float64) {
	body = func(g *vexpr.Graph, in Inputs) ([]vexpr.Node, vexpr.Node) {
		var memory []vexpr.Node
		for range l.Next {
			memory = append(memory, g.Carry(g.Const(0)))
		}
		controls, next, outside := emit(g, l, append(in.registers(g), memory...))
		for i, cell := range memory {
			g.Next(cell, next[i])
		}
		return controls, outside
	}
	return body, Shape{States: l.States, Exogenous: l.Exogenous, Preview: l.Preview, Row: l.Row}, l.Table
}

// emit adds one step of a law to a graph, given the registers that come before its results.
func emit(g *vexpr.Graph, l *policy.Law, registers []vexpr.Node) (controls, next []vexpr.Node, outside vexpr.Node) {
	read := func(list ...policy.Register) []vexpr.Node {
		nodes := make([]vexpr.Node, len(list))
		for i, r := range list {
			if r < 0 {
				nodes[i] = g.Const(l.Constants[-1-r])
			} else {
				nodes[i] = registers[r]
			}
		}
		return nodes
	}
	for _, instruction := range l.Code {
		registers = append(registers, apply(g, instruction.Op, read(instruction.Args...)))
	}
	return read(l.Controls...), read(l.Next...), g.Truth(read(l.Outside)[0])
}

type graph = *vexpr.Graph

var unary = map[policy.Op]func(g graph, a vexpr.Node) vexpr.Node{
	policy.OpNeg: graph.Neg, policy.OpAbs: graph.Abs, policy.OpSqrt: graph.Sqrt,
	policy.OpFloor: graph.Floor, policy.OpRound: graph.Round,
	policy.OpExp: graph.Exp, policy.OpLog: graph.Log, policy.OpTanh: graph.Tanh,
	policy.OpSin: graph.Sin, policy.OpCos: graph.Cos,
}

var binary = map[policy.Op]func(g graph, a, b vexpr.Node) vexpr.Node{
	policy.OpAdd: graph.Add, policy.OpSub: graph.Sub, policy.OpMul: graph.Mul, policy.OpDiv: graph.Div,
	policy.OpMin: graph.Min, policy.OpMax: graph.Max, policy.OpCopySign: graph.WithSignOf,
	policy.OpLess: graph.Less, policy.OpLessEq: graph.LessEq, policy.OpEq: graph.Eq, policy.OpNotEq: graph.NotEq,
	policy.OpAnd: graph.And, policy.OpOr: graph.Or,
	policy.OpFiniteOr: func(g graph, a, b vexpr.Node) vexpr.Node { return g.Select(g.IsFinite(a), a, b) },
}

func apply(g *vexpr.Graph, op policy.Op, args []vexpr.Node) vexpr.Node {
	switch {
	case op == policy.OpDot:
		sum := g.Const(0)
		for i := 0; i < len(args); i += 2 {
			sum = g.FMA(args[i], args[i+1], sum)
		}
		return sum
	case op == policy.OpSelect:
		return g.Select(args[0], args[1], args[2])
	case len(args) == 1:
		return unary[op](g, args[0])
	}
	return binary[op](g, args[0], args[1])
}

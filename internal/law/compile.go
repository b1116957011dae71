package law

import (
	"errors"
	"fmt"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/policy"
)

// Compile returns a body as a law. table is laid out [step][shape.Row]; a single row serves every step, and then
// the policy needs its Steps. Values that are exact in float32 take half of the room in a file.
func Compile(body Body, shape Shape, table []float64) (*policy.Law, error) {
	whole := shape.Row > 0 && len(table) > 0 && len(table)%shape.Row == 0
	if !whole && shape.Row+len(table) > 0 {
		return nil, fmt.Errorf("law: a table of %d numbers does not divide into rows of %d", len(table), shape.Row)
	}
	g := vexpr.NewGraph()
	in := Inputs{States: g.Inputs(shape.States, vexpr.PerLane|vexpr.PerStep), Row: g.Inputs(shape.Row, vexpr.PerStep)}
	for range shape.Preview + 1 {
		in.Exogenous = append(in.Exogenous, g.Inputs(shape.Exogenous, vexpr.PerLane|vexpr.PerStep))
	}
	c := compiler{g: g, uses: map[vexpr.Node]int{}, registers: map[vexpr.Node]policy.Register{}}
	for r, n := range in.registers(g) {
		c.registers[n] = policy.Register(r)
	}
	controls, outside := body(g, in)
	if outside == (vexpr.Node{}) {
		outside = g.Const(0)
	}
	if err := c.survey(append(slices.Clone(controls), outside)...); err != nil {
		return nil, err
	}
	c.law = &policy.Law{
		States: shape.States, Exogenous: shape.Exogenous, Preview: shape.Preview, Row: shape.Row,
		Table: slices.Clone(table), Next: make([]policy.Register, len(c.carries)),
	}
	c.law.Controls = c.emitAll(controls)
	c.law.Outside = c.emit(outside)
	for i, carry := range c.carries {
		_, next, _ := g.CarryOf(carry)
		c.law.Next[i] = c.emit(next)
	}
	return c.law, nil
}

type compiler struct {
	g   *vexpr.Graph
	law *policy.Law
	// uses counts the readers of each node that an output needs, and carries lists those that are memory.
	uses      map[vexpr.Node]int
	carries   []vexpr.Node
	registers map[vexpr.Node]policy.Register
}

// survey counts a use of each node, and at the first goes on to its sources.
func (c *compiler) survey(nodes ...vexpr.Node) error {
	for _, n := range nodes {
		c.uses[n]++
		_, isInput := c.registers[n]
		_, isConstant := c.g.Constant(n)
		if c.uses[n] > 1 || isInput || isConstant {
			continue
		}
		op, sources, ok := c.g.Arithmetic(n)
		if init, next, isCarry := c.g.CarryOf(n); isCarry {
			c.carries = append(c.carries, n)
			sources = []vexpr.Node{init, next}
		} else if !ok {
			return errors.New("law: the body uses noise, a Go function, or an input or index that a policy lacks")
		} else if _, known := stored[op]; !known && op != simd.OpCopy {
			return fmt.Errorf("law: a policy has no counterpart of the engine's operation %d", op)
		}
		if err := c.survey(sources...); err != nil {
			return err
		}
	}
	return nil
}

// stored gives the counterpart of each operation that a graph can hold.
var stored = map[simd.Op]policy.Op{
	simd.OpAdd: policy.OpAdd, simd.OpSub: policy.OpSub, simd.OpMul: policy.OpMul, simd.OpDiv: policy.OpDiv,
	simd.OpMin: policy.OpMin, simd.OpAtMost: policy.OpMin, simd.OpMax: policy.OpMax, simd.OpAtLeast: policy.OpMax,
	simd.OpNeg: policy.OpNeg, simd.OpAbs: policy.OpAbs, simd.OpCopySign: policy.OpCopySign,
	simd.OpSquare: policy.OpMul, simd.OpSqrt: policy.OpSqrt, simd.OpFloor: policy.OpFloor, simd.OpRound: policy.OpRound,
	simd.OpExp: policy.OpExp, simd.OpLog: policy.OpLog, simd.OpTanh: policy.OpTanh,
	simd.OpSin: policy.OpSin, simd.OpCos: policy.OpCos,
	simd.OpLess: policy.OpLess, simd.OpLessEq: policy.OpLessEq, simd.OpEq: policy.OpEq, simd.OpNotEq: policy.OpNotEq,
	simd.OpAnd: policy.OpAnd, simd.OpOr: policy.OpOr, simd.OpXor: policy.OpNotEq, simd.OpSelect: policy.OpSelect,
}

func (c *compiler) emitAll(nodes []vexpr.Node) []policy.Register {
	registers := make([]policy.Register, len(nodes))
	for i, n := range nodes {
		registers[i] = c.emit(n)
	}
	return registers
}

// emit returns the register of a node, adding the instructions that it needs.
func (c *compiler) emit(n vexpr.Node) policy.Register {
	r, done := c.registers[n]
	if !done {
		r = c.translate(n)
		c.registers[n] = r
	}
	return r
}

func (c *compiler) translate(n vexpr.Node) policy.Register {
	if v, ok := c.g.Constant(n); ok {
		return c.law.Constant(v)
	}
	if init, _, ok := c.g.CarryOf(n); ok {
		cell := c.law.Layout().Memory + policy.Register(slices.Index(c.carries, n))
		if init == c.g.Const(0) {
			return cell
		}
		return c.law.Emit(policy.OpSelect, policy.StepRegister, cell, c.emit(init))
	}
	op, args, _ := c.g.Arithmetic(n)
	switch {
	case op == simd.OpCopy:
		return c.emit(args[0])
	case op == simd.OpSquare:
		args = []vexpr.Node{args[0], args[0]}
	case isSum(op) && slices.ContainsFunc(args, c.fusible):
		return c.law.Emit(policy.OpDot, c.emitAll(c.factors(op, args))...)
	}
	return c.law.Emit(stored[op], c.emitAll(args)...)
}

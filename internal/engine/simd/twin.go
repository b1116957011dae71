package simd

import (
	"math"
	"slices"
)

// interpret is the tile machine in plain Go.
func interpret[T Float](instrs []Instr, m *banks[T], passes int, host Host) error {
	var accumulator, spreadB, spreadC [maxTileLanes]T
	lanes := TileLanes[T]()
	x := accumulator[:lanes]
	for t := range passes {
		for pc := 0; pc < len(instrs); pc++ {
			in := &instrs[pc]
			copy(x, fetch(m.a, in.A, t, x))
			switch in.Op {
			case OpSkip:
				if !slices.Contains(x, 1) {
					pc += in.Arg
				}
			case OpCall:
				if err := host.Call(in.Arg, t); err != nil {
					return err
				}
			case OpUniform, OpNormal:
				drawTile(in.Op, x, m.b[in.B.At+t*in.B.Stride:], m.c[in.C.At:], t)
			default:
				apply(in.Op, x, fetch(m.b, in.B, t, spreadB[:lanes]), fetch(m.c, in.C, t, spreadC[:lanes]))
			}
			copy(fetch(m.dst, in.Dst, t, x), x)
		}
	}
	return nil
}

// fetch returns an operand's tile. A scalar is spread over spare.
func fetch[T Float](memory []T, o Operand, t int, spare []T) []T {
	at := o.At + t*o.Stride
	switch o.Kind {
	case Tile:
		return memory[at : at+len(spare)]
	case Scalar:
		Fill(spare, memory[at])
		return spare
	}
	return nil
}

func apply[T Float](op Op, x, b, c []T) {
	switch {
	case op == OpSinCos:
		for i, v := range x {
			sin, cos := math.Sincos(float64(v))
			x[i], c[i] = T(sin), T(cos)
		}
	case op < OpAdd || op >= OpExp:
		applyUnary(op, x)
	case op < OpLess:
		applyArithmetic(op, x, b)
	case op < OpMulAdd:
		applyLogic(op, x, b)
	default:
		applyTernary(op, x, b, c)
	}
}

var functions = [opCount]func(float64) float64{
	OpSqrt: math.Sqrt, OpFloor: math.Floor, OpRound: math.RoundToEven,
	OpExp: math.Exp, OpLog: math.Log, OpTanh: math.Tanh, OpSin: math.Sin, OpCos: math.Cos,
}

// each1, each2 and each3 are inlined together with f, so that each case below becomes a plain loop.
func each1[T Float](x []T, f func(x T) T) {
	for i, v := range x {
		x[i] = f(v)
	}
}

func each2[T Float](x, b []T, f func(x, b T) T) {
	for i, v := range x {
		x[i] = f(v, b[i])
	}
}

func each3[T Float](x, b, c []T, f func(x, b, c T) T) {
	for i, v := range x {
		x[i] = f(v, b[i], c[i])
	}
}

func truth[T Float](holds bool) T {
	if holds {
		return 1
	}
	return 0
}

func choose[T Float](cond, yes, no T) T {
	if cond != 0 {
		return yes
	}
	return no
}

func applyUnary[T Float](op Op, x []T) {
	switch op {
	case OpCopy:
	case OpNeg:
		each1(x, func(x T) T { return -x })
	case OpAbs:
		each1(x, func(x T) T { return T(math.Abs(float64(x))) })
	case OpSquare:
		each1(x, func(x T) T { return x * x })
	default:
		f := functions[op]
		each1(x, func(x T) T { return T(f(float64(x))) })
	}
}

func applyArithmetic[T Float](op Op, x, b []T) {
	switch op {
	case OpAdd:
		each2(x, b, func(x, b T) T { return x + b })
	case OpSub:
		each2(x, b, func(x, b T) T { return x - b })
	case OpSubFrom:
		each2(x, b, func(x, b T) T { return b - x })
	case OpMul:
		each2(x, b, func(x, b T) T { return x * b })
	case OpDiv:
		each2(x, b, func(x, b T) T { return x / b })
	case OpDivInto:
		each2(x, b, func(x, b T) T { return b / x })
	case OpMin, OpAtMost:
		each2(x, b, func(x, b T) T { return min(x, b) })
	case OpMax, OpAtLeast:
		each2(x, b, func(x, b T) T { return max(x, b) })
	}
}

func applyLogic[T Float](op Op, x, b []T) {
	switch op {
	case OpLess:
		each2(x, b, func(x, b T) T { return truth[T](x < b) })
	case OpLessEq:
		each2(x, b, func(x, b T) T { return truth[T](x <= b) })
	case OpGreater:
		each2(x, b, func(x, b T) T { return truth[T](x > b) })
	case OpGreaterEq:
		each2(x, b, func(x, b T) T { return truth[T](x >= b) })
	case OpEq:
		each2(x, b, func(x, b T) T { return truth[T](x == b) })
	case OpNotEq, OpXor:
		each2(x, b, func(x, b T) T { return truth[T](x != b) })
	case OpAnd:
		each2(x, b, func(x, b T) T { return x * b })
	case OpOr:
		each2(x, b, func(x, b T) T { return x + b - x*b })
	case OpKeep:
		each2(x, b, func(x, b T) T { return choose(b, x, 0) })
	case OpCopySign:
		each2(x, b, func(x, b T) T { return T(math.Copysign(float64(x), float64(b))) })
	case OpSquareAdd:
		each2(x, b, func(x, b T) T { return x*x + b })
	}
}

func applyTernary[T Float](op Op, x, b, c []T) {
	switch op {
	case OpMulAdd:
		each3(x, b, c, func(x, b, c T) T { return x*b + c })
	case OpMulSub:
		each3(x, b, c, func(x, b, c T) T { return x*b - c })
	case OpNegMulAdd:
		each3(x, b, c, func(x, b, c T) T { return c - x*b })
	case OpAddMul:
		each3(x, b, c, func(x, b, c T) T { return b*c + x })
	case OpMulLess:
		each3(x, b, c, func(x, b, c T) T { return b*c - x })
	case OpSubMul:
		each3(x, b, c, func(x, b, c T) T { return x - b*c })
	case OpSelect:
		each3(x, b, c, choose)
	}
}

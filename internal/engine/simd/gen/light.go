package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// light describes an operation on the accumulator. body changes one vector x, given the operands'
// vectors, followed by the result of shared, if there is one, in a register.
func light(name string, operands int, shared func(*kernel) op, body func(k *kernel, x op, in []op)) handler {
	return handler{name, operands, func(k *kernel, scalar []bool) {
		sources := make([]op, operands)
		for j := range sources {
			sources[j] = k.locate([]reg.GPPhysical{reg.RAX, reg.RDX}[j], j+1, []reg.Register{bankB, bankC}[j])
			if scalar[j] {
				sources[j] = k.broadcast(k.fresh(), sources[j])
			}
		}
		if shared != nil {
			sources = append(sources, k.load(shared(k)))
		}
		for _, x := range k.accumulator() {
			body(k, x, sources)
			for j, source := range sources {
				if tile, ok := source.(operand.Mem); ok {
					sources[j] = tile.Offset(k.width)
				}
			}
		}
		k.next(operands, k.accumulator())
	}}
}

func zero(k *kernel) op { return k.number(0) }
func one(k *kernel) op  { return k.number(1) }

type binaryOp func(k *kernel, dst, a, b op) op

func forward(name string, f binaryOp) handler {
	return light(name, 1, nil, func(k *kernel, x op, in []op) { f(k, x, x, in[0]) })
}

func backward(name string, f binaryOp) handler {
	return light(name, 1, nil, func(k *kernel, x op, in []op) { f(k, x, in[0], x) })
}

// extreme mends the one case in which min or max loses a NaN.
func extreme(name string, f binaryOp) handler {
	return light(name, 1, nil, func(k *kernel, x op, in []op) {
		k.blend(x, k.compare(x, unordered, x), f(k, k.fresh(), x, in[0]), x)
	})
}

func comparison(name string, predicate operand.U8) handler {
	return light(name, 1, one, func(k *kernel, x op, in []op) { k.keep(x, k.compare(x, predicate, in[0]), in[1]) })
}

// fused applies a fused multiply-add, with whichever operand is a register in the place that needs one.
func fused(name string, forms func(k *kernel) (bThenC, cThenB func(...op))) handler {
	return light(name, 2, nil, func(k *kernel, x op, in []op) {
		bThenC, cThenB := forms(k)
		if operand.IsMem(in[1]) {
			bThenC(in[1], k.register(in[0]), x)
		} else {
			cThenB(in[0], in[1], x)
		}
	})
}

func lightHandlers() []handler {
	type form = func(...op)
	both := func(f form) (form, form) { return f, f }
	return []handler{
		light("OpNeg", 0, (*kernel).signBit, func(k *kernel, x op, in []op) { k.xor(x, x, in[0]) }),
		light("OpAbs", 0, (*kernel).allButSign, func(k *kernel, x op, in []op) { k.and(x, x, in[0]) }),
		light("OpSquare", 0, nil, func(k *kernel, x op, _ []op) { k.mul(x, x, x) }),
		light("OpSqrt", 0, nil, func(k *kernel, x op, _ []op) { k.sqrt(x, x) }),
		light("OpFloor", 0, nil, func(k *kernel, x op, _ []op) { k.round(x, down) }),
		light("OpRound", 0, nil, func(k *kernel, x op, _ []op) { k.round(x, toEven) }),
		forward("OpAdd", (*kernel).add), forward("OpSub", (*kernel).sub), backward("OpSubFrom", (*kernel).sub),
		forward("OpMul", (*kernel).mul), forward("OpDiv", (*kernel).div), backward("OpDivInto", (*kernel).div),
		extreme("OpMin", (*kernel).min), extreme("OpMax", (*kernel).max),
		backward("OpAtMost", (*kernel).min), backward("OpAtLeast", (*kernel).max),
		comparison("OpLess", less), comparison("OpLessEq", lessEq), comparison("OpGreater", greater),
		comparison("OpGreaterEq", greaterEq), comparison("OpEq", equal), comparison("OpNotEq", notEqual),
		forward("OpAnd", (*kernel).and), forward("OpOr", (*kernel).or), forward("OpXor", (*kernel).xor),
		light("OpKeep", 1, zero, func(k *kernel, x op, in []op) { k.keep(x, k.compare(in[1], notEqual, in[0]), x) }),
		light("OpCopySign", 1, (*kernel).signBit, func(k *kernel, x op, in []op) {
			differs := k.xor(k.fresh(), x, in[0])
			k.xor(x, x, k.and(differs, differs, in[1]))
		}),
		light("OpSquareAdd", 1, nil, func(k *kernel, x op, in []op) { k.mulAdd(x, x, in[0]) }),
		fused("OpMulAdd", func(k *kernel) (form, form) {
			return by(k, k.VFMADD213PS, k.VFMADD213PD), by(k, k.VFMADD132PS, k.VFMADD132PD)
		}),
		fused("OpMulSub", func(k *kernel) (form, form) {
			return by(k, k.VFMSUB213PS, k.VFMSUB213PD), by(k, k.VFMSUB132PS, k.VFMSUB132PD)
		}),
		fused("OpNegMulAdd", func(k *kernel) (form, form) {
			return by(k, k.VFNMADD213PS, k.VFNMADD213PD), by(k, k.VFNMADD132PS, k.VFNMADD132PD)
		}),
		fused("OpAddMul", func(k *kernel) (form, form) { return both(by(k, k.VFMADD231PS, k.VFMADD231PD)) }),
		fused("OpMulLess", func(k *kernel) (form, form) { return both(by(k, k.VFMSUB231PS, k.VFMSUB231PD)) }),
		fused("OpSubMul", func(k *kernel) (form, form) { return both(by(k, k.VFNMADD231PS, k.VFNMADD231PD)) }),
		light("OpSelect", 2, zero, func(k *kernel, x op, in []op) { k.blend(x, k.compare(x, notEqual, in[2]), in[1], in[0]) }),
	}
}

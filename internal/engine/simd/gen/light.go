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
			place := k.locate([]reg.GPPhysical{reg.RAX, reg.RDX}[j], j+1, []reg.Register{bankB, bankC}[j])
			sources[j] = place
			if scalar[j] {
				sources[j] = k.broadcast(k.fresh(), place)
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

func function(name string, f unaryCode) handler {
	return light(name, 0, nil, func(k *kernel, x op, _ []op) { k.unary(f, x, x) })
}

func forward(name string, f binaryCode) handler {
	return light(name, 1, nil, func(k *kernel, x op, in []op) { k.binary(f, x, x, in[0]) })
}

func backward(name string, f binaryCode) handler {
	return light(name, 1, nil, func(k *kernel, x op, in []op) { k.binary(f, x, in[0], x) })
}

func comparison(name string, holds relation) handler {
	return light(name, 1, one, func(k *kernel, x op, in []op) { k.keep(x, k.compare(x, holds, in[0]), in[1]) })
}

// asFactor and asAddend are the fused multiply-adds, by the part that the accumulator plays.
func asFactor(name string, s signs) handler {
	return light(name, 2, nil, func(k *kernel, x op, in []op) { k.move(x, k.fuse(s, x, in[0], in[1])) })
}

func asAddend(name string, s signs) handler {
	return light(name, 2, nil, func(k *kernel, x op, in []op) { k.accumulate(s, x, in[0], in[1]) })
}

func lightHandlers() []handler {
	return []handler{
		light("OpNeg", 0, (*kernel).signBit, func(k *kernel, x op, in []op) { k.xor(x, x, in[0]) }),
		light("OpAbs", 0, (*kernel).allButSign, func(k *kernel, x op, in []op) { k.and(x, x, in[0]) }),
		light("OpSquare", 0, nil, func(k *kernel, x op, _ []op) { k.mul(x, x, x) }),
		function("OpSqrt", squareRoot), function("OpFloor", roundDown), function("OpRound", roundToEven),
		forward("OpAdd", add), forward("OpSub", sub), backward("OpSubFrom", sub),
		forward("OpMul", mul), forward("OpDiv", div), backward("OpDivInto", div),
		forward("OpMin", minimum), forward("OpMax", maximum),
		backward("OpAtMost", atMost), backward("OpAtLeast", atLeast),
		comparison("OpLess", less), comparison("OpLessEq", lessEq), comparison("OpGreater", greater),
		comparison("OpGreaterEq", greaterEq), comparison("OpEq", equal), comparison("OpNotEq", notEqual),
		forward("OpAnd", and), forward("OpOr", or), forward("OpXor", xor),
		light("OpKeep", 1, zero, func(k *kernel, x op, in []op) { k.keep(x, k.compare(in[1], notEqual, in[0]), x) }),
		light("OpCopySign", 1, (*kernel).signBit, func(k *kernel, x op, in []op) {
			differs := k.xor(k.fresh(), x, in[0])
			k.xor(x, x, k.and(differs, differs, in[1]))
		}),
		light("OpSquareAdd", 1, nil, func(k *kernel, x op, in []op) { k.move(x, k.mulAdd(x, x, in[0])) }),
		asFactor("OpMulAdd", productPlus), asFactor("OpMulSub", productMinus), asFactor("OpNegMulAdd", minusProduct),
		asAddend("OpAddMul", productPlus), asAddend("OpMulLess", productMinus), asAddend("OpSubMul", minusProduct),
		light("OpSelect", 2, zero, func(k *kernel, x op, in []op) {
			k.blend(x, k.compare(x, notEqual, in[2]), in[1], in[0])
		}),
	}
}

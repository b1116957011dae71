package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The machine is threaded code: a list of 64-bit words, in which the address of a handler is followed by
// its operands, each an offset and a stride. A handler ends by jumping to the next. These registers
// hold the machine's state, and the first vector registers are the accumulator. AX, BX, CX and DX are for
// the handlers, and scratch is for the instruction sets.
var (
	code, cursor               = reg.RDI, reg.RSI
	passNumber, passCount      = reg.R8, reg.R9
	bankD, bankA, bankB, bankC = reg.R10, reg.R11, reg.R12, reg.R13
	scratch                    = reg.R15
)

const wordSize = 8

func (k *kernel) emitEntry() error {
	k.Function("enter")
	k.Attributes(attr.NOSPLIT)
	k.SignatureExpr("func(code *uint64, from, pass, passes int, dst, a, b, c *byte) (stop, stopPass int)")
	for i, r := range []reg.Register{code, cursor, passNumber, passCount, bankD, bankA, bankB, bankC} {
		parameter, err := k.ParamIndex(i).Resolve()
		if err != nil {
			return err
		}
		k.set(r, parameter.Addr)
	}
	k.increase(cursor, code)
	k.set(reg.RAX, at(cursor, 0))
	k.call(reg.RAX)
	k.decrease(cursor, code)
	for i, r := range []reg.Register{cursor, passNumber} {
		result, err := k.ReturnIndex(i).Resolve()
		if err != nil {
			return err
		}
		k.set(result.Addr, r)
	}
	k.RET()
	return nil
}

func (k *kernel) accumulator() []op {
	x := make([]op, k.tileVectors)
	for i := range x {
		x[i] = reg.Vector.Lookup(reg.Index(i), reg.Spec(k.fresh().(reg.Register).Mask()))
	}
	return x
}

// locate puts in r the address of the operand in the given word, counted from 1.
func (k *kernel) locate(r reg.GPPhysical, word int, bank reg.Register) operand.Mem {
	k.atPass(r, at(cursor, wordSize*word))
	k.increase(r, bank)
	return at(r, 0)
}

// dispatch goes on to the handler at the cursor. live lists the registers that it will read.
func (k *kernel) dispatch(live []op) {
	k.set(reg.RAX, at(cursor, 0))
	k.jump(reg.RAX, live)
}

// next passes over a handler's operands and goes on.
func (k *kernel) next(operands int, live []op) {
	k.increase(cursor, integer(wordSize*(1+operands)))
	k.dispatch(live)
}

func (k *kernel) loadAccumulator(word int, scalar bool) {
	src := k.locate(reg.RAX, word, bankA)
	accumulator := k.accumulator()
	for i, x := range accumulator {
		switch {
		case !scalar:
			k.move(x, src.Offset(i*k.width))
		case i == 0:
			k.broadcast(x, src)
		default:
			k.move(x, accumulator[0])
		}
	}
}

func (k *kernel) storeAccumulator() operand.Mem {
	dst := k.locate(reg.RDX, 1, bankD)
	for i, x := range k.accumulator() {
		k.move(dst.Offset(i*k.width), x)
	}
	return dst
}

func controlHandlers() []handler {
	return []handler{
		{"opLoad", 1, func(k *kernel, scalar []bool) {
			k.loadAccumulator(1, scalar[0])
			k.next(1, k.accumulator())
		}},
		{"opStore", 0, func(k *kernel, _ []bool) {
			k.storeAccumulator()
			k.next(1, k.accumulator())
		}},
		{"opStoreLoad", 1, func(k *kernel, scalar []bool) {
			k.storeAccumulator()
			k.loadAccumulator(2, scalar[0])
			k.next(2, k.accumulator())
		}},
		{"opRepeat", 0, func(k *kernel, _ []bool) {
			k.increase(passNumber, integer(1))
			k.branch(passNumber, greaterEq, passCount, "done")
			k.set(cursor, code)
			k.dispatch(nil)
			k.Label("done")
			k.RET()
		}},
		{"OpCall", 0, func(k *kernel, _ []bool) { k.RET() }},
		{"OpSkip", 0, func(k *kernel, _ []bool) {
			x := k.accumulator()
			some := k.or(k.fresh(), x[0], x[1])
			for _, more := range x[2:] {
				k.or(some, some, more)
			}
			k.branchIfAny(k.compare(some, notEqual, k.number(0)), "needed")
			k.increase(cursor, at(cursor, wordSize))
			k.dispatch(x)
			k.Label("needed")
			k.next(1, x)
		}},
	}
}

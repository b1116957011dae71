package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The machine is threaded code: a list of 64-bit words, in which the address of a handler is followed by
// its operands, each an offset and a stride. A handler ends by jumping to the next. These registers
// hold the machine's state; AX, CX and DX are scratch, and the first eight vector registers are the accumulator.
var (
	code, cursor               = reg.RDI, reg.RSI
	passNumber, passCount      = reg.R8, reg.R9
	bankD, bankA, bankB, bankC = reg.R10, reg.R11, reg.R12, reg.R13
)

const tileVectors = 8

func emitEnter(ctx *build.Context) {
	ctx.Function("enter")
	ctx.Attributes(attr.NOSPLIT)
	ctx.SignatureExpr("func(code *uint64, from, pass, passes int, dst, a, b, c *byte) (stop, stopPass int)")
	for i, r := range []reg.Register{code, cursor, passNumber, passCount, bankD, bankA, bankB, bankC} {
		ctx.Load(ctx.ParamIndex(i), r)
	}
	ctx.LEAQ(operand.Mem{Base: code, Index: cursor, Scale: 8}, cursor)
	ctx.MOVQ(at(cursor, 0), reg.RAX)
	ctx.Instruction(&ir.Instruction{Opcode: "CALL", Operands: []op{reg.RAX}})
	ctx.VZEROUPPER()
	ctx.SUBQ(code, cursor)
	ctx.SHRQ(operand.U8(3), cursor)
	ctx.Store(cursor, ctx.ReturnIndex(0))
	ctx.Store(passNumber, ctx.ReturnIndex(1))
	ctx.RET()
}

func (k *kernel) accumulator() []op {
	if k.wide() {
		return []op{reg.Z0, reg.Z1, reg.Z2, reg.Z3, reg.Z4, reg.Z5, reg.Z6, reg.Z7}
	}
	return []op{reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7}
}

// locate puts in r the address of the operand in the given word, counted from 1.
func (k *kernel) locate(r reg.GPPhysical, word int, bank reg.Register) operand.Mem {
	k.MOVL(at(cursor, 8*word+4), r.As32())
	k.IMULL(passNumber.As32(), r.As32())
	k.ADDL(at(cursor, 8*word), r.As32())
	k.ADDQ(bank, r)
	return at(r, 0)
}

// jump goes on to the handler at the cursor. live lists the registers that it will read.
func (k *kernel) jump(live []op) {
	k.MOVQ(at(cursor, 0), reg.RAX)
	k.Instruction(&ir.Instruction{Opcode: "JMP", Operands: []op{reg.RAX}, Inputs: live, IsTerminal: true})
}

// next passes over a handler's operands and goes on.
func (k *kernel) next(operands int, live []op) {
	k.ADDQ(operand.U8(8+8*operands), cursor)
	k.jump(live)
}

func (k *kernel) loadAccumulator(word int, scalar bool) {
	src := k.locate(reg.RAX, word, bankA)
	for i, x := range k.accumulator() {
		switch {
		case !scalar:
			k.move(x, src.Offset(i*k.width))
		case i == 0:
			k.broadcast(x, src)
		default:
			k.move(x, k.accumulator()[0])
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
			k.INCQ(passNumber)
			k.CMPQ(passNumber, passCount)
			k.JGE(operand.LabelRef("done"))
			k.MOVQ(code, cursor)
			k.jump(nil)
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
			k.testMask(k.compare(some, notEqual, k.number(0)))
			k.JNE(operand.LabelRef("needed"))
			k.ADDQ(at(cursor, 8), cursor)
			k.jump(x)
			k.Label("needed")
			k.next(1, x)
		}},
	}
}

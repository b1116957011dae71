package main

import (
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// neon is the vector unit of arm64. avo knows only x86, but its list of instructions and its register allocator
// serve any processor: Xn stands for Vn, and the n-th general register for Rn, until spellARM64 renames them.
// Only loads and stores touch memory.
type neon struct{ *assembler }

func newNEON(a *assembler) isa { return neon{a} }

// scalar emits an instruction of Go's assembler that touches no vector register.
func (n neon) scalar(opcode string, operands ...op) {
	n.Instruction(&ir.Instruction{Opcode: opcode, Operands: operands})
}

// scalarSource returns src, loading it first if it is in memory.
func (n neon) scalarSource(src op) op {
	if operand.IsMem(src) {
		n.set(scratch, src)
		return scratch
	}
	return src
}

func (n neon) set(dst, src op)                  { n.scalar("MOVD", src, dst) }
func (n neon) increase(r reg.GPPhysical, by op) { n.scalar("ADD", n.scalarSource(by), r) }
func (n neon) decrease(r reg.GPPhysical, by op) { n.scalar("SUB", n.scalarSource(by), r) }

func (n neon) atPass(r reg.GPPhysical, word operand.Mem) {
	n.scalar("MOVWU", word.Offset(4), scratch)
	n.scalar("MOVWU", word, r)
	n.scalar("MADDW", passNumber, r, scratch, r)
}

func (n neon) branch(a reg.GPPhysical, holds relation, b op, label string) {
	jumps := [...]string{equal: "BEQ", notEqual: "BNE", less: "BLT", lessEq: "BLE", greater: "BGT", greaterEq: "BGE"}
	n.scalar("CMP", n.scalarSource(b), a)
	n.Instruction(&ir.Instruction{
		Opcode: jumps[holds], Operands: []op{operand.LabelRef(label)}, IsBranch: true, IsConditional: true,
	})
}

func (n neon) jump(r reg.GPPhysical, live []op) {
	to := verbatim("(%s)", name(r))
	n.Instruction(&ir.Instruction{Opcode: "JMP", Operands: []op{to}, Inputs: live, IsTerminal: true})
}

func (n neon) call(r reg.GPPhysical) {
	n.set(poolBase, verbatim("$%s(SB)", n.pool.global.Symbol))
	n.scalar("CALL", verbatim("(%s)", name(r)))
}

func (n neon) fresh() op { return n.XMM() }

// load and store move the 16, 8 or 4 bytes that the opcode names: FMOVQ, FMOVD or FMOVS.
func (n neon) load(opcode string, dst op, src operand.Mem) op {
	if src.Symbol == n.pool.global.Symbol {
		src = at(poolBase, src.Disp)
	}
	n.Instruction(&ir.Instruction{Opcode: opcode, Operands: []op{src, dst}, Outputs: []op{dst}})
	return dst
}

func (n neon) store(opcode string, dst operand.Mem, src op) {
	n.Instruction(&ir.Instruction{Opcode: opcode, Operands: []op{src, dst}, Inputs: []op{src}})
}

func (n neon) move(dst, src op) op {
	to, isStore := dst.(operand.Mem)
	from, isLoad := src.(operand.Mem)
	switch {
	case isStore:
		n.store("FMOVQ", to, src)
	case isLoad:
		n.load("FMOVQ", dst, from)
	case dst != src:
		n.emit(orr, dst, src, src)
	}
	return dst
}

// register returns src, loading it first if it is in memory.
func (n neon) register(src op) op {
	if operand.IsMem(src) {
		return n.move(n.fresh(), src)
	}
	return src
}

// emit adds a vector instruction.
func (n neon) emit(e encoding, dst op, sources ...op) op {
	in := &ir.Instruction{Opcode: "WORD", Operands: []op{e.in(n.size), dst}, Outputs: []op{dst}}
	for _, src := range sources {
		in.Inputs = append(in.Inputs, n.register(src))
	}
	in.Operands = append(in.Operands, in.Inputs...)
	if e.readsDestination {
		in.Inputs = append(in.Inputs, dst)
	}
	n.Instruction(in)
	return dst
}

func (n neon) broadcast(dst op, src operand.Mem) op {
	return n.emit(dupLane(n.size, 0), dst, n.load(by(n.size, "FMOVS", "FMOVD"), dst, src))
}

func (n neon) broadcastInt(r reg.GPPhysical) op { return n.emit(dupInt, n.fresh(), r) }

func (n neon) unary(code unaryCode, dst, a op) op {
	return n.emit([...]encoding{squareRoot: fsqrt, roundDown: frintm, roundToEven: frintn, fromInt: scvtf}[code], dst, a)
}

func (n neon) binary(code binaryCode, dst, a, b op) op {
	switch code {
	case lowest: // FMINNM would not pass over a signalling NaN
		return n.blend(dst, n.compare(a, less, b), b, a)
	case highest:
		return n.blend(dst, n.compare(a, greater, b), b, a)
	}
	return n.emit([...]encoding{
		add: fadd, sub: fsub, mul: fmul, div: fdiv,
		and: andBits, or: orr, xor: eor,
		addInt: addInts, subInt: subInts, mulInt: mulInts,
		minimum: fmin, atMost: fmin,
		maximum: fmax, atLeast: fmax,
	}[code], dst, a, b)
}

func (n neon) shiftLeft(dst, a op, bits int) op  { return n.emit(shl(n.size, bits), dst, a) }
func (n neon) shiftRight(dst, a op, bits int) op { return n.emit(ushr(n.size, bits), dst, a) }

func (n neon) accumulate(s signs, sum, a, b op) op {
	switch s {
	case minusProduct:
		return n.emit(fmls, sum, a, b)
	case productMinus:
		n.emit(fneg, sum, sum)
	}
	return n.emit(fmla, sum, a, b)
}

// fuse works on a copy of the addend, as NEON's products only accumulate.
func (n neon) fuse(s signs, factor, a, b op) op {
	return n.accumulate(s, n.move(n.fresh(), b), factor, a)
}

// A mask is a vector whose lanes are all ones or all zeros.

func (n neon) compare(a op, holds relation, b op) op {
	if holds == less || holds == lessEq {
		a, b = b, a
	}
	tests := [...]encoding{equal: fcmeq, notEqual: fcmeq, less: fcmgt, lessEq: fcmge, greater: fcmgt, greaterEq: fcmge}
	mask := n.emit(tests[holds], n.fresh(), a, b)
	if holds == notEqual {
		n.emit(mvn, mask, mask)
	}
	return mask
}

func (n neon) signMask(a op) op        { return n.emit(cmltZero, n.fresh(), a) }
func (n neon) keep(dst, mask, a op) op { return n.emit(andBits, dst, mask, a) }

func (n neon) blend(dst, mask, no, yes op) op {
	if dst == yes {
		return n.emit(bif, dst, no, mask)
	}
	return n.emit(bit, n.move(dst, no), yes, mask)
}

func (n neon) branchIfAny(mask op, label string) {
	n.emit(fmovToInt, scratch, n.emit(umaxp, n.fresh(), mask, mask))
	n.branch(scratch, notEqual, integer(0), label)
}

func (n neon) loadWidened(src operand.Mem) op {
	return n.emit(fcvtl, n.fresh(), n.load("FMOVD", n.fresh(), src))
}

func (n neon) storeNarrowed(dst operand.Mem, v op) {
	n.store("FMOVD", dst, n.emit(fcvtn, n.fresh(), v))
}

func (n neon) widenHalves(v op) (low, high op) {
	return n.emit(fcvtl, n.fresh(), v), n.emit(fcvtl2, n.fresh(), v)
}

func (n neon) highHalf(v op) op { return n.emit(dupLane(doubleSize, 1), n.fresh(), v) }

func (n neon) storeCombined(dst operand.Mem, v op, combine binaryCode) {
	n.binary(combine, v, n.highHalf(v), v)
	if n.size == singleSize {
		n.binary(combine, v, n.emit(dupLane(singleSize, 1), n.fresh(), v), v)
	}
	n.store(by(n.size, "FMOVS", "FMOVD"), dst, v)
}

func (n neon) storeSums(dst operand.Mem, a, b op) {
	n.emit(faddp, a, a, b)
	if n.size == singleSize {
		n.emit(fcvtl, a, n.emit(faddp, a, a, a))
	}
	n.move(dst, a)
}

// packBelow has two lanes to deal with: unless the first is chosen, the second takes its place.
func (n neon) packBelow(v, bound op, count reg.GPPhysical) op {
	mask := n.compare(v, less, bound)
	n.blend(v, mask, n.highHalf(v), v)
	n.emit(fmovToInt, count, n.emit(addp, mask, mask, mask)) // a chosen lane is −1
	n.scalar("NEG", count, count)
	return v
}

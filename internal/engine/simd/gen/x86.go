package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is AVX2 and AVX-512. An instruction's last source may be in memory.
type x86 struct{ *assembler }

func newX86(a *assembler) isa { return x86{a} }

// checkAVX2 fails if the allocator ran out of the sixteen registers that exist without AVX-512.
func checkAVX2(fn *ir.Function, _ *constants) error {
	for _, in := range fn.Instructions() {
		for _, r := range in.Registers() {
			if r.ID().Index() >= 16 {
				return fmt.Errorf("%s uses %s", fn.Name, r.Asm())
			}
		}
	}
	return nil
}

// broadcastConstants has AVX-512 read only one element of a uniform constant. The linker aligns data to 32 bytes
// at most, so in half of all programs every whole vector would straddle two cache lines.
func broadcastConstants(fn *ir.Function, pool *constants) error {
	for _, in := range fn.Instructions() {
		switch {
		case !slices.ContainsFunc(in.Operands, pool.isUniform):
		case !strings.HasPrefix(in.Opcode, "VMOVUP"):
			in.Suffixes = append([]string{"BCST"}, in.Suffixes...)
		case in.Opcode == "VMOVUPS" && len(in.Suffixes) > 0: // a mask of 32-bit lanes
			in.Opcode = "VBROADCASTSS"
		default:
			in.Opcode = "VBROADCASTSD"
		}
	}
	return nil
}

func (x x86) avx512() bool { return x.width == 64 }

func (x x86) set(dst, src op)                  { x.MOVQ(src, dst) }
func (x x86) increase(r reg.GPPhysical, by op) { x.ADDQ(short(by), r) }
func (x x86) decrease(r reg.GPPhysical, by op) { x.SUBQ(short(by), r) }

// short gives a small constant its encoding of one byte.
func short(o op) op {
	if n, ok := o.(operand.U32); ok && n < 1<<7 {
		return operand.U8(n)
	}
	return o
}

func (x x86) atPass(r reg.GPPhysical, word operand.Mem) {
	x.MOVL(word.Offset(4), r.As32())
	x.IMULL(passNumber.As32(), r.As32())
	x.ADDL(word, r.As32())
}

func (x x86) branch(a reg.GPPhysical, holds relation, b op, label string) {
	jumps := [...]func(op){equal: x.JE, notEqual: x.JNE, less: x.JL, lessEq: x.JLE, greater: x.JG, greaterEq: x.JGE}
	x.CMPQ(a, b)
	jumps[holds](operand.LabelRef(label))
}

func (x x86) jump(r reg.GPPhysical, live []op) {
	x.Instruction(&ir.Instruction{Opcode: "JMP", Operands: []op{r}, Inputs: live, IsTerminal: true})
}

func (x x86) call(r reg.GPPhysical) {
	x.Instruction(&ir.Instruction{Opcode: "CALL", Operands: []op{r}})
	x.VZEROUPPER()
}

func (x x86) fresh() op {
	if x.avx512() {
		return x.ZMM()
	}
	return x.YMM()
}

func (x x86) move(dst, src op) op {
	if dst != src {
		x.VMOVUPS(src, dst)
	}
	return dst
}

// register returns src, loading it first if it is in memory.
func (x x86) register(src op) op {
	if operand.IsMem(src) {
		return x.move(x.fresh(), src)
	}
	return src
}

func (x x86) broadcast(dst op, src operand.Mem) op {
	by(x.size, x.VBROADCASTSS, x.VBROADCASTSD)(src, dst)
	return dst
}

func (x x86) broadcastInt(r reg.GPPhysical) op {
	first, all := x.XMM(), x.fresh()
	x.VMOVD(r.As32(), first)
	x.VBROADCASTSS(first, all)
	return all
}

func (x x86) unary(code unaryCode, dst, a op) op {
	const toEven, down operand.U8 = 8, 9 // with the inexact exception masked
	switch code {
	case squareRoot:
		by(x.size, x.VSQRTPS, x.VSQRTPD)(a, dst)
	case roundDown:
		x.round(dst, a, down)
	case roundToEven:
		x.round(dst, a, toEven)
	case fromInt:
		x.VCVTDQ2PS(a, dst)
	}
	return dst
}

func (x x86) round(dst, a op, mode operand.U8) {
	if x.avx512() {
		by(x.size, x.VRNDSCALEPS, x.VRNDSCALEPD)(mode, a, dst)
	} else {
		by(x.size, x.VROUNDPS, x.VROUNDPD)(mode, a, dst)
	}
}

// forms are an instruction in single and in double precision.
type forms [2]func(...op)

func (x x86) emit(f forms, dst, a, b op) op {
	by(x.size, f[0], f[1])(b, x.register(a), dst)
	return dst
}

func (x x86) binary(code binaryCode, dst, a, b op) op {
	least, most := forms{x.VMINPS, x.VMINPD}, forms{x.VMAXPS, x.VMAXPD} // each gives b if either is NaN
	f := [...]forms{
		add:     {x.VADDPS, x.VADDPD},
		sub:     {x.VSUBPS, x.VSUBPD},
		mul:     {x.VMULPS, x.VMULPD},
		div:     {x.VDIVPS, x.VDIVPD},
		and:     {x.VANDPS, x.VANDPD},
		or:      {x.VORPS, x.VORPD},
		xor:     {x.VXORPS, x.VXORPD},
		addInt:  {x.VPADDD, x.VPADDQ},
		subInt:  {x.VPSUBD, x.VPSUBQ},
		mulInt:  {x.VPMULLD},
		minimum: least, atMost: least, lowest: least,
		maximum: most, atLeast: most, highest: most,
	}[code]
	if code == minimum || code == maximum {
		const unordered = 0x03
		isNaN := x.compareBy(unordered, a, a)
		return x.blend(dst, isNaN, x.emit(f, x.fresh(), a, b), a)
	}
	return x.emit(f, dst, a, b)
}

func (x x86) shiftLeft(dst, a op, bits int) op {
	return x.emit(forms{x.VPSLLD, x.VPSLLQ}, dst, a, operand.U8(bits))
}

func (x x86) shiftRight(dst, a op, bits int) op {
	return x.emit(forms{x.VPSRLD, x.VPSRLQ}, dst, a, operand.U8(bits))
}

func (x x86) accumulate(s signs, sum, a, b op) op {
	if operand.IsMem(a) && !operand.IsMem(b) {
		a, b = b, a
	}
	return x.emit([...]forms{
		productPlus:  {x.VFMADD231PS, x.VFMADD231PD},
		productMinus: {x.VFMSUB231PS, x.VFMSUB231PD},
		minusProduct: {x.VFNMADD231PS, x.VFNMADD231PD},
	}[s], sum, a, b)
}

func (x x86) fuse(s signs, factor, a, b op) op {
	if operand.IsMem(a) && !operand.IsMem(b) {
		return x.emit([...]forms{
			productPlus:  {x.VFMADD132PS, x.VFMADD132PD},
			productMinus: {x.VFMSUB132PS, x.VFMSUB132PD},
			minusProduct: {x.VFNMADD132PS, x.VFNMADD132PD},
		}[s], factor, b, a)
	}
	return x.emit([...]forms{
		productPlus:  {x.VFMADD213PS, x.VFMADD213PD},
		productMinus: {x.VFMSUB213PS, x.VFMSUB213PD},
		minusProduct: {x.VFNMADD213PS, x.VFNMADD213PD},
	}[s], factor, a, b)
}

// A mask is a vector under AVX2, and a mask register under AVX-512.

func (x x86) compare(a op, holds relation, b op) op {
	predicates := [...]operand.U8{equal: 0x00, notEqual: 0x04, less: 0x11, lessEq: 0x12, greater: 0x1e, greaterEq: 0x1d}
	return x.compareBy(predicates[holds], a, b)
}

func (x x86) compareBy(predicate operand.U8, a, b op) op {
	mask := x.fresh()
	if x.avx512() {
		mask = x.K()
	}
	by(x.size, x.VCMPPS, x.VCMPPD)(predicate, b, x.register(a), mask)
	return mask
}

func (x x86) signMask(a op) op {
	if !x.avx512() {
		return a // AVX2 blends by the sign bits alone
	}
	mask := x.K()
	by(x.size, x.VPMOVD2M, x.VPMOVQ2M)(a, mask)
	return mask
}

func (x x86) keep(dst, mask, a op) op {
	if !x.avx512() {
		return x.binary(and, dst, mask, a)
	}
	by(x.size, x.VMOVUPS_Z, x.VMOVUPD_Z)(a, mask, dst)
	return dst
}

func (x x86) blend(dst, mask, no, yes op) op {
	if x.avx512() {
		by(x.size, x.VBLENDMPS, x.VBLENDMPD)(yes, x.register(no), mask, dst)
	} else {
		by(x.size, x.VBLENDVPS, x.VBLENDVPD)(mask, yes, x.register(no), dst)
	}
	return dst
}

func (x x86) branchIfAny(mask op, label string) {
	if x.avx512() {
		x.KORTESTW(mask, mask)
	} else {
		x.VTESTPS(mask, mask)
	}
	x.JNE(operand.LabelRef(label))
}

package main

import (
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// op is a register, a place in memory or a constant.
type op = operand.Op

// target is an instruction set for which a file of assembly is written.
type target struct {
	name, arch  string
	width       int // bytes in a vector register
	registers   int // how many of those there are
	tileVectors int // how many of them hold the accumulator
	// constantRegisters is 1 if a constant must be loaded before an instruction can use it.
	constantRegisters int
	// hasEntry says that this file has the function by which Go enters the machine: one file of each architecture.
	hasEntry bool
	newISA   func(*assembler) isa
	// finish runs on each function once its registers are allocated.
	finish func(*ir.Function, *constants) error
}

var targets = []target{
	{
		name: "avx2", arch: "amd64", width: 32, registers: 16, tileVectors: 8, hasEntry: true,
		newISA: newX86, finish: checkAVX2,
	},
	{
		name: "avx512", arch: "amd64", width: 64, registers: 32, tileVectors: 8,
		newISA: newX86, finish: broadcastConstants,
	},
	{
		name: "neon", arch: "arm64", width: 16, registers: 32, tileVectors: 16, constantRegisters: 1, hasEntry: true,
		newISA: newNEON, finish: spellARM64,
	},
}

// isa is what an instruction set supplies. Every handler is written once, in these terms.
type isa interface {
	scalarISA
	vectorISA
	reshapingISA
}

// scalarISA works on 64-bit integers. A source is a register, memory or a constant.
type scalarISA interface {
	set(dst, src op)
	increase(r reg.GPPhysical, by op)
	decrease(r reg.GPPhysical, by op)
	// atPass sets r to first + pass·stride modulo 2³², where first and stride are the two halves of the word.
	atPass(r reg.GPPhysical, word operand.Mem)
	branch(a reg.GPPhysical, holds relation, b op, label string)
	// jump goes to the address in r. live lists the vector registers that will be read there.
	jump(r reg.GPPhysical, live []op)
	// call runs the handlers that start at the address in r, from Go.
	call(r reg.GPPhysical)
}

// vectorISA works lane by lane. Methods take the destination first and return it. Sources may be in memory.
type vectorISA interface {
	fresh() op
	move(dst, src op) op
	// broadcast fills dst with one element in memory, and broadcastInt with the low 32 bits of r.
	broadcast(dst op, src operand.Mem) op
	broadcastInt(r reg.GPPhysical) op

	unary(code unaryCode, dst, a op) op
	binary(code binaryCode, dst, a, b op) op
	shiftLeft(dst, a op, bits int) op
	shiftRight(dst, a op, bits int) op
	// accumulate sets x to ±a·b ± x, rounded once.
	accumulate(s signs, x, a, b op) op
	// fuse returns ±x·a ± b, rounded once. It may overwrite x.
	fuse(s signs, x, a, b op) op

	// compare returns a mask for the last three methods, and signMask one that only blend can read.
	compare(a op, holds relation, b op) op
	signMask(a op) op
	// keep gives a under the mask, and 0 elsewhere.
	keep(dst, mask, a op) op
	blend(dst, mask, no, yes op) op
	branchIfAny(mask op, label string)
}

// reshapingISA moves values between lanes or precisions.
type reshapingISA interface {
	// loadWidened reads as many float32 as a vector holds float64. storeNarrowed is its inverse.
	loadWidened(src operand.Mem) op
	storeNarrowed(dst operand.Mem, x op)
	// widenHalves turns a vector of float32 into two of float64.
	widenHalves(x op) (low, high op)
	// storeCombined combines all lanes of x into one element.
	storeCombined(dst operand.Mem, x op, combine binaryCode)
	// storeSums stores the sums of the lanes of a and of b, as two float64.
	storeSums(dst operand.Mem, a, b op)
	// packBelow returns x with the float64 that are less than bound at its front, and sets count to their number.
	packBelow(x, bound op, count reg.GPPhysical) op
}

type unaryCode int

const (
	squareRoot unaryCode = iota
	roundDown
	roundToEven
	fromInt // of 32 bits
)

type binaryCode int

const (
	add binaryCode = iota
	sub
	mul
	div
	and
	or
	xor
	addInt
	subInt
	mulInt // of 32 bits

	// The three kinds of minimum and maximum differ in what they make of NaN.

	minimum // NaN if either is
	maximum
	atMost // for an a that is never NaN: NaN if b is
	atLeast
	lowest // for a b that is never NaN: b if a is NaN
	highest
)

// signs are those of the product and of the addend in a fused multiply-add.
type signs int

const (
	productPlus  signs = iota // a·b + c
	productMinus              // a·b − c
	minusProduct              // c − a·b
)

// relation is a comparison. Of a NaN, only notEqual holds.
type relation int

const (
	equal relation = iota
	notEqual
	less
	lessEq
	greater
	greaterEq
)

package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type op = operand.Op

// kernel emits vector code for one register width and one precision. Its methods take
// the destination first and return it; only the last source may be in memory.
type kernel struct {
	*build.Context
	pool        *constants
	width, size int // bytes in a register and in an element
}

type constants struct {
	global *ir.Global
	at     map[string]int
}

func (k *kernel) wide() bool { return k.width == 64 }
func (k *kernel) lanes() int { return k.width / k.size }

// by returns the choice for this precision.
func by[V any](k *kernel, single, double V) V {
	if k.size == 4 {
		return single
	}
	return double
}

func (k *kernel) mantissaBits() int { return by(k, 23, 52) }
func (k *kernel) bias() float64     { return by(k, 127.0, 1023) }

func (k *kernel) fresh() op {
	if k.wide() {
		return k.ZMM()
	}
	return k.YMM()
}

// table returns a vector in memory whose lane i has the given bits.
func (k *kernel) table(lane func(i int) uint64) op {
	words := make([]uint64, k.width/8)
	for i := range k.lanes() {
		words[i*k.size/8] |= lane(i) << (i * k.size % 8 * 8)
	}
	key := fmt.Sprint(words)
	if _, ok := k.pool.at[key]; !ok {
		k.pool.at[key] = k.pool.global.Size
		for _, word := range words {
			k.pool.global.Append(operand.U64(word))
		}
	}
	return k.pool.global.Base().Offset(k.pool.at[key])
}

func (k *kernel) bitsOf(v float64) uint64 {
	return by(k, uint64(math.Float32bits(float32(v))), math.Float64bits(v))
}

func (k *kernel) bits(b uint64) op    { return k.table(func(int) uint64 { return b }) }
func (k *kernel) number(v float64) op { return k.bits(k.bitsOf(v)) }
func (k *kernel) signBit() op         { return k.bits(1 << (8*k.size - 1)) }
func (k *kernel) allButSign() op      { return k.bits(1<<(8*k.size-1) - 1) }

func (k *kernel) move(dst, src op) op { k.VMOVUPS(src, dst); return dst }
func (k *kernel) load(src op) op      { return k.move(k.fresh(), src) }

func (k *kernel) broadcast(dst, src op) op {
	by(k, k.VBROADCASTSS, k.VBROADCASTSD)(src, dst)
	return dst
}

// register returns src, loading it first if it is in memory.
func (k *kernel) register(src op) op {
	if operand.IsMem(src) {
		return k.load(src)
	}
	return src
}

func (k *kernel) binary(single, double func(...op), dst, a, b op) op {
	by(k, single, double)(b, k.register(a), dst)
	return dst
}

func (k *kernel) add(dst, a, b op) op    { return k.binary(k.VADDPS, k.VADDPD, dst, a, b) }
func (k *kernel) sub(dst, a, b op) op    { return k.binary(k.VSUBPS, k.VSUBPD, dst, a, b) }
func (k *kernel) mul(dst, a, b op) op    { return k.binary(k.VMULPS, k.VMULPD, dst, a, b) }
func (k *kernel) div(dst, a, b op) op    { return k.binary(k.VDIVPS, k.VDIVPD, dst, a, b) }
func (k *kernel) and(dst, a, b op) op    { return k.binary(k.VANDPS, k.VANDPD, dst, a, b) }
func (k *kernel) or(dst, a, b op) op     { return k.binary(k.VORPS, k.VORPD, dst, a, b) }
func (k *kernel) xor(dst, a, b op) op    { return k.binary(k.VXORPS, k.VXORPD, dst, a, b) }
func (k *kernel) addInt(dst, a, b op) op { return k.binary(k.VPADDD, k.VPADDQ, dst, a, b) }
func (k *kernel) subInt(dst, a, b op) op { return k.binary(k.VPSUBD, k.VPSUBQ, dst, a, b) }

// min and max give b if either is NaN.
func (k *kernel) min(dst, a, b op) op { return k.binary(k.VMINPS, k.VMINPD, dst, a, b) }
func (k *kernel) max(dst, a, b op) op { return k.binary(k.VMAXPS, k.VMAXPD, dst, a, b) }

// mulAdd gives x·a + b, addMul x + a·b and subMul x − a·b, all in x.
func (k *kernel) mulAdd(x, a, b op) op { return k.binary(k.VFMADD213PS, k.VFMADD213PD, x, a, b) }
func (k *kernel) addMul(x, a, b op) op { return k.binary(k.VFMADD231PS, k.VFMADD231PD, x, a, b) }
func (k *kernel) subMul(x, a, b op) op { return k.binary(k.VFNMADD231PS, k.VFNMADD231PD, x, a, b) }

func (k *kernel) shiftLeft(dst, a op, by int) op {
	return k.binary(k.VPSLLD, k.VPSLLQ, dst, a, operand.U8(by))
}

func (k *kernel) shiftRight(dst, a op, by int) op {
	return k.binary(k.VPSRLD, k.VPSRLQ, dst, a, operand.U8(by))
}

func (k *kernel) sqrt(dst, a op) op { by(k, k.VSQRTPS, k.VSQRTPD)(a, dst); return dst }

// The modes of round, with the inexact exception masked.
const (
	toEven = 8
	down   = 9
)

func (k *kernel) round(x op, mode operand.U8) {
	if k.wide() {
		by(k, k.VRNDSCALEPS, k.VRNDSCALEPD)(mode, x, x)
	} else {
		by(k, k.VROUNDPS, k.VROUNDPD)(mode, x, x)
	}
}

// The predicates of compare.
const (
	equal     = 0x00
	unordered = 0x03
	notEqual  = 0x04
	less      = 0x11
	lessEq    = 0x12
	greaterEq = 0x1d
	greater   = 0x1e
)

// compare returns a mask: a vector under AVX2, and a mask register under AVX-512.
func (k *kernel) compare(a op, predicate operand.U8, b op) op {
	mask := k.fresh()
	if k.wide() {
		mask = k.K()
	}
	by(k, k.VCMPPS, k.VCMPPD)(predicate, b, a, mask)
	return mask
}

// signMask returns a mask of the sign bits, which only blend may use.
func (k *kernel) signMask(a op) op {
	if !k.wide() {
		return a
	}
	mask := k.K()
	by(k, k.VPMOVD2M, k.VPMOVQ2M)(a, mask)
	return mask
}

// keep gives a under the mask, and 0 elsewhere.
func (k *kernel) keep(dst, mask, a op) op {
	if !k.wide() {
		return k.and(dst, mask, a)
	}
	by(k, k.VMOVUPS_Z, k.VMOVUPD_Z)(a, mask, dst)
	return dst
}

func (k *kernel) blend(dst, mask, no, yes op) op {
	if k.wide() {
		by(k, k.VBLENDMPS, k.VBLENDMPD)(yes, k.register(no), mask, dst)
	} else {
		by(k, k.VBLENDVPS, k.VBLENDVPD)(mask, yes, k.register(no), dst)
	}
	return dst
}

// testMask sets the zero flag if the mask is empty.
func (k *kernel) testMask(mask op) {
	if k.wide() {
		k.KORTESTW(mask, mask)
	} else {
		k.VTESTPS(mask, mask)
	}
}

// polynomial returns Σ c[i]·xⁱ, by Horner's rule.
func (k *kernel) polynomial(x op, c []float64) op {
	sum := k.load(k.number(c[len(c)-1]))
	for _, coefficient := range slices.Backward(c[:len(c)-1]) {
		k.mulAdd(sum, x, k.number(coefficient))
	}
	return sum
}

// interleave emits body(0), ..., body(ways−1), an instruction of each in turn, so that their latencies overlap.
func (k *kernel) interleave(ways int, body func(way int)) {
	file, _ := k.Result() // errors stay in the context until the end
	fn := file.Sections[len(file.Sections)-1].(*ir.Function)
	start := len(fn.Nodes)
	for way := range ways {
		body(way)
	}
	serial := slices.Clone(fn.Nodes[start:])
	length := len(serial) / ways
	for i, node := range serial {
		fn.Nodes[start+i%length*ways+i/length] = node
	}
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

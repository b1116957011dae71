package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// noise hashes each lane's number as simd's scramble does, and shapes the bits in single precision.
func noise(name string, shape func(k *kernel, bits op) op) handler {
	return handler{name, 0, func(k *kernel, _ []bool) {
		single := &kernel{Context: k.Context, pool: k.pool, width: k.width, size: 4}
		dst, key, counter := k.locate(reg.RDX, 1, bankD), k.locate(reg.RAX, 2, bankB), k.locate(reg.RCX, 3, bankC)
		k.MOVL(counter.Offset(4), reg.EBX)
		k.IMULL(passNumber.As32(), reg.EBX)
		k.ADDL(counter, reg.EBX)
		k.ADDL(key, reg.EBX)
		const ways = 4
		batch := ways * single.lanes()
		k.MOVL(operand.U32(tileVectors*k.lanes()/batch), reg.ECX)
		k.Label("batch")
		first, high := k.XMM(), single.broadcast(k.fresh(), key.Offset(4))
		k.VMOVD(reg.EBX, first)
		firsts := single.broadcast(k.fresh(), first)
		k.interleave(ways, func(way int) {
			x := single.addInt(k.fresh(), firsts, single.table(func(i int) uint64 { return uint64(way*single.lanes() + i) }))
			k.storeSingles(dst.Offset(way*single.lanes()*k.size), shape(single, single.scramble(x, high)))
		})
		k.ADDL(operand.U32(batch), reg.EBX)
		k.ADDQ(operand.U32(batch*k.size), reg.RDX)
		k.DECL(reg.ECX)
		k.JNE(operand.LabelRef("batch"))
		k.next(3, nil)
	}}
}

// storeSingles stores a vector of float32 in this kernel's precision.
func (k *kernel) storeSingles(dst operand.Mem, x op) {
	if k.size == 4 {
		k.move(dst, x)
		return
	}
	low, high := k.halves(x, k.width)
	for i, half := range []op{low, high} {
		wide := k.fresh()
		k.VCVTPS2PD(half, wide)
		k.move(dst.Offset(i*k.width), wide)
	}
}

func (k *kernel) scramble(x, high op) op {
	fold := func(by int) op { return k.xor(x, x, k.shiftRight(k.fresh(), x, by)) }
	k.VPMULLD(k.bits(0xed5ad4bb), fold(17), x)
	k.addInt(x, x, high)
	k.VPMULLD(k.bits(0xac4c1b51), fold(11), x)
	k.VPMULLD(k.bits(0x31848bab), fold(15), x)
	return fold(14)
}

// fraction gives (x + ½) / 2^bits for an integer x.
func (k *kernel) fraction(x op, bits int) op {
	k.VCVTDQ2PS(x, x)
	return k.mul(x, k.add(x, x, k.number(0.5)), k.number(math.Ldexp(1, -bits)))
}

func (k *kernel) uniform(bits op) op { return k.fraction(k.shiftRight(bits, bits, 9), 23) }

// normal inverts the two-sided tail probability q. With x = 1 − q, the ratio z/x is a smooth
// function of s = √(2 − log₂(1 − x²)), so one polynomial serves the centre and the tails.
func (k *kernel) normal(bits op) op {
	series := k.series()
	q := k.fraction(k.and(k.fresh(), bits, k.allButSign()), 31)
	x := k.sub(k.fresh(), k.number(1), q)
	y := k.mulAdd(q, x, q)
	k.or(x, x, k.and(bits, bits, k.signBit()))

	mantissa := k.and(k.fresh(), y, k.bits(1<<23-1))
	k.sub(mantissa, k.or(mantissa, mantissa, k.number(1)), k.number(1.5))
	k.VCVTDQ2PS(k.subInt(y, k.bits(127), k.shiftRight(y, y, 23)), y)
	s := k.polynomial(mantissa, series.NormalLog)
	k.sqrt(s, k.add(s, s, y))
	return k.mul(x, x, k.polynomial(k.sub(s, s, k.number(series.NormalCentre)), series.NormalRatio))
}

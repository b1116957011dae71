package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// noise hashes each lane's number as simd's scramble does, and shapes the bits in single precision.
func noise(name string, shape func(k *kernel, bits op) op) handler {
	return handler{name, 0, func(k *kernel, _ []bool) {
		single := k.in(singleSize)
		ways := min(k.ways(4), k.tileVectors*k.lanes()/single.lanes())
		batch := ways * single.lanes()
		dst := k.locate(reg.RDX, 1, bankD)
		key := k.locate(reg.RAX, 2, bankB)
		counter := k.locate(reg.RCX, 3, bankC)
		first, batches := reg.RBX, reg.RCX
		k.atPass(first, counter)
		k.increase(first, key) // only the low halves count
		k.set(batches, integer(k.tileVectors*k.lanes()/batch))
		k.Label("batch")
		keyHigh, firsts := single.broadcast(k.fresh(), key.Offset(4)), k.broadcastInt(first)
		k.interleave(ways, func(way int) {
			lane := way * single.lanes()
			x := single.addInt(k.fresh(), firsts, single.table(func(i int) uint64 { return uint64(lane + i) }))
			k.storeSingles(dst.Offset(lane*k.size), shape(single, single.scramble(x, keyHigh)))
		})
		k.increase(first, integer(batch))
		k.increase(reg.RDX, integer(batch*k.size))
		k.decrease(batches, integer(1))
		k.branch(batches, greater, integer(0), "batch")
		k.next(3, nil)
	}}
}

// storeSingles stores a vector of float32 in this kernel's precision.
func (k *kernel) storeSingles(dst operand.Mem, x op) {
	if k.size == singleSize {
		k.move(dst, x)
		return
	}
	low, high := k.widenHalves(x)
	k.move(dst, low)
	k.move(dst.Offset(k.width), high)
}

func (k *kernel) scramble(x, keyHigh op) op {
	fold := func(by int) op { return k.xor(x, x, k.shiftRight(k.fresh(), x, by)) }
	k.mulInt(x, fold(17), k.bits(0xed5ad4bb))
	k.addInt(x, x, keyHigh)
	k.mulInt(x, fold(11), k.bits(0xac4c1b51))
	k.mulInt(x, fold(15), k.bits(0x31848bab))
	return fold(14)
}

// fraction gives (x + ½) / 2^bits for an integer x.
func (k *kernel) fraction(x op, bits int) op {
	k.unary(fromInt, x, x)
	return k.mul(x, k.add(x, x, k.number(0.5)), k.number(math.Ldexp(1, -bits)))
}

func (k *kernel) uniform(bits op) op {
	return k.fraction(k.shiftRight(bits, bits, k.elementBits()-k.mantissaBits()), k.mantissaBits())
}

// normal inverts the two-sided tail probability q. With x = 1 − q, the ratio z/x is a smooth
// function of s = √(2 − log₂(1 − x²)), so one polynomial serves the centre and the tails.
func (k *kernel) normal(bits op) op {
	series := seriesOf(k.size)
	q := k.fraction(k.and(k.fresh(), bits, k.allButSign()), k.elementBits()-1)
	x := k.sub(k.fresh(), k.number(1), q)
	y := k.mulAdd(q, x, q) // 1 − x²
	k.or(x, x, k.and(bits, bits, k.signBit()))

	mantissa := k.and(k.fresh(), y, k.mantissaMask())
	k.sub(mantissa, k.or(mantissa, mantissa, k.number(1)), k.number(1.5))
	minusExponent := k.subInt(y, k.bits(uint64(k.bias())), k.shiftRight(y, y, k.mantissaBits()))
	k.unary(fromInt, minusExponent, minusExponent)
	s := k.polynomial(mantissa, series.NormalLog)
	k.unary(squareRoot, s, k.add(s, s, minusExponent))
	return k.mul(x, x, k.polynomial(k.sub(s, s, k.number(series.NormalCentre)), series.NormalRatio))
}

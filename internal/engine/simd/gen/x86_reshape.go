package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (x x86) widened(src op) op {
	wide := x.fresh()
	x.VCVTPS2PD(src, wide)
	return wide
}

func (x x86) loadWidened(src operand.Mem) op { return x.widened(src) }

func (x x86) storeNarrowed(dst operand.Mem, v op) {
	if x.avx512() {
		narrow := x.YMM()
		x.VCVTPD2PS(v, narrow)
		x.move(dst, narrow)
		return
	}
	narrow := x.XMM()
	x.VCVTPD2PSY(v, narrow)
	x.move(dst, narrow)
}

func (x x86) widenHalves(v op) (low, high op) {
	low, high = x.halves(v)
	return x.widened(low), x.widened(high)
}

func (x x86) halves(v op) (low, high op) {
	if operand.IsZMM(v) {
		high = x.YMM()
		x.VEXTRACTF64X4(operand.U8(1), v, high)
		return v.(reg.Vec).AsY(), high
	}
	high = x.XMM()
	x.VEXTRACTF128(operand.U8(1), v, high)
	return v.(reg.Vec).AsX(), high
}

// fold combines the halves of v until 16 bytes are left.
func (x x86) fold(v op, combine binaryCode) op {
	for !operand.IsXMM(v) {
		low, high := x.halves(v)
		v = x.binary(combine, high, high, low)
	}
	return v
}

func (x x86) storeCombined(dst operand.Mem, v op, combine binaryCode) {
	const swapHalves, swapNeighbours = 0b01001110, 0b10110001
	v = x.fold(v, combine)
	for _, shuffle := range by(x.size, []operand.U8{swapHalves, swapNeighbours}, []operand.U8{swapHalves}) {
		other := x.XMM()
		x.VPERMILPS(shuffle, v, other)
		x.binary(combine, v, v, other)
	}
	by(x.size, x.VMOVSS, x.VMOVSD)(v, dst)
}

func (x x86) storeSums(dst operand.Mem, a, b op) {
	a = x.fold(a, add)
	by(x.size, x.VHADDPS, x.VHADDPD)(x.fold(b, add), a, a)
	if x.size == singleSize {
		x.VHADDPS(a, a, a)
		x.VCVTPS2PD(a, a)
	}
	x.move(dst, a)
}

func (x x86) packBelow(v, bound op, count reg.GPPhysical) op {
	mask := x.compare(v, less, bound)
	if x.avx512() {
		x.KMOVB(mask, count.As32())
		x.VCOMPRESSPD(v, mask, v)
	} else { // AVX2 has no instruction for that, so it looks up a permutation by the mask
		order := x.fresh()
		x.LEAQ(x.packings(), scratch)
		x.VMOVMSKPD(mask, count.As32())
		x.VPMOVZXBD(at(scratch, 0).Idx(count, 8), order)
		x.VPERMPS(v, order, v)
	}
	x.POPCNTL(count.As32(), count.As32())
	return v
}

// packings returns, for each mask of four float64, the numbers of the chosen 32-bit halves, a byte each.
func (x x86) packings() op {
	const lanes = 4
	orders := make([]uint64, 1<<lanes)
	for mask := range orders {
		for lane := lanes - 1; lane >= 0; lane-- {
			if mask>>lane&1 == 1 {
				orders[mask] = orders[mask]<<16 | uint64(2*lane+1)<<8 | uint64(2*lane)
			}
		}
	}
	return x.pool.intern(orders)
}

package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Loops are handlers that run alone, over passCount elements of the banks, a whole number of vectors.

const unroll = 4

// overElements emits body for every vector. element addresses it in a bank whose elements have the given size.
func (k *kernel) overElements(body func(way int, element func(bank reg.Register, size int) op)) {
	k.XORL(reg.ECX, reg.ECX)
	for _, loop := range []struct {
		ways      int
		top, exit string
	}{{unroll, "many", "few"}, {1, "one", "done"}} {
		k.LEAQ(at(passCount, -loop.ways*k.lanes()), reg.RAX)
		k.CMPQ(reg.RCX, reg.RAX)
		k.JG(operand.LabelRef(loop.exit))
		k.Label(loop.top)
		for way := range loop.ways {
			body(way, func(bank reg.Register, size int) op {
				return at(bank, way*k.lanes()*size).Idx(reg.RCX, uint8(size))
			})
		}
		k.ADDQ(operand.U8(loop.ways*k.lanes()), reg.RCX)
		k.CMPQ(reg.RCX, reg.RAX)
		k.JLE(operand.LabelRef(loop.top))
		k.Label(loop.exit)
	}
}

func (k *kernel) halves(x op, width int) (low, high op) {
	if width == 64 {
		high = k.YMM()
		k.VEXTRACTF64X4(operand.U8(1), x, high)
		return x.(reg.Vec).AsY(), high
	}
	high = k.XMM()
	k.VEXTRACTF128(operand.U8(1), x, high)
	return x.(reg.Vec).AsX(), high
}

// narrow combines the halves of x until 16 bytes are left.
func (k *kernel) narrow(x op, combine binaryOp) op {
	for width := k.width; width > 16; width /= 2 {
		low, high := k.halves(x, width)
		x = combine(k, high, high, low)
	}
	return x
}

// partials returns one running result for each way of a loop.
func (k *kernel) partials(start float64) []op {
	parts := make([]op, unroll)
	for i := range parts {
		parts[i] = k.load(k.number(start))
	}
	return parts
}

// finish combines all lanes of the partials into the given element of the destination.
func (k *kernel) finish(parts []op, combine binaryOp, element int) {
	x := parts[0]
	combine(k, x, combine(k, x, x, parts[1]), combine(k, parts[2], parts[2], parts[3]))
	x = k.narrow(x, combine)
	for _, shuffle := range by(k, []operand.U8{0b01001110, 0b10110001}, []operand.U8{0b01001110}) {
		other := k.XMM()
		k.VPERMILPS(shuffle, x, other)
		combine(k, x, x, other)
	}
	by(k, k.VMOVSS, k.VMOVSD)(x, at(bankD, element*k.size))
}

func loop(name string, emit func(k *kernel)) handler {
	return handler{name, 0, func(k *kernel, _ []bool) { emit(k); k.RET() }}
}

func loopHandlers() []handler {
	type element = func(reg.Register, int) op
	return []handler{
		loop("opDot", func(k *kernel) {
			sums := k.partials(0)
			k.overElements(func(way int, in element) { k.addMul(sums[way], in(bankA, k.size), in(bankB, k.size)) })
			k.finish(sums, (*kernel).add, 0)
		}),
		loop("opSum", func(k *kernel) {
			sums := k.partials(0)
			k.overElements(func(way int, in element) { k.add(sums[way], sums[way], in(bankA, k.size)) })
			k.finish(sums, (*kernel).add, 0)
		}),
		loop("opMinMax", func(k *kernel) {
			lo, hi := k.partials(math.Inf(1)), k.partials(math.Inf(-1))
			k.overElements(func(way int, in element) {
				x := k.load(in(bankA, k.size))
				k.min(lo[way], x, lo[way])
				k.max(hi[way], x, hi[way])
			})
			k.finish(lo, (*kernel).min, 0)
			k.finish(hi, (*kernel).max, 1)
		}),
		loop("opFill", func(k *kernel) {
			v := k.broadcast(k.fresh(), at(bankA, 0))
			k.overElements(func(_ int, in element) { k.move(in(bankD, k.size), v) })
		}),
		loop("opAxpy", func(k *kernel) {
			alpha := k.broadcast(k.fresh(), at(bankB, 0))
			k.overElements(func(_ int, in element) {
				k.move(in(bankD, k.size), k.addMul(k.load(in(bankD, k.size)), alpha, in(bankA, k.size)))
			})
		}),
		loop("opCopyTiles", (*kernel).copyTiles),
		loop("opBelow", func(k *kernel) {
			if k.size == 8 {
				k.below()
			}
		}),
		// opConvert fills this precision from the other.
		loop("opConvert", func(k *kernel) {
			k.double().overElements(func(_ int, in element) {
				x := k.fresh()
				switch {
				case k.size == 8:
					k.VCVTPS2PD(in(bankA, 4), x)
				case k.wide():
					x = k.YMM()
					k.VCVTPD2PS(in(bankA, 8), x)
				default:
					x = k.XMM()
					k.VCVTPD2PSY(in(bankA, 8), x)
				}
				k.move(in(bankD, k.size), x)
			})
		}),
	}
}

// copyTiles copies passCount tiles. Bank B holds the strides of the destination and the source, in bytes.
func (k *kernel) copyTiles() {
	k.Label("next")
	for i := range tileVectors {
		k.move(at(bankD, i*k.width), k.load(at(bankA, i*k.width)))
	}
	k.ADDQ(at(bankB, 0), bankD)
	k.ADDQ(at(bankB, 8), bankA)
	k.DECQ(passCount)
	k.JNZ(operand.LabelRef("next"))
}

// below packs the elements under a bound. AVX2 has no instruction for that, so it looks up a permutation by the mask.
func (k *kernel) below() {
	bound, count, chosen := k.broadcast(k.fresh(), at(bankB, 0)), reg.RBX, reg.RDX
	k.XORL(count.As32(), count.As32())
	if !k.wide() {
		k.LEAQ(k.packings(), bankC)
	}
	k.overElements(func(_ int, in func(reg.Register, int) op) {
		x := k.load(in(bankA, 8))
		if mask := k.compare(x, less, bound); k.wide() {
			k.KMOVB(mask, chosen.As32())
			k.VCOMPRESSPD(x, mask, x)
		} else {
			k.VMOVMSKPD(mask, chosen.As32())
			order := k.fresh()
			k.VPMOVZXBD(at(bankC, 0).Idx(chosen, 8), order)
			k.VPERMPS(x, order, x)
		}
		k.move(at(bankD, 0).Idx(count, 8), x)
		k.POPCNTL(chosen.As32(), chosen.As32())
		k.ADDQ(chosen, count)
	})
	k.MOVQ(count, at(bankB, 8))
}

// packings returns, for each mask of four float64, the numbers of the chosen 32-bit halves, a byte each.
func (k *kernel) packings() op {
	table := k.pool.global.Base().Offset(k.pool.global.Size)
	for mask := range 16 {
		var order uint64
		for lane := 3; lane >= 0; lane-- {
			if mask>>lane&1 == 1 {
				order = order<<16 | uint64(2*lane+1)<<8 | uint64(2*lane)
			}
		}
		k.pool.global.Append(operand.U64(order))
	}
	return table
}

package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Loops are handlers that run alone, over passCount elements of the banks, a whole number of vectors.

const unroll = 4

// element addresses the current vector in a bank whose elements have the given size.
type element func(bank reg.Register, size int) operand.Mem

// overElements emits body for every vector: unroll of them at a time, and then the rest one by one.
func (k *kernel) overElements(body func(way int, in element)) {
	index, last := reg.RCX, reg.RAX
	k.set(index, integer(0))
	for _, loop := range []struct {
		ways      int
		top, exit string
	}{{unroll, "many", "few"}, {1, "one", "done"}} {
		stride := integer(loop.ways * k.lanes())
		k.set(last, passCount)
		k.decrease(last, stride)
		k.branch(index, greater, last, loop.exit)
		k.Label(loop.top)
		for way := range loop.ways {
			body(way, func(bank reg.Register, size int) operand.Mem {
				return at(bank, way*k.lanes()*size).Idx(index, uint8(size))
			})
		}
		k.increase(index, stride)
		k.branch(index, lessEq, last, loop.top)
		k.Label(loop.exit)
	}
}

// partials holds one running result for each way of a loop.
type partials [unroll]op

func (k *kernel) partials(start float64) (parts partials) {
	for i := range parts {
		parts[i] = k.load(k.number(start))
	}
	return parts
}

// storeTotal combines all lanes of the partials into the given element of the destination.
func (k *kernel) storeTotal(element int, parts partials, combine binaryCode) {
	left := k.binary(combine, parts[0], parts[0], parts[1])
	right := k.binary(combine, parts[2], parts[2], parts[3])
	k.storeCombined(at(bankD, element*k.size), k.binary(combine, left, left, right), combine)
}

func loop(name string, emit func(k *kernel)) handler {
	return handler{name, 0, func(k *kernel, _ []bool) {
		emit(k)
		k.RET()
	}}
}

func loopHandlers() []handler {
	return []handler{
		loop("opDot", (*kernel).dot), loop("opSum", (*kernel).sum), loop("opMinMax", (*kernel).minMax),
		loop("opFill", (*kernel).fill), loop("opAxpy", (*kernel).axpy), loop("opCopyTiles", (*kernel).copyTiles),
		loop("opBelow", (*kernel).below), loop("opConvert", (*kernel).convert),
	}
}

func (k *kernel) dot() {
	sums := k.partials(0)
	k.overElements(func(way int, in element) { k.addMul(sums[way], in(bankA, k.size), in(bankB, k.size)) })
	k.storeTotal(0, sums, add)
}

func (k *kernel) sum() {
	sums := k.partials(0)
	k.overElements(func(way int, in element) { k.add(sums[way], sums[way], in(bankA, k.size)) })
	k.storeTotal(0, sums, add)
}

func (k *kernel) minMax() {
	lo, hi := k.partials(math.Inf(1)), k.partials(math.Inf(-1))
	k.overElements(func(way int, in element) {
		x := k.load(in(bankA, k.size))
		k.binary(lowest, lo[way], x, lo[way])
		k.binary(highest, hi[way], x, hi[way])
	})
	k.storeTotal(0, lo, lowest)
	k.storeTotal(1, hi, highest)
}

func (k *kernel) fill() {
	v := k.broadcast(k.fresh(), at(bankA, 0))
	k.overElements(func(_ int, in element) { k.move(in(bankD, k.size), v) })
}

func (k *kernel) axpy() {
	alpha := k.broadcast(k.fresh(), at(bankB, 0))
	k.overElements(func(_ int, in element) {
		dst := in(bankD, k.size)
		k.move(dst, k.addMul(k.load(dst), alpha, in(bankA, k.size)))
	})
}

// convert fills this precision from the other.
func (k *kernel) convert() {
	k.in(doubleSize).overElements(func(_ int, in element) {
		if k.size == doubleSize {
			k.move(in(bankD, doubleSize), k.loadWidened(in(bankA, singleSize)))
		} else {
			k.storeNarrowed(in(bankD, singleSize), in(bankA, doubleSize))
		}
	})
}

// copyTiles copies passCount tiles. Bank B holds the strides of the destination and the source, in bytes.
func (k *kernel) copyTiles() {
	k.Label("next")
	for i := range k.tileVectors {
		k.move(at(bankD, i*k.width), k.load(at(bankA, i*k.width)))
	}
	k.increase(bankD, at(bankB, 0))
	k.increase(bankA, at(bankB, wordSize))
	k.decrease(passCount, integer(1))
	k.branch(passCount, greater, integer(0), "next")
}

// below packs the float64 under the bound in bank B, and leaves their count after the bound.
func (k *kernel) below() {
	if k.size != doubleSize {
		return
	}
	count, chosen := reg.RBX, reg.RDX
	bound := k.broadcast(k.fresh(), at(bankB, 0))
	k.set(count, integer(0))
	k.overElements(func(_ int, in element) {
		packed := k.packBelow(k.load(in(bankA, doubleSize)), bound, chosen)
		k.move(at(bankD, 0).Idx(count, doubleSize), packed)
		k.increase(count, chosen)
	})
	k.set(at(bankB, doubleSize), count)
}

package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A block of inner products fills the sixteen registers of AVX2: twelve sums, three rows and one column.
const blockRows, blockColumns = 3, 4

func productHandlers() []handler {
	return []handler{
		loop("opProducts", func(k *kernel) { k.products(k.size) }),
		loop("opDoubleProducts", func(k *kernel) { k.double().products(k.size) }),
	}
}

func (k *kernel) double() *kernel {
	return &kernel{Context: k.Context, pool: k.pool, width: k.width, size: 8}
}

// products writes a block of inner products as float64. Bank A holds the addresses of the rows and then
// of the columns, whose elements have the given size.
func (k *kernel) products(size int) {
	vectors := []reg.Register{reg.RAX, reg.RBX, reg.RDX, passNumber, bankB, bankC, bankA}
	for i, vector := range vectors {
		k.MOVQ(at(bankA, 8*i), vector)
	}
	load := func(vector reg.Register) op {
		element, x := at(vector, 0).Idx(reg.RCX, uint8(size)), k.fresh()
		if size == k.size {
			return k.move(x, element)
		}
		k.VCVTPS2PD(element, x)
		return x
	}
	var sums [blockRows][blockColumns]op
	for i := range sums {
		for j := range sums[i] {
			sums[i][j] = k.load(k.number(0))
		}
	}
	k.XORL(reg.ECX, reg.ECX)
	k.Label("next")
	var rows [blockRows]op
	for i := range rows {
		rows[i] = load(vectors[i])
	}
	for j := range blockColumns {
		column := load(vectors[blockRows+j])
		for i, row := range rows {
			k.addMul(sums[i][j], row, column)
		}
	}
	k.ADDQ(operand.U8(k.lanes()), reg.RCX)
	k.CMPQ(reg.RCX, passCount)
	k.JL(operand.LabelRef("next"))
	for i, row := range sums {
		for j := 0; j < blockColumns; j += 2 {
			k.move(at(bankD, 8*(blockColumns*i+j)), k.sumBoth(row[j], row[j+1]))
		}
	}
}

// sumBoth returns the sums of two vectors' lanes, as two float64.
func (k *kernel) sumBoth(a, b op) op {
	a = k.narrow(a, (*kernel).add)
	by(k, k.VHADDPS, k.VHADDPD)(k.narrow(b, (*kernel).add), a, a)
	if k.size == 4 {
		k.VHADDPS(a, a, a)
		k.VCVTPS2PD(a, a)
	}
	return a
}

package main

import "github.com/mmcloughlin/avo/reg"

// A block of inner products fills the sixteen registers of AVX2: twelve sums, three rows and one column.
const blockRows, blockColumns = 3, 4

func productHandlers() []handler {
	return []handler{
		loop("opProducts", func(k *kernel) { k.products(k.size) }),
		loop("opDoubleProducts", func(k *kernel) { k.in(doubleSize).products(k.size) }),
	}
}

// products writes a block of inner products as float64. Bank A holds the addresses of the rows and then
// of the columns, whose elements have the given size.
func (k *kernel) products(size int) {
	index := reg.RCX
	vectors := []reg.Register{reg.RAX, reg.RBX, reg.RDX, passNumber, bankB, bankC, bankA}
	for i, vector := range vectors {
		k.set(vector, at(bankA, wordSize*i))
	}
	load := func(vector reg.Register) op {
		element := at(vector, 0).Idx(index, uint8(size))
		if size == k.size {
			return k.load(element)
		}
		return k.loadWidened(element)
	}
	var sums [blockRows][blockColumns]op
	for i := range sums {
		for j := range sums[i] {
			sums[i][j] = k.load(k.number(0))
		}
	}
	k.set(index, integer(0))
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
	k.increase(index, integer(k.lanes()))
	k.branch(index, less, passCount, "next")
	for i, row := range sums {
		for j := 0; j < blockColumns; j += 2 {
			k.storeSums(at(bankD, doubleSize*(blockColumns*i+j)), row[j], row[j+1])
		}
	}
}

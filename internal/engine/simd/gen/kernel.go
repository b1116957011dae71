package main

import "slices"

// kernel is what handlers are written with: an instruction set in one precision, and names for its arithmetic.
type kernel struct {
	*assembler
	isa
}

// in returns the kernel for elements of the given size, which adds to the same code.
func (k *kernel) in(size int) *kernel {
	a := *k.assembler
	a.size = size
	return &kernel{&a, a.newISA(&a)}
}

func (k *kernel) load(src op) op { return k.move(k.fresh(), src) }

func (k *kernel) add(dst, a, b op) op    { return k.binary(add, dst, a, b) }
func (k *kernel) sub(dst, a, b op) op    { return k.binary(sub, dst, a, b) }
func (k *kernel) mul(dst, a, b op) op    { return k.binary(mul, dst, a, b) }
func (k *kernel) div(dst, a, b op) op    { return k.binary(div, dst, a, b) }
func (k *kernel) and(dst, a, b op) op    { return k.binary(and, dst, a, b) }
func (k *kernel) or(dst, a, b op) op     { return k.binary(or, dst, a, b) }
func (k *kernel) xor(dst, a, b op) op    { return k.binary(xor, dst, a, b) }
func (k *kernel) addInt(dst, a, b op) op { return k.binary(addInt, dst, a, b) }
func (k *kernel) subInt(dst, a, b op) op { return k.binary(subInt, dst, a, b) }
func (k *kernel) mulInt(dst, a, b op) op { return k.binary(mulInt, dst, a, b) }

// addMul sets x to x + a·b, and subMul to x − a·b.
func (k *kernel) addMul(x, a, b op) op { return k.accumulate(productPlus, x, a, b) }
func (k *kernel) subMul(x, a, b op) op { return k.accumulate(minusProduct, x, a, b) }

// mulAdd returns x·a + b, and may overwrite x.
func (k *kernel) mulAdd(x, a, b op) op { return k.fuse(productPlus, x, a, b) }

// polynomial returns Σ c[i]·xⁱ, by Horner's rule.
func (k *kernel) polynomial(x op, c []float64) op {
	sum := k.load(k.number(c[len(c)-1]))
	for _, coefficient := range slices.Backward(c[:len(c)-1]) {
		sum = k.mulAdd(sum, x, k.number(coefficient))
	}
	return sum
}

package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Heavy operations need every register, so they put the accumulator in their destination and work on it there.

// ways returns how many vectors can be worked on at once, if each keeps the given number of registers busy.
func (k *kernel) ways(busy int) int {
	ways := k.tileVectors
	for ways*(busy+k.constantRegisters) > k.registers {
		ways /= 2
	}
	return ways
}

// overTile runs body on each vector of a tile, given its offset. body keeps the given number of registers busy.
func (k *kernel) overTile(busy int, body func(vector func(tile operand.Mem) op)) {
	ways := min(k.ways(busy), 4) // each may hold a mask, of which AVX-512 has only seven
	offset := reg.RCX
	k.set(offset, integer(0))
	k.Label("vectors")
	k.interleave(ways, func(way int) {
		body(func(tile operand.Mem) op { return tile.Idx(offset, 1).Offset(way * k.width) })
	})
	k.increase(offset, integer(ways*k.width))
	k.branch(offset, less, integer(k.tileVectors*k.width), "vectors")
}

func inPlace(name string, busy int, f func(k *kernel, x op) op) handler {
	return handler{name, 0, func(k *kernel, _ []bool) {
		tile := k.storeAccumulator()
		k.overTile(busy, func(vector func(operand.Mem) op) { k.move(vector(tile), f(k, vector(tile))) })
		k.next(1, nil)
	}}
}

func heavyHandlers() []handler {
	return []handler{
		inPlace("OpExp", 4, (*kernel).exp), inPlace("OpLog", 5, (*kernel).log), inPlace("OpTanh", 4, (*kernel).tanh),
		trigonometric("OpSin", 0), trigonometric("OpCos", 1), trigonometric("OpSinCos", 0, 1),
		noise("OpUniform", (*kernel).uniform), noise("OpNormal", (*kernel).normal),
	}
}

// reduce replaces x by x − n·period for the nearest integer n, and returns a vector whose low bits hold n + offset.
func (k *kernel) reduce(x op, period float64, parts []float64, offset float64) op {
	shifter := k.number(math.Ldexp(1.5, k.mantissaBits()) + offset)
	low := k.addMul(k.load(shifter), x, k.number(1/period))
	n := k.sub(k.fresh(), low, shifter)
	for _, part := range parts {
		k.subMul(x, n, k.number(part))
	}
	return low
}

// exp is 2ⁿ·eʳ. 2ⁿ is applied in two halves, so that overflow and gradual underflow come out right.
func (k *kernel) exp(x op) op {
	limit := by(k.size, 104.0, 746) // beyond which the result is 0 or +Inf
	r := k.binary(atMost, k.fresh(), k.number(limit), x)
	// Where the result is 0, make both halves 0: products that underflow are very slow on Intel's processors.
	k.blend(r, k.compare(r, less, k.number(-limit)), r, k.number(-2*k.bias()*math.Ln2))
	n := k.reduce(r, math.Ln2, seriesOf(k.size).Ln2, 2*k.bias())
	result := k.polynomial(r, seriesOf(k.size).Exp)
	half := k.shiftRight(k.fresh(), n, 1)
	k.subInt(n, n, half)
	k.mul(result, result, k.shiftLeft(half, half, k.mantissaBits()))
	return k.mul(result, result, k.shiftLeft(n, n, k.mantissaBits()))
}

// tanh is m / (m + 2) with m = e^2|x| − 1 = 2ⁿ(eʳ − 1) + (2ⁿ − 1), which does not cancel near 0.
func (k *kernel) tanh(x op) op {
	const saturated = 40 // a 2|x| at which the result rounds to 1
	r := k.and(k.fresh(), x, k.allButSign())
	k.binary(atMost, r, k.number(saturated), k.add(r, r, r))
	power := k.reduce(r, math.Ln2, seriesOf(k.size).Ln2, k.bias())
	k.shiftLeft(power, power, k.mantissaBits())
	m := k.polynomial(r, seriesOf(k.size).Exp[1:])
	m = k.mulAdd(k.mul(m, m, r), power, k.sub(k.fresh(), power, k.number(1)))
	k.div(m, m, k.add(k.fresh(), m, k.number(2)))
	return k.or(m, m, k.and(k.fresh(), k.signBit(), x))
}

// log is e·ln 2 + 2·atanh(s), where x = 2ᵉ(1 + f) with 1 + f in [√½, √2), and s = f / (2 + f).
func (k *kernel) log(src op) op {
	bits := k.mantissaBits()
	x := k.load(src)
	tiny := k.compare(x, less, k.bits(1<<bits))
	k.blend(x, tiny, x, k.mul(k.fresh(), x, k.number(math.Ldexp(1, bits))))
	root := k.bitsOf(math.Sqrt2 / 2)
	k.addInt(x, x, k.bits(k.bitsOf(1)-root))
	e := k.shiftRight(k.fresh(), x, bits)
	k.sub(e, k.or(e, e, k.number(math.Ldexp(1, bits))), k.number(math.Ldexp(1, bits)+k.bias()))
	k.sub(e, e, k.keep(k.fresh(), tiny, k.number(float64(bits))))
	f := k.sub(x, k.addInt(x, k.and(x, x, k.mantissaMask()), k.bits(root)), k.number(1))

	s := k.div(k.fresh(), f, k.add(k.fresh(), f, k.number(2)))
	z := k.mul(k.fresh(), s, s)
	result := k.subMul(f, s, k.mulAdd(k.polynomial(z, seriesOf(k.size).Log), z, f)) // 2s = f − s·f
	ln2 := seriesOf(k.size).Ln2
	k.addMul(k.addMul(result, e, k.number(ln2[1])), e, k.number(ln2[0]))

	x = k.load(src)
	k.blend(result, k.compare(x, less, k.number(math.Inf(1))), x, result)
	k.blend(result, k.compare(x, equal, k.number(0)), result, k.number(math.Inf(-1)))
	return k.blend(result, k.compare(x, less, k.number(0)), result, k.number(math.NaN()))
}

// trigonometric stores the chosen of (sine, cosine). For a tile with a huge angle it returns to Go instead.
func trigonometric(name string, chosen ...int) handler {
	return handler{name, 0, func(k *kernel, _ []bool) {
		tiles := []operand.Mem{k.storeAccumulator()}
		largest := k.load(k.number(0))
		for _, x := range k.accumulator() {
			k.binary(highest, largest, k.and(x, x, k.allButSign()), largest)
		}
		limit := by(k.size, 1e5, 1e12) // up to which three pieces of π/2 reduce an angle well enough
		k.branchIfAny(k.compare(largest, greater, k.number(limit)), "huge")
		if len(chosen) == 2 {
			tiles = append(tiles, k.locate(reg.RAX, 2, bankC))
		}
		k.overTile(4, func(vector func(operand.Mem) op) {
			result := k.sinCos(k.load(vector(tiles[0])))
			for i, which := range chosen {
				k.move(vector(tiles[i]), result(which))
			}
		})
		k.next(len(chosen), nil)
		k.Label("huge")
		k.RET()
	}}
}

// sinCos works on r = x − n·π/2; bit 0 of n swaps the two series, and bits 0 and 1 give the signs.
func (k *kernel) sinCos(r op) func(cosine int) op {
	n := k.reduce(r, math.Pi/2, seriesOf(k.size).HalfPi, 0)
	z := k.mul(k.fresh(), r, r)
	sin := k.polynomial(z, seriesOf(k.size).Sin)
	sin = k.mulAdd(k.mul(sin, sin, z), r, r)
	cos := k.polynomial(z, seriesOf(k.size).Cos)
	// Negating both for bit 1 leaves (sin, cos) for even n and (cos, −sin) for odd n.
	flip := k.shiftLeft(k.fresh(), n, k.elementBits()-2)
	k.and(flip, flip, k.signBit())
	k.xor(sin, sin, flip)
	k.xor(cos, cos, flip)
	odd := k.signMask(k.shiftLeft(n, n, k.elementBits()-1))
	return func(cosine int) op {
		if cosine == 0 {
			return k.blend(k.fresh(), odd, sin, cos)
		}
		return k.blend(cos, odd, cos, k.xor(sin, sin, k.signBit()))
	}
}

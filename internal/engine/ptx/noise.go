package ptx

import "math"

// Mix is rng.Mix of a B64.
func (b *Builder) Mix(x Value) Value {
	fold := func(x Value, by int) Value { return b.Op(B64, "xor.b64", x, b.Op(B64, "shr.u64", x, by)) }
	x = b.Op(B64, "add.u64", x, "0x9e3779b97f4a7c15")
	x = b.Op(B64, "mul.lo.u64", fold(x, 30), "0xbf58476d1ce4e5b9")
	return fold(b.Op(B64, "mul.lo.u64", fold(x, 27), "0x94d049bb133111eb"), 31)
}

// Uniform returns the element of simd.Uniform with the given key and index, both B64.
func (b *Builder) Uniform(key, index Value) Value {
	return b.fromSingle(b.in(F32).fraction(b.Op(B32, "shr.u32", b.scramble(key, index), 9), 23))
}

// Normal is like Uniform, for simd.Normal.
func (b *Builder) Normal(key, index Value) Value {
	s, bits := b.in(F32), b.scramble(key, index)
	q := s.fraction(s.integer("and.b32", bits, math.MaxInt32), 31)
	x := s.Real("sub.rn.F", s.Number(1), q)
	y := s.bits(s.fma(q, x, q))
	mantissa := s.fromBits(s.integer("or.b32", s.integer("and.b32", y, 1<<23-1), s.bitsOf(1)))
	depth := s.Real("cvt.rn.F.s32", s.integer("sub.s32", 127, s.integer("shr.u32", y, 23)))
	root := s.Real("sqrt.rn.F", s.Real("add.rn.F", s.polynomial(s.add(mantissa, -1.5), singleSeries.NormalLog), depth))
	ratio := s.polynomial(s.add(root, -singleSeries.NormalCentre), singleSeries.NormalRatio)
	return b.fromSingle(s.mul(s.Real("copysign.F", s.fromBits(bits), x), ratio))
}

func (b *Builder) scramble(key, index Value) Value {
	fold := func(x Value, by int) Value { return b.Op(B32, "xor.b32", x, b.Op(B32, "shr.u32", x, by)) }
	x := b.Op(B32, "cvt.u32.u64", b.Op(B64, "add.u64", key, index))
	x = b.Op(B32, "mad.lo.u32", fold(x, 17), "0xed5ad4bb", b.Op(B32, "cvt.u32.u64", b.Op(B64, "shr.u64", key, 32)))
	x = b.Op(B32, "mul.lo.u32", fold(x, 11), "0xac4c1b51")
	return fold(b.Op(B32, "mul.lo.u32", fold(x, 15), "0x31848bab"), 14)
}

func (b *Builder) fraction(x Value, bits int) Value {
	return b.mul(b.add(b.Real("cvt.rn.F.s32", x), 0.5), b.Number(math.Ldexp(1, -bits)))
}

func (b *Builder) fromSingle(x Value) Value {
	if b.Float == F32 {
		return x
	}
	return b.Real("cvt.f64.f32", x)
}

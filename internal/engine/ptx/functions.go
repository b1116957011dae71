package ptx

import (
	"math"
	"slices"
)

// series is filled in by simd's generator, where the methods below are explained.
type series struct {
	Exp, Sin, Cos, Log, Ln2, HalfPi []float64
	NormalLog, NormalRatio          []float64
	NormalCentre                    float64
}

func (b *Builder) series() *series   { return by(b, &singleSeries, &doubleSeries) }
func (b *Builder) mantissaBits() int { return by(b, 23, 52) }
func (b *Builder) bias() float64     { return by(b, 127.0, 1023) }

func (b *Builder) bitsOf(v float64) uint64 {
	return by(b, uint64(math.Float32bits(float32(v))), math.Float64bits(v))
}

func (b *Builder) integer(opcode string, operands ...any) Value {
	return b.Op(by(b, B32, B64), opcode, operands...)
}

func (b *Builder) bits(x Value) Value     { return b.integer("mov.bN", x) }
func (b *Builder) fromBits(x Value) Value { return b.Real("mov.bN", x) }

// An explicit rounding mode keeps the driver from fusing operations that the CPU does not.
func (b *Builder) add(x Value, v float64) Value { return b.Real("add.rn.F", x, b.Number(v)) }
func (b *Builder) mul(x, y Value) Value         { return b.Real("mul.rn.F", x, y) }
func (b *Builder) fma(x, y, z Value) Value      { return b.Real("fma.rn.F", x, y, z) }

// Compare returns a predicate. relation is one of PTX's, such as lt or neu.
func (b *Builder) Compare(x Value, relation string, y Value) Value {
	return b.Op(Pred, "setp."+relation+".F", x, y)
}

// Select returns yes where the predicate holds, and no elsewhere.
func (b *Builder) Select(cond, yes, no Value) Value { return b.Real("selp.F", yes, no, cond) }

// Extreme returns x if it is in the relation to y or is NaN, and y otherwise.
func (b *Builder) Extreme(x Value, relation string, y Value) Value {
	return b.Select(b.Op(Pred, "setp."+relation+".or.F", x, y, b.Compare(x, "nan", x)), x, y)
}

// Bounded is Extreme for a bound that is not NaN.
func (b *Builder) Bounded(x Value, relation string, bound Value) Value {
	return b.Select(b.Compare(x, relation+"u", bound), x, bound)
}

func (b *Builder) polynomial(x Value, c []float64) Value {
	sum := b.Number(c[len(c)-1])
	for _, coefficient := range slices.Backward(c[:len(c)-1]) {
		sum = b.fma(sum, x, b.Number(coefficient))
	}
	return sum
}

// reduce returns x − n·period for the nearest integer n, and an integer whose low bits hold n + offset.
func (b *Builder) reduce(x Value, period float64, parts []float64, offset float64) (rest, low Value) {
	shifter := math.Ldexp(1.5, b.mantissaBits()) + offset
	low = b.fma(x, b.Number(1/period), b.Number(shifter))
	n := b.add(low, -shifter)
	for _, part := range parts {
		x = b.fma(n, b.Number(-part), x)
	}
	return x, b.bits(low)
}

func (b *Builder) powerOfTwo(biased Value) Value {
	return b.fromBits(b.integer("shl.bN", biased, b.mantissaBits()))
}

// Exp returns eˣ.
func (b *Builder) Exp(x Value) Value {
	limit := by(b, 104.0, 746)
	x = b.Bounded(b.Bounded(x, "gt", b.Number(-limit)), "lt", b.Number(limit))
	r, n := b.reduce(x, math.Ln2, b.series().Ln2, 2*b.bias())
	half := b.integer("shr.uN", n, 1)
	return b.mul(b.mul(b.polynomial(r, b.series().Exp), b.powerOfTwo(half)), b.powerOfTwo(b.integer("sub.uN", n, half)))
}

// Tanh returns the hyperbolic tangent.
func (b *Builder) Tanh(x Value) Value {
	twice := b.Bounded(b.mul(b.Real("abs.F", x), b.Number(2)), "lt", b.Number(40))
	r, n := b.reduce(twice, math.Ln2, b.series().Ln2, b.bias())
	power := b.powerOfTwo(n)
	m := b.fma(b.mul(b.polynomial(r, b.series().Exp[1:]), r), power, b.add(power, -1))
	return b.Real("copysign.F", x, b.Real("div.rn.F", m, b.add(m, 2)))
}

// Log returns the natural logarithm.
func (b *Builder) Log(x Value) Value {
	bits, root := b.mantissaBits(), b.bitsOf(math.Sqrt2/2)
	tiny := b.Compare(x, "lt", b.Number(math.Exp2(1-b.bias())))
	moved := b.integer("add.uN", b.bits(b.Select(tiny, b.mul(x, b.Number(math.Ldexp(1, bits))), x)), b.bitsOf(1)-root)
	e := b.add(b.Real("cvt.rn.F.uN", b.integer("shr.uN", moved, bits)), -b.bias())
	e = b.Select(tiny, b.add(e, -float64(bits)), e)
	f := b.add(b.fromBits(b.integer("add.uN", b.integer("and.bN", moved, uint64(1)<<bits-1), root)), -1)
	s := b.Real("div.rn.F", f, b.add(f, 2))
	z := b.mul(s, s)
	result := b.fma(b.Real("neg.F", s), b.fma(b.polynomial(z, b.series().Log), z, f), f)
	for _, part := range slices.Backward(b.series().Ln2) {
		result = b.fma(e, b.Number(part), result)
	}
	result = b.Select(b.Compare(x, "lt", b.Number(math.Inf(1))), result, x)
	result = b.Select(b.Compare(x, "eq", b.Number(0)), b.Number(math.Inf(-1)), result)
	return b.Select(b.Compare(x, "lt", b.Number(0)), b.Number(math.NaN()), result)
}

// SinCos returns the sine and the cosine. Beyond 10⁵ in F32 and 10¹² in F64 they lose accuracy, and stay within ±1.
func (b *Builder) SinCos(x Value) (sin, cos Value) {
	r, n := b.reduce(x, math.Pi/2, b.series().HalfPi, 0)
	r = b.Select(b.Compare(b.Real("abs.F", r), "gt", b.Number(1)), b.Number(0), r)
	z := b.mul(r, r)
	bit := func(mask int) Value { return b.Op(Pred, "setp.ne.bN", b.integer("and.bN", n, mask), 0) }
	flip := func(v Value) Value { return b.Select(bit(2), b.Real("neg.F", v), v) }
	sin, cos = flip(b.fma(b.mul(b.polynomial(z, b.series().Sin), z), r, r)), flip(b.polynomial(z, b.series().Cos))
	return b.Select(bit(1), cos, sin), b.Select(bit(1), b.Real("neg.F", sin), cos)
}

package vexpr

import (
	"math"

	"example.com/planner/internal/engine/simd"
)

// Sqrt returns √a.
func (g *Graph) Sqrt(a Node) Node { return g.op(simd.OpSqrt, a) }

// Exp returns eᵃ.
func (g *Graph) Exp(a Node) Node { return g.op(simd.OpExp, a) }

// Log returns the natural logarithm.
func (g *Graph) Log(a Node) Node { return g.op(simd.OpLog, a) }

// Tanh returns the hyperbolic tangent.
func (g *Graph) Tanh(a Node) Node { return g.op(simd.OpTanh, a) }

// Sin returns the sine. It shares its work with the cosine of the same node.
func (g *Graph) Sin(a Node) Node { return g.sinCos(a)[0] }

// Cos returns the cosine.
func (g *Graph) Cos(a Node) Node { return g.sinCos(a)[1] }

// Tan returns the tangent.
func (g *Graph) Tan(a Node) Node { return g.Div(g.Sin(a), g.Cos(a)) }

func (g *Graph) sinCos(a Node) []Node {
	if v, ok := g.Constant(a); ok {
		return []Node{g.Const(math.Sin(v)), g.Const(math.Cos(v))}
	}
	return g.results(g.intern(node{kind: kindMulti, op: simd.OpSinCos, args: [3]Node{a}}), 2)
}

// Hypot returns √(a² + b²).
func (g *Graph) Hypot(a, b Node) Node { return g.Sqrt(g.Add(g.Mul(a, a), g.Mul(b, b))) }

// Wrap returns the angle a in [−π, π].
func (g *Graph) Wrap(a Node) Node {
	return g.Sub(a, g.Scale(2*math.Pi, g.Round(g.Scale(1/(2*math.Pi), a))))
}

// Pow returns aᵇ. Small constant powers, whole or half, become products and roots.
func (g *Graph) Pow(a, b Node) Node {
	power, fixed := g.Constant(b)
	if base, ok := g.Constant(a); ok && fixed {
		return g.Const(math.Pow(base, power))
	}
	if fixed && math.Abs(power) <= 64 && 2*power == math.Round(2*power) {
		return g.smallPower(a, power)
	}
	zero, one := g.Const(0), g.Const(1)
	size := g.Select(g.Or(g.Eq(b, zero), g.Eq(g.Abs(a), one)), one, g.Exp(g.Mul(b, g.Log(g.Abs(a)))))
	whole := func(n Node) Node { return g.Eq(g.Floor(n), n) }
	size = g.Select(g.All(whole(b), g.Less(zero, b), whole(a)), g.Round(size), size) // so that 2^t is exact
	sign := g.Select(whole(g.Scale(0.5, b)), one, g.Select(whole(b), g.Const(-1), g.Const(math.NaN())))
	return g.Mul(size, g.Select(g.Less(a, zero), sign, one))
}

func (g *Graph) smallPower(a Node, power float64) Node {
	if power < 0 {
		return g.Div(g.Const(1), g.smallPower(a, -power))
	}
	result := g.Const(1)
	if power != math.Floor(power) {
		result = g.Sqrt(a)
	}
	for n := int(power); n > 0; n, a = n/2, g.Mul(a, a) {
		if n%2 == 1 {
			result = g.Mul(result, a)
		}
	}
	return result
}

// Atan2 returns the angle of the point (x, y), in [−π, π].
func (g *Graph) Atan2(y, x Node) Node {
	zero, one := g.Const(0), g.Const(1)
	lo, hi := g.Min(g.Abs(x), g.Abs(y)), g.Max(g.Abs(x), g.Abs(y))
	ratio := g.Select(g.Eq(lo, hi), g.Less(zero, hi), g.Div(lo, hi)) // 0/0 is 0, and ∞/∞ is 1
	// Above tan(π/8), atan r = π/4 + atan((r−1)/(r+1)).
	far := g.Less(g.Const(math.Sqrt2-1), ratio)
	angle := g.FMA(far, g.Const(math.Pi/4), g.atanSeries(g.Div(g.Sub(ratio, far), g.FMA(ratio, far, one))))
	angle = g.Select(g.Less(g.Abs(x), g.Abs(y)), g.Sub(g.Const(math.Pi/2), angle), angle)
	angle = g.Select(g.Less(g.op(simd.OpCopySign, one, x), zero), g.Sub(g.Const(math.Pi), angle), angle)
	return g.op(simd.OpCopySign, angle, y)
}

// atanSeries sums r − r³/3 + r⁵/5 − ..., to double precision for |r| ≤ tan(π/8).
func (g *Graph) atanSeries(r Node) Node {
	const last = 18
	sum := g.Const(1.0 / (2*last + 1))
	for k := last - 1; k >= 0; k-- {
		sum = g.Sub(g.Const(1/float64(2*k+1)), g.Mul(sum, g.Mul(r, r)))
	}
	return g.Mul(sum, r)
}

// Atan returns the arctangent.
func (g *Graph) Atan(a Node) Node { return g.Atan2(a, g.Const(1)) }

// Asin returns the arcsine.
func (g *Graph) Asin(a Node) Node { return g.Atan2(a, g.otherLeg(a)) }

// Acos returns the arccosine.
func (g *Graph) Acos(a Node) Node { return g.Atan2(g.otherLeg(a), a) }

// otherLeg returns √(1 − a²), factored so that it stays accurate near ±1.
func (g *Graph) otherLeg(a Node) Node {
	return g.Sqrt(g.Mul(g.Sub(g.Const(1), a), g.Add(g.Const(1), a)))
}

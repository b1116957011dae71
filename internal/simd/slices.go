package simd

import "math"

// Fill sets every element to v.
func Fill[T Float](dst []T, v T) {
	for i := range dst {
		dst[i] = v
	}
}

func unary[T Float](op Op, dst, a []T) { copy(dst, a[:len(dst)]); applyUnary(op, dst) }

// Add sets dst = a + b.
func Add[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

// Sub sets dst = a − b.
func Sub[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

// Mul sets dst = a·b.
func Mul[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// Div sets dst = a / b.
func Div[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

// Min sets dst = min(a, b), which is NaN if either is.
func Min[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = min(a[i], b[i])
	}
}

// Max sets dst = max(a, b), which is NaN if either is.
func Max[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = max(a[i], b[i])
	}
}

// FMA sets dst = a·b + c.
func FMA[T Float](dst, a, b, c []T) {
	for i := range dst {
		dst[i] = a[i]*b[i] + c[i]
	}
}

// Scale sets dst = a·mul.
func Scale[T Float](dst, a []T, mul T) {
	for i := range dst {
		dst[i] = a[i] * mul
	}
}

// Affine sets dst = a·mul + add.
func Affine[T Float](dst, a []T, mul, add T) {
	for i := range dst {
		dst[i] = a[i]*mul + add
	}
}

// Axpy adds alpha·x to dst.
func Axpy[T Float](dst []T, alpha T, x []T) {
	for i := range dst {
		dst[i] += alpha * x[i]
	}
}

// Abs sets dst = |a|.
func Abs[T Float](dst, a []T) { unary(OpAbs, dst, a) }

// Sqrt sets dst = √a.
func Sqrt[T Float](dst, a []T) { unary(OpSqrt, dst, a) }

// Exp sets dst = exp(a).
func Exp[T Float](dst, a []T) { unary(OpExp, dst, a) }

// Log sets dst = log(a).
func Log[T Float](dst, a []T) { unary(OpLog, dst, a) }

// Sin sets dst = sin(a).
func Sin[T Float](dst, a []T) { unary(OpSin, dst, a) }

// Cos sets dst = cos(a).
func Cos[T Float](dst, a []T) { unary(OpCos, dst, a) }

// Tanh sets dst = tanh(a).
func Tanh[T Float](dst, a []T) { unary(OpTanh, dst, a) }

// Convert copies src to dst, changing the precision.
func Convert[To, From Float](dst []To, src []From) {
	for i := range dst {
		dst[i] = To(src[i])
	}
}

// Dot returns Σ a·b over the length of a.
func Dot[T Float](a, b []T) (sum T) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// Sum returns Σ a.
func Sum[T Float](a []T) (sum T) {
	for i := range a {
		sum += a[i]
	}
	return sum
}

// MinMax returns the least and the greatest element, passing over NaN. With none, they are +Inf and −Inf.
func MinMax[T Float](a []T) (lo, hi T) {
	lo, hi = T(math.Inf(1)), T(math.Inf(-1))
	for _, v := range a {
		if v < lo {
			lo = v
		}
		if v > hi {
			hi = v
		}
	}
	return lo, hi
}

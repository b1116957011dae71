package simd

import "math"

// In these, the assembly takes the whole vectors, and Go whatever it leaves.

// Dot returns Σ a·b over the length of a.
func Dot[T Float](a, b []T) T {
	var sum [1]T
	b = b[:len(a):len(b)]
	done := loop(opDot, len(a), sum[:], a, b)
	rest := T(0)
	for i := done; i < len(a); i++ {
		rest += a[i] * b[i]
	}
	return sum[0] + rest
}

// Sum returns Σ a.
func Sum[T Float](a []T) T {
	var sum [1]T
	rest := T(0)
	for _, v := range a[loop(opSum, len(a), sum[:], a, nil):] {
		rest += v
	}
	return sum[0] + rest
}

// MinMax returns the least and the greatest element, passing over NaN. With none, they are +Inf and −Inf.
func MinMax[T Float](a []T) (lo, hi T) {
	found := [2]T{T(math.Inf(1)), T(math.Inf(-1))}
	for _, v := range a[loop(opMinMax, len(a), found[:], a, nil):] {
		if v < found[0] {
			found[0] = v
		}
		if v > found[1] {
			found[1] = v
		}
	}
	return found[0], found[1]
}

// Fill sets every element to v.
func Fill[T Float](dst []T, v T) {
	for i := loop(opFill, len(dst), dst, []T{v}, nil); i < len(dst); i++ {
		dst[i] = v
	}
}

// Axpy adds alpha·x to dst.
func Axpy[T Float](dst []T, alpha T, x []T) {
	x = x[:len(dst):len(x)]
	for i := loop(opAxpy, len(dst), dst, x, []T{alpha}); i < len(dst); i++ {
		dst[i] += alpha * x[i]
	}
}

// Convert copies src to dst, changing the precision if they differ.
func Convert[To, From Float](dst []To, src []From) {
	src = src[:len(dst):len(src)]
	if same, ok := any(src).([]To); ok {
		copy(dst, same)
		return
	}
	for i := loop(opConvert, len(dst), dst, src, nil); i < len(dst); i++ {
		dst[i] = To(src[i])
	}
}

// CopyRows copies src to the same number of rows of the same length, which start stride apart in dst.
func CopyRows[T Float](dst []T, stride int, src Rows[T]) {
	if src.Count == 0 {
		return
	}
	into := Rows[T]{dst, src.Count, src.Length, stride}
	_, _ = into.Row(src.Count-1), src.Row(src.Count-1) // the assembly does not check
	for i := copyTiles(into, src); i < src.Count; i++ {
		copy(into.Row(i), src.Row(i))
	}
}

// Below copies the elements of src that are less than bound to the front of dst, in order, and counts them.
// It may write anywhere in dst, which must be as long as src.
func Below(dst, src []float64, bound float64) (count int) {
	dst = dst[:len(src):len(dst)]
	state := []float64{bound, 0} // the assembly leaves its count in the second
	done := loop(opBelow, len(src), dst, src, state)
	count = int(math.Float64bits(state[1]))
	for _, v := range src[done:] {
		dst[count] = v
		if v < bound {
			count++
		}
	}
	return count
}
